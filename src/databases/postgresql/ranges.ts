/**
 * A large table, read in ranges on two connections. One server process prints rows more slowly than they can be taken in.
 * The ranges are given out in order, so the rows are those of the one statement that they stand for.
 */
import { Readable } from 'node:stream'
import type { WholeTable } from '../shared/dialect.ts'
import type { Connection } from './connection.ts'
import { quote } from './syntax.ts'

const PAGE_BYTES = 8192
/** For a smaller table, a second connection takes longer to open than it saves. */
const FEWEST_BYTES = 16 << 20
/** Each range costs a round trip, and is held in memory until its turn. */
const [SHORTEST_RANGE, LONGEST_RANGE, USUAL_RANGES] = [4 << 20, 16 << 20, 32]
const MOST_RANGES_AHEAD = 3
const MOST_CHUNKS_AHEAD = 24

/** Row-level security would have the server scan the whole table for each range. */
const IS_PLAIN = `
  SELECT FROM pg_class AS class JOIN pg_am ON pg_am.oid = relam
  WHERE class.oid = $1::regclass AND amname = 'heap' AND NOT relhassubclass AND NOT relrowsecurity`
/** Before PostgreSQL 14, so would a range of `ctid`. A right to some columns does not cover that one. */
const HAS_PAGE_RANGES = `${IS_PLAIN}
  AND current_setting('server_version_num')::int >= 140000 AND current_setting('enable_tidscan')::bool
  AND has_table_privilege(class.oid, 'SELECT')`
/** If the rows were not stored roughly in the key's order, each range would touch every page. */
const HAS_KEY_RANGES = `${IS_PLAIN} AND EXISTS (
    SELECT FROM pg_attribute AS own JOIN pg_stats USING (attname) JOIN pg_namespace ON nspname = schemaname
    WHERE attrelid = class.oid AND pg_namespace.oid = relnamespace AND tablename = relname AND attname = $2
      AND atttypid::regtype IN ('int2', 'int4', 'int8') AND correlation > 0.9
  )`

/** The statements that give a table's rows one range after another, or none if it is better read whole. */
export async function rangesOf(connection: Connection, { from, size, key, where }: WholeTable): Promise<string[]> {
  const holds = async (test: string, ...more: string[]): Promise<boolean> =>
    (await connection.rows(test, [from, ...more])).length > 0
  if (size < FEWEST_BYTES || !(await (key === undefined ? holds(HAS_PAGE_RANGES) : holds(HAS_KEY_RANGES, key))))
    return []
  const column = key === undefined ? 'ctid' : quote(key)
  const [ends] =
    key === undefined
      ? [{ least: 0, greatest: size / PAGE_BYTES }]
      : await connection.rows<{ least: string | null; greatest: string | null }>(
          `SELECT min(${column})::text AS least, max(${column})::text AS greatest FROM ${from}`,
        )
  const [least, greatest] = [BigInt(ends?.least ?? 0), BigInt(ends?.greatest ?? 0)]
  const count = Math.ceil(size / Math.min(Math.max(size / USUAL_RANGES, SHORTEST_RANGE), LONGEST_RANGE))
  const start = (index: number): string => {
    const value = least + ((greatest - least) * BigInt(index)) / BigInt(count)
    return key === undefined ? `'(${value},0)'` : `${value}`
  }
  // The first and the last are open, since the size is only an estimate.
  return Array.from({ length: count }, (_, index) => {
    const bounds = [index > 0 && `${column} >= ${start(index)}`, index < count - 1 && `${column} < ${start(index + 1)}`]
    return where(bounds.filter(Boolean).join(' AND '))
  })
}

/** Gives the rows of each statement in turn, and their number. `twin` joins in if and when it opens. */
export async function* copyRanges(
  statements: readonly string[],
  first: Connection,
  twin: Promise<Connection | undefined>,
): AsyncGenerator<Buffer, number> {
  const waiting = statements.toReversed()
  const underWay: Readable[] = []
  const idle: Connection[] = []
  let rowCount = 0

  async function* copy(connection: Connection, statement: string): AsyncGenerator<Buffer> {
    const count = yield* connection.copyOut(statement)
    rowCount += count
    startMore(connection)
  }

  function startMore(freed?: Connection): void {
    if (freed) idle.push(freed)
    while (idle.length > 0 && waiting.length > 0 && underWay.length <= MOST_RANGES_AHEAD) {
      const chunks = copy(idle.pop() as Connection, waiting.pop() as string)
      // Its error is thrown when its turn comes.
      const range = Readable.from(chunks, { highWaterMark: MOST_CHUNKS_AHEAD }).on('error', () => undefined)
      underWay.push(range)
      range.read(0)
    }
  }

  startMore(first)
  void twin.then(startMore)
  try {
    for (; underWay[0]; underWay.shift(), startMore()) yield* underWay[0]
    return rowCount
  } finally {
    waiting.length = 0
    for (const range of underWay) range.destroy()
  }
}
