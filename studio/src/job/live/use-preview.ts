import { useQuery } from '@tanstack/react-query'
import { useMemo, useState } from 'react'
import type { RouteReply } from '../../../../src/core/api/routes/index.ts'
import { call } from '../../api/client.ts'
import { useDebounced } from '../../ui/use-debounced.ts'
import { type JobDraft, jobOf } from '../job-draft.ts'
import { type GraphNode, type JobDocument, targetOf } from '../model/index.ts'
import { TYPING_PAUSE_MILLISECONDS } from './checks.ts'

export interface PreviewState {
  /** Whether a source leads to the node. */
  readonly isFed: boolean
  readonly data: RouteReply<'previewJob'> | undefined
  readonly error: Error | null
  /** The rows are those from before the last edit. */
  readonly isBehind: boolean
  /** Runs, this once, what a preview otherwise waits for. */
  runCode(): void
}

const ROWS = 200

/** The rows that leave a node. A request is dropped as soon as another node or another edit takes its place. */
export function usePreview(draft: JobDraft, document: JobDocument, node: GraphNode | undefined): PreviewState {
  const { id, isReady } = node ?? {}
  const settled = useDebounced(document, TYPING_PAUSE_MILLISECONDS)
  const isFed = useMemo(() => id !== undefined && targetOf(document, id) !== undefined, [document, id])
  const target = useMemo(() => (id === undefined ? undefined : targetOf(settled, id)), [settled, id])
  const subject = JSON.stringify(target)
  const [allowed, allow] = useState<string>()
  if (allowed !== undefined && allowed !== subject) allow(undefined)
  const runsCode = allowed !== undefined && allowed === subject
  const isWanted = target !== undefined && (isReady || node?.kind === 'destination')
  const { data, error, isPlaceholderData } = useQuery<RouteReply<'previewJob'>>({
    queryKey: ['preview', id, jobOf(draft), subject, runsCode],
    enabled: isWanted,
    gcTime: 0,
    staleTime: runsCode ? 'static' : 0,
    refetchOnWindowFocus: false,
    retryOnMount: false,
    structuralSharing: false,
    placeholderData: (last, query) => (query?.queryKey[1] === id && !runsCode ? last : undefined),
    queryFn({ signal }) {
      const body = { texts: target?.texts, node: target?.address, limit: ROWS, profile: true, runsCode }
      return call('previewJob', { ...jobOf(draft), body }, { signal })
    },
  })
  return { isFed, data, error, isBehind: isPlaceholderData, runCode: () => allow(subject) }
}
