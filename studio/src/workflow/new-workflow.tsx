import { useState } from 'react'
import { call } from '../api/client.ts'
import { refresh } from '../api/queries.ts'
import { go } from '../shell/place.tsx'
import { ask, NameDialog } from '../ui/ask.tsx'
import { type Trigger, TriggerFields } from './trigger-fields.tsx'

function NewWorkflow({ project, onDone }: { project: string; onDone: () => void }) {
  const [trigger, setTrigger] = useState<Trigger>({ type: 'manual' })
  const create = async (name: string): Promise<void> => {
    await call('createWorkflow', { project, body: { name, trigger } })
    await refresh('listWorkflows')
    await go({ project, section: 'workflows', name })
  }
  return (
    <NameDialog title="New workflow" label="Workflow name" action="Create" run={create} onDone={onDone}>
      <TriggerFields trigger={trigger} onChange={setTrigger} />
    </NameDialog>
  )
}

export async function createWorkflow(project: string): Promise<void> {
  await ask((answer) => <NewWorkflow project={project} onDone={answer} />)
}
