import { KeyRound, Trash2, TriangleAlert } from 'lucide-react'
import { useState } from 'react'
import type { RouteReply } from '../../../src/core/api/routes/index.ts'
import { call } from '../api/client.ts'
import { refresh } from '../api/queries.ts'
import { TextField } from '../forms/text-field.tsx'
import { ActionDialog, ask, confirm } from '../ui/ask.tsx'
import { Button, IconButton } from '../ui/button.tsx'
import { Notice, Pill } from '../ui/feedback.tsx'
import { Section } from './section.tsx'

interface VariablesProps {
  project: string
  env: string | undefined
  own: RouteReply<'listEnvironments'>['shared']
  /** The shared variables, which an environment has unless it sets its own. */
  inherited: readonly string[]
}

interface VariableDialogProps {
  /** Undefined for a new one. */
  fixed: string | undefined
  taken: readonly string[]
  save: (name: string, value: string) => Promise<void>
  onDone: () => void
}

function VariableDialog({ fixed, taken, save, onDone }: VariableDialogProps) {
  const [typed, setName] = useState('')
  const [value, setValue] = useState('')
  const name = fixed ?? typed.trim()
  return (
    <ActionDialog
      title={fixed === undefined ? 'New variable' : `Set ${fixed}`}
      description="Once saved, the value can be replaced but never shown again."
      action="Save"
      isDisabled={name === ''}
      run={() => save(name, value)}
      onDone={onDone}
    >
      {fixed === undefined && (
        <TextField
          label="Name"
          help={`A manifest uses it as \`\${ENV:${name || 'NAME'}}\`.`}
          value={typed}
          onChange={setName}
        />
      )}
      <TextField label="Value" isSecret value={value} onChange={setValue} />
      {taken.includes(name) && <Notice tone="warning">This replaces the value that it has now.</Notice>}
    </ActionDialog>
  )
}

export function Variables({ project, env, own: { variables, missing }, inherited }: VariablesProps) {
  const file = env === undefined ? '.env' : `.env.${env}`
  const save = async (name: string, value: string | null): Promise<void> => {
    await call('saveVariables', { project, body: { env, variables: { [name]: value } } })
    await refresh('listEnvironments')
  }
  const set = (fixed?: string) =>
    ask((answer) => <VariableDialog {...{ fixed, save }} taken={variables} onDone={answer} />)
  const remove = (name: string) =>
    confirm({
      title: `Remove ${name}?`,
      description: `Its value is removed from ${file}. This cannot be undone.`,
      action: 'Remove',
      isDanger: true,
      run: () => save(name, null),
    })
  const rows = [
    ...missing.map(({ name, usedIn }) => ({
      name,
      action: 'Set',
      state: (
        <span className="row">
          <Pill tone="warning" icon={TriangleAlert}>
            Not defined
          </Pill>
          <span className="truncate" title={usedIn.join('\n')}>
            Used in {usedIn.join(', ')}
          </span>
        </span>
      ),
    })),
    ...variables.map((name) => ({
      name,
      action: 'Replace',
      state: (
        <span role="img" aria-label="Hidden">
          ••••••••
        </span>
      ),
    })),
    ...inherited
      .filter((name) => !variables.includes(name))
      .map((name) => ({ name, action: 'Override', state: 'From Shared' })),
  ]
  return (
    <Section
      noun="variable"
      title="Variables"
      help={`Passwords and addresses, kept in \`${file}\` and out of Git.`}
      icon={KeyRound}
      onAdd={() => set()}
    >
      {rows.map(({ name, action, state }) => (
        <tr key={name}>
          <th scope="row" className="truncate" title={name}>
            <code>{name}</code>
          </th>
          <td className="muted">{state}</td>
          <td className="row-actions">
            <Button
              variant={action === 'Set' ? 'plain' : 'quiet'}
              aria-label={`${action} ${name}`}
              onClick={() => set(name)}
            >
              {action}
            </Button>
            {variables.includes(name) && (
              <IconButton label={`Remove ${name}`} icon={Trash2} onClick={() => remove(name)} />
            )}
          </td>
        </tr>
      ))}
    </Section>
  )
}
