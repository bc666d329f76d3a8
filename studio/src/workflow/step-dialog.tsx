import { useState } from 'react'
import * as z from 'zod'
import { isSame } from '../../../src/core/manifest/edit/index.ts'
import { explained } from '../code/marks.ts'
import { CodeControl } from '../forms/code-controls.tsx'
import { Fields, type FormField, formFields, More } from '../forms/fields.tsx'
import { NodeSheet } from '../forms/node-sheet.tsx'
import { withSecretsMoved } from '../forms/secrets.ts'
import { Notice } from '../ui/feedback.tsx'
import { lookOf } from './catalog.ts'
import type { Checks } from './checks.ts'
import * as model from './model/index.ts'
import type { WorkflowDraft } from './workflow-draft.ts'

const POLICIES = ['run_on', 'on_failure', 'retry', 'timeout']
const RARER = ['when', 'for_each', 'enabled', 'description']
const JOB_PARAMETERS = {
  label: 'Parameters',
  help: "Values for the job's parameters, in this step alone.",
  isRequired: false,
}

/** The step's own fields, without those that a named connection gives. */
function ownFields(step: model.Step, all: readonly FormField[], settings: model.Settings): FormField[] {
  const params = settings.get('params')
  const isConnected = params instanceof Map && params.has('connection')
  return all
    .filter(({ key }) => key.startsWith('params'))
    .map((field) => {
      const { key, shape } = field
      if (key === 'params') return { key, shape: { ...shape, ...JOB_PARAMETERS } }
      if (step.action === 'email' && key === 'params.body')
        return { ...field, draw: (props) => <CodeControl {...props} /> }
      const mayBeGiven = isConnected && /\.(?:smtp_host|host|username)$/.test(key)
      return mayBeGiven ? { key, shape: { ...shape, isRequired: false }, placeholder: 'From the connection' } : field
    })
}

interface StepDialogProps {
  draft: WorkflowDraft
  /** As it was when the form opened. */
  step: model.Step
  checks: Checks
  settings: model.Settings
  onChange: (settings: model.Settings) => void
  onClose: () => void
}

export function StepDialog({ draft, step, checks, settings, onChange, onClose }: StepDialogProps) {
  const [untouched] = useState(settings)
  const { content } = draft.state
  const schema = model.stepSchema(step)
  const all = formFields(schema, ['params'])
  const scopes = model.POLICY_KEYS.flatMap((key) => {
    const scope = model.scopeOf(model.graphOf(content), step, key)
    return scope && isSame(model.policyOf(scope), step.settings.get(key)) ? [{ key, name: scope.name }] : []
  })
  const fieldsFor = (keys: readonly string[]): FormField[] =>
    keys
      .filter((key) => !scopes.some((scope) => scope.key === key))
      .flatMap((key) => all.filter((field) => field.key === key))
  const isAction = schema.shape.params instanceof z.ZodObject
  const problems = checks.byNode.get(step.id)?.filter(({ code }) => code !== 'incomplete' || settings !== untouched)
  const save = async (name: string): Promise<void> => {
    const safe = await withSecretsMoved(draft.source.project, `${draft.source.name}_${name}`, schema, settings)
    draft.edit((now) => model.renameNode(model.configureStep(now, step.id, safe), step.id, name))
  }
  const look = lookOf(step)
  return (
    <NodeSheet
      look={isAction ? look : { ...look, description: `Runs ${step.job ?? 'a job'}.` }}
      kind={isAction ? 'action' : 'step'}
      name={step.name}
      nameProblem={(name) => model.nameProblem(content, step.id, name)}
      isChanged={settings !== untouched}
      isStale={settings !== step.settings && !isSame(step.settings, untouched)}
      warning={problems?.map(explained).join('\n')}
      onSave={save}
      onClose={onClose}
    >
      <Fields
        fields={[...ownFields(step, all, settings), ...fieldsFor(isAction ? [] : POLICIES)]}
        settings={settings}
        onChange={onChange}
      />
      {scopes.length > 0 && (
        <Notice tone="neutral">{scopes.map(({ key, name }) => `Its ${key} is set by ${name}.`).join('\n')}</Notice>
      )}
      <More
        fields={fieldsFor(isAction ? [...POLICIES, ...RARER] : [...RARER, 'job'])}
        settings={settings}
        onChange={onChange}
      />
    </NodeSheet>
  )
}
