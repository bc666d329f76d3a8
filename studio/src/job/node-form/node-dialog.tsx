import { useMemo, useState } from 'react'
import * as z from 'zod'
import { isSame } from '../../../../src/core/manifest/edit/index.ts'
import { explained } from '../../code/marks.ts'
import { FormContext } from '../../forms/context.ts'
import { NodeSheet } from '../../forms/node-sheet.tsx'
import { lookOf } from '../catalog.ts'
import type { JobDraft } from '../job-draft.ts'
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
  const [untouched] = useState(settings)
  const columns = useInputColumns(draft, node.id, 0)
  const isReady = graphOf(document).nodes.find(({ id }) => id === node.id)?.isReady
  const problems = checks.byNode.get(node.id)
  const facts = useMemo(() => ({ columns, problems: problems ?? [] }), [columns, problems])
  const schema = schemaOf(node.kind, node.type)
  const Form = node.kind === 'transformation' ? StepForm : EndpointForm

  const save = (name: string) =>
    draft.editSafely((now) => renameNode(configureNode(now, node.id, settings), node.id, name))
  return (
    <NodeSheet
      look={lookOf(node)}
      kind={node.kind}
      name={node.name}
      nameProblem={(name) => nameProblem(document, node.id, name)}
      isChanged={settings !== untouched}
      isStale={!isSame(node.settings, untouched)}
      warning={isReady || settings !== untouched ? problems?.map(explained).join('\n') : undefined}
      onSave={save}
      onClose={onClose}
    >
      {schema instanceof z.ZodObject && (
        <FormContext value={facts}>
          <Form {...form} schema={schema} />
        </FormContext>
      )}
    </NodeSheet>
  )
}
