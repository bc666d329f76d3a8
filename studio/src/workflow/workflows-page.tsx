import { ReactFlowProvider } from '@xyflow/react'
import { Workflow } from 'lucide-react'
import { useEffect } from 'react'
import { useWorkflows } from '../api/queries.ts'
import { useDraft } from '../saving/drafts.ts'
import { go } from '../shell/place.tsx'
import { Button } from '../ui/button.tsx'
import { Empty, Failure, Loading } from '../ui/feedback.tsx'
import { createWorkflow } from './new-workflow.tsx'
import { workflowSource } from './workflow-draft.ts'
import { WorkflowEditor } from './workflow-editor.tsx'
import './workflow.css'

export function WorkflowsPage({ project, name }: { project: string; name: string | undefined }) {
  const { data, error } = useWorkflows(project)
  const first = data?.workflows[0]?.name
  useEffect(() => {
    if (name === undefined && first !== undefined)
      void go({ project, section: 'workflows', name: first }, { replace: true })
  }, [project, name, first])
  if (name !== undefined) return <OpenWorkflow key={name} project={project} name={name} />
  if (!data || first !== undefined)
    return error ? <Failure title="The workflows cannot be listed" error={error} /> : <Loading />
  const create = (
    <Button variant="primary" onClick={() => createWorkflow(project)}>
      Create a workflow
    </Button>
  )
  return (
    <Empty icon={Workflow} tone="violet" title="No workflows yet" action={create}>
      A workflow puts jobs in order, and starts by hand, on a schedule or from a webhook.
    </Empty>
  )
}

function OpenWorkflow({ project, name }: { project: string; name: string }) {
  const { draft, error } = useDraft(workflowSource(project, name))
  const leave = <Button onClick={() => go({ project, section: 'workflows' })}>Open another workflow</Button>
  if (!draft) return error ? <Failure title={`${name} cannot be opened`} error={error} action={leave} /> : <Loading />
  return (
    <ReactFlowProvider>
      <WorkflowEditor draft={draft} />
    </ReactFlowProvider>
  )
}
