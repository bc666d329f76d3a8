import { QueryClient, type UseQueryOptions, type UseQueryResult, useQuery } from '@tanstack/react-query'
import type { RouteInput, RouteName, RouteReply } from '../../../src/core/api/routes/index.ts'
import { call, useConnection } from './client.ts'

/** How often Studio looks for what has changed on disk, and for a server that has gone or come back. */
export const POLL_MILLISECONDS = 2000

// The server is usually on this machine, so the browser's idea of being online says nothing.
export const queries = new QueryClient({ defaultOptions: { queries: { retry: false, networkMode: 'always' } } })

useConnection.subscribe((now, before) => {
  if (now.isOnline && !before.isOnline) void queries.invalidateQueries()
})

type Options<Name extends RouteName> = Omit<UseQueryOptions<RouteReply<Name>>, 'queryKey' | 'queryFn'>

/** A route's reply, kept fresh. A request that nothing waits for any more is dropped, which stops it on the server. */
export function useApi<Name extends RouteName>(
  name: Name,
  input: RouteInput<Name>,
  options?: Options<Name>,
): UseQueryResult<RouteReply<Name>> {
  return useQuery({ queryKey: [name, input], queryFn: ({ signal }) => call(name, input, { signal }), ...options })
}

export async function refresh(...names: RouteName[]): Promise<void> {
  await Promise.all(names.map((name) => queries.invalidateQueries({ queryKey: [name] })))
}

export const useJobs = (project: string) => useApi('listJobs', { project }, { refetchInterval: POLL_MILLISECONDS })
export const useWorkflows = (project: string) =>
  useApi('listWorkflows', { project }, { refetchInterval: POLL_MILLISECONDS })
