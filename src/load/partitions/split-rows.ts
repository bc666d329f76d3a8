import { ascendingBy, kept, stored } from '../../core/relation/order.ts'
import { type Column, newColumn, project, type Relation, textIn, valueIn } from '../../core/relation/relation.ts'
import { type Planning, query } from '../../core/relation/request.ts'
import type { StepContext } from '../../core/relation/step.ts'
import { allOf, joined, literal, sql } from '../../core/sql/sql.ts'
import { INT } from '../../core/values/types.ts'
import { MOST_PARTITIONS, tooManyPartitions } from '../replace-partitions.ts'
import type { Values } from './folder-names.ts'

/** Up to this many, to pass over all the rows for each partition is quicker than to sort them. */
const MOST_UNSORTED = 100

export interface StoredPartition {
  readonly kind: 'stored'
  readonly values: Values
  readonly rowCount: number
  /** In their order, and without the partition's columns. Scan them with filter pushdown. */
  readonly rows: Relation
}

/**
 * Computes the rows once, and gives each partition's share. The engine's own partitioned `COPY` would mix their order,
 * unless it wrote their numbers into the files as a column, and could write no format but its own.
 */
export function* splitRows(
  input: Relation,
  columns: readonly Column[],
  step: StepContext,
): Planning<StoredPartition[]> {
  // A number is far quicker to search for than the values, which are compared only if two partitions share one.
  const hash = newColumn('', INT)
  const hashed = project(input, {
    computed: new Map([[hash.slot, sql`CAST(hash(${joined(columns.map(valueIn))}) >> 1 AS BIGINT)`]]),
    columns: [...input.columns, hash],
  })
  const numbered = stored({ ...hashed, origin: undefined }, 'once')
  const texts = columns.map(textIn)
  // Spelling every row's value would be slow. But 0.0 and -0.0 are equal, and only their texts tell them apart.
  const hasFloat = columns.some(({ type }) => type.kind === 'float')
  const groups = hasFloat ? sql`ALL` : joined([hash, ...columns].map(({ slot }) => slot))
  const found = yield* query(
    sql`SELECT ${hash.slot}, count(*), ${joined(texts)} FROM ${numbered.node} GROUP BY ${groups} LIMIT ${MOST_PARTITIONS + 1}`,
  )
  if (found.length > MOST_PARTITIONS) throw tooManyPartitions(columns, step)
  const isSorted = found.length > MOST_UNSORTED
  const all: Relation = isSorted
    ? kept({ ...numbered, order: [ascendingBy(hash.slot), ...numbered.order] })
    : { ...numbered, order: 'flow' }
  // Stores the sorted rows now, so that the partitions can be read side by side.
  if (isSorted) yield* query(sql`SELECT count(*) FROM ${all.node}`)
  const others = input.columns.filter((column) => !columns.includes(column))
  const sharing = new Map<string | null | undefined, number>()
  for (const [number] of found) sharing.set(number, (sharing.get(number) ?? 0) + 1)
  return found.map(([number, count, ...values]) => {
    const isOwn = texts.map((text, at) => {
      const value = values[at]
      return typeof value === 'string' ? sql`${text} = ${literal(value)}` : sql`${text} IS NULL`
    })
    const tests = [
      sql`${hash.slot} = CAST(${literal(number ?? '')} AS BIGINT)`,
      ...(sharing.get(number) === 1 ? [] : isOwn),
    ]
    const rows = project(all, { where: allOf(tests), columns: others })
    return { kind: 'stored', values, rowCount: Number(count), rows }
  })
}
