import { literal, type Sql, sql } from './sql.ts'

/**
 * A value of `type` that stops the statement when it is evaluated. It is a failing cast rather than `error()`, because
 * only the former can be wrapped in `TRY` afterwards, to find the row at fault.
 */
export function failure(reason: string, type: Sql): Sql {
  return sql`CAST(CAST(CAST(${literal(`<<${reason}>>`)} AS BOOLEAN) AS VARCHAR) AS ${type})`
}

/** Always false, but the optimizer cannot fold it into a constant, and so cannot skip the checks ahead of it. */
export const OPAQUE_FALSE = sql`current_query_id() IS NULL`

/** Why the engine stopped on a value, in the user's terms. */
export function failureReason(engineMessage: string): string {
  const ours = /<<(.*?)>>/s.exec(engineMessage)?.[1]
  if (ours !== undefined) return ours
  if (/overflow|out of range|could not cast value/i.test(engineMessage))
    return 'overflow, the result is too large for its type'
  return (engineMessage.split('\n')[0] ?? '').replace(/^[\w ]+ Error: /, '')
}
