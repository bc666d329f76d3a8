import { useState } from 'react'
import type { RouteReply } from '../../../src/core/api/routes/index.ts'
import { parameterSettings } from '../../../src/core/manifest/read-parameters.ts'
import { call } from '../api/client.ts'
import { refresh } from '../api/queries.ts'
import { Fields, formFields } from '../forms/fields.tsx'
import { type Settings, textOf } from '../forms/values.ts'
import { ActionDialog, ask, confirm, NameDialog } from '../ui/ask.tsx'

export type Parameter = RouteReply<'listEnvironments'>['parameters'][number]

const FIELDS = formFields(parameterSettings)

function settingsOf({ type, default: given, isRequired, description }: Parameter): Settings {
  const all = Object.entries({ type, default: given, required: isRequired || undefined, description })
  return new Map(all.flatMap(([key, value]) => (value === undefined ? [] : [[key, value] as const])))
}

interface DeclareDialogProps {
  project: string
  declared: readonly Parameter[]
  /** Undefined for a new one. */
  old: Parameter | undefined
  onDone: () => void
}

function DeclareDialog({ project, declared, old, onDone }: DeclareDialogProps) {
  const [untouched] = useState<Settings>(() => (old ? settingsOf(old) : new Map()))
  const [settings, setSettings] = useState(untouched)
  const save = async (name: string): Promise<void> => {
    if (!old && declared.some((one) => one.name === name)) throw new Error(`${name} is declared already.`)
    const changed = FIELDS.filter(({ key }) => settings.get(key) !== untouched.get(key))
    const declaration = Object.fromEntries(changed.map(({ key }) => [key, textOf(settings.get(key)) || null]))
    await call('saveParameters', { project, body: { parameters: { [name]: declaration } } })
    await refresh('listEnvironments')
  }
  const fields = <Fields fields={FIELDS} settings={settings} onChange={setSettings} />
  return old ? (
    <ActionDialog title={`Edit ${old.name}`} action="Save" run={() => save(old.name)} onDone={onDone}>
      {fields}
    </ActionDialog>
  ) : (
    <NameDialog
      title="New parameter"
      description="Jobs and workflows use it as {{ param:NAME }}."
      label="Name"
      action="Save"
      run={save}
      onDone={onDone}
    >
      {fields}
    </NameDialog>
  )
}

export async function declareParameter(
  project: string,
  declared: readonly Parameter[],
  old?: Parameter,
): Promise<void> {
  await ask((answer) => <DeclareDialog {...{ project, declared, old }} onDone={answer} />)
}

export async function removeParameter(project: string, name: string): Promise<void> {
  await confirm({
    title: `Remove ${name}?`,
    description: 'A job or a workflow that still uses it will refuse to run.',
    action: 'Remove',
    isDanger: true,
    async run() {
      await call('saveParameters', { project, body: { parameters: { [name]: null } } })
      await refresh('listEnvironments')
    },
  })
}
