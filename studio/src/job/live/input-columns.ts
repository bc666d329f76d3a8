import { useMemo } from 'react'
import { useStore } from 'zustand'
import { useApi } from '../../api/queries.ts'
import type { NamedColumn } from '../../code/expression.ts'
import { type JobDraft, jobOf } from '../job-draft.ts'
import { graphOf, type NodeId, type NodeTarget, targetOf } from '../model/index.ts'

const NO_COLUMNS: readonly NamedColumn[] = []

/** How to ask about the rows that enter one of a node's inputs. */
export function useInputTarget(draft: JobDraft, id: NodeId, input: number): NodeTarget | undefined {
  const document = useStore(draft.store, ({ content }) => content)
  return useMemo(() => {
    const edge = graphOf(document).edges.find((one) => one.to === id && one.input === input)
    return edge && targetOf(document, edge.from)
  }, [document, id, input])
}

export function useInputColumns(draft: JobDraft, id: NodeId, input: number): readonly NamedColumn[] {
  const { texts, address = '' } = useInputTarget(draft, id, input) ?? {}
  const check = useApi('checkJob', { ...jobOf(draft), body: { texts } }, { enabled: texts !== undefined })
  const planned = check.data?.columns?.[address]
  // After a step such as Pivot, only the rows can tell.
  const { data } = useApi(
    'previewJob',
    { ...jobOf(draft), body: { texts, node: address, limit: 0 } },
    { enabled: check.isSuccess && planned === undefined },
  )
  return planned ?? data?.columns ?? NO_COLUMNS
}
