import { useState } from 'react'
import { triggerSettings } from '../../../src/core/manifest/workflow-settings.ts'
import { useApi } from '../api/queries.ts'
import { Field, Fields, type FormField, formFields } from '../forms/fields.tsx'
import { SelectControl } from '../forms/scalars.tsx'
import { textOf } from '../forms/values.ts'
import { ActionDialog } from '../ui/ask.tsx'
import { setTrigger, triggerOf } from './model/index.ts'
import { type Trigger, TriggerFields } from './trigger-fields.tsx'
import type { WorkflowDraft } from './workflow-draft.ts'

const FURTHER_KEYS: Record<string, readonly string[]> = { schedule: ['env', 'catch_up'], webhook: ['token', 'env'] }

export function TriggerDialog({ draft, onDone }: { draft: WorkflowDraft; onDone: () => void }) {
  const { project, name } = draft.source
  const [settings, setSettings] = useState(() => triggerOf(draft.state.content))
  const environments = useApi('listEnvironments', { project }).data?.environments.map((one) => one.name) ?? []
  const trigger: Trigger = Object.fromEntries(Array.from(settings, ([key, value]) => [key, textOf(value)]))
  const { type = 'manual', env } = trigger
  const further = FURTHER_KEYS[type] ?? (env ? ['env'] : [])
  const fields = formFields(triggerSettings)
    .filter(({ key }) => further.includes(key))
    .map(
      (field): FormField => ({
        ...field,
        span: type === 'schedule' ? 3 : 6,
        ...(field.key === 'env' && { draw: (props) => <SelectControl {...props} options={environments} /> }),
      }),
    )
  const change = (next: Trigger): void =>
    setSettings(new Map(Object.entries({ ...next, env: env ?? '' }).filter(([, value]) => value !== '')))
  const save = () => draft.editSafely((now) => setTrigger(now, settings))
  return (
    <ActionDialog title={`What starts ${name}`} action="Save" run={save} onDone={onDone}>
      <TriggerFields trigger={trigger} onChange={change} />
      {type === 'webhook' && (
        <Field label="Address" help="Send it a POST. A JSON body sets parameters.">
          {(id) => (
            <input
              id={id}
              className="input"
              readOnly
              value={`${location.origin}/hooks/${encodeURIComponent(project)}/${encodeURIComponent(name)}`}
            />
          )}
        </Field>
      )}
      <Fields fields={fields} settings={settings} onChange={setSettings} />
    </ActionDialog>
  )
}
