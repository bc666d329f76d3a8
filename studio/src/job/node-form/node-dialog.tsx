import { useMemo, useState } from 'react'
import * as z from 'zod'
import { isSame } from '../../../../src/core/manifest/edit/index.ts'
import { explained } from '../../code/marks.ts'
import { FormContext } from '../../forms/context.ts'
import { Field } from '../../forms/fields.tsx'
import { withSecretsMoved } from '../../forms/secrets.ts'
import { Button } from '../../ui/button.tsx'
import { Dialog } from '../../ui/dialog.tsx'
import { Notice, Tile } from '../../ui/feedback.tsx'
import { lookOf } from '../catalog.ts'
import { type JobDraft, jobOf } from '../job-draft.ts'
import type { Checks } from '../live/checks.ts'
import { useInputColumns } from '../live/input-columns.ts'
import { schemaOf } from '../model/content.ts'
import {
  configureNode,
  type GraphNode,
  graphOf,
  type JobDocument,
  nameProblem,
  renameNode,
  type Settings,
} from '../model/index.ts'
import { EndpointForm } from './endpoint-form.tsx'
import { StepForm } from './step-form.tsx'

export interface NodeFormProps {
  draft: JobDraft
  document: JobDocument
  /** Without what has been typed. */
  node: GraphNode
  schema: z.ZodObject
  settings: Settings
  onChange: (settings: Settings) => void
}

interface NodeDialogProps extends Omit<NodeFormProps, 'schema'> {
  checks: Checks
  onClose: () => void
}

export function NodeDialog({ checks, onClose, ...form }: NodeDialogProps) {
  const { draft, document, node, settings } = form
  const [name, setName] = useState(node.name)
  const [untouched] = useState(settings)
  const [failure, setFailure] = useState<Error>()
  const [isSaving, setSaving] = useState(false)
  const columns = useInputColumns(draft, node.id, 0)
  const isReady = graphOf(document).nodes.find(({ id }) => id === node.id)?.isReady
  const problems = checks.byNode.get(node.id)
  const facts = useMemo(() => ({ columns, problems: problems ?? [] }), [columns, problems])
  const { label, description, icon, tone } = lookOf(node)
  const schema = schemaOf(node.kind, node.type)
  const nameError = nameProblem(document, node.id, name.trim())
  const Form = node.kind === 'transformation' ? StepForm : EndpointForm
  const notice =
    failure?.message ??
    (isSame(node.settings, untouched)
      ? (isReady || settings !== untouched) && problems?.map(explained).join('\n')
      : 'This node has just changed on disk. Save puts these settings in its place; Cancel keeps the change.')

  const save = async (): Promise<void> => {
    if (nameError || isSaving) return
    setSaving(true)
    try {
      const { project, job } = jobOf(draft)
      const safe = schema ? await withSecretsMoved(project, `${job}_${name}`, schema, settings) : settings
      draft.edit((now) => renameNode(configureNode(now, node.id, safe), node.id, name.trim()))
      onClose()
    } catch (error) {
      setFailure(error as Error)
      setSaving(false)
    }
  }
  return (
    <Dialog
      shape="sheet"
      mark={<Tile icon={icon} tone={tone} />}
      title={
        <>
          {label} <span className="eyebrow">{node.kind}</span>
        </>
      }
      description={description}
      holdsInput={settings !== untouched || name !== node.name}
      onSubmit={save}
      onClose={onClose}
      notice={notice && <Notice tone={failure ? 'danger' : 'warning'}>{notice}</Notice>}
      footer={
        <>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="primary" disabled={nameError !== undefined}>
            Save
          </Button>
        </>
      }
    >
      <Field label="Step name" error={nameError}>
        {(id) => (
          <input
            id={id}
            className="input"
            autoComplete="off"
            spellCheck={false}
            aria-invalid={nameError !== undefined}
            value={name}
            onChange={(event) => setName(event.target.value)}
          />
        )}
      </Field>
      {schema instanceof z.ZodObject && (
        <FormContext value={facts}>
          <Form {...form} schema={schema} />
        </FormContext>
      )}
    </Dialog>
  )
}
