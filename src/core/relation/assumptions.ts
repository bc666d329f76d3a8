import { anyOf, deferred, joined, type Sql, sql } from '../sql/sql.ts'
import { tripwire } from './checks.ts'
import type { Check } from './node.ts'
import { type Column, project, type Relation, valueIn } from './relation.ts'
import { firstRow, type Planning } from './request.ts'

/** Each lost bet costs a retry, so more bets than this are settled together, by a look at the rows that lose them. */
const MOST_SETTLED_SINGLY = 3
const ROWS_LOOKED_AT = 10_000

export interface Assumption {
  readonly relation: Relation
  /** True until a row has shown otherwise. Read it inside `deferred`. */
  holds(): boolean
}

/** Bets that `isException` holds for no row, which allows faster SQL. A lost bet costs one retry. */
export function assuming(input: Relation, isException: Sql, onLost?: () => Planning<void>): Assumption {
  let holds = true
  const check: Check = {
    kind: 'check',
    mayMissRows: true,
    *investigate() {
      if (onLost) yield* onLost()
      holds = false
      return true
    },
  }
  const where = deferred(() =>
    holds && isException.render(() => '') !== 'false' ? tripwire(isException, check) : sql`true`,
  )
  return { relation: project(input, { where, keepsRows: true, check }), holds: () => holds }
}

export interface Assumptions {
  readonly relation: Relation
  /** For each column: true until a row has shown otherwise. Read it inside `deferred`. */
  readonly holds: ReadonlyMap<Column, () => boolean>
}

/** As `assuming`, for each of the columns. */
export function assumingOfEach(
  input: Relation,
  columns: readonly Column[],
  isException: (value: Sql, column: Column) => Sql,
): Assumptions {
  const open = new Map(columns.map((column) => [column, isException(valueIn(column), column)]))
  const holds = new Map(columns.map((column) => [column, () => open.has(column)]))
  if (open.size <= MOST_SETTLED_SINGLY) {
    let relation = input
    for (const [column, exception] of open) {
      const bet = assuming(relation, exception)
      relation = bet.relation
      holds.set(column, bet.holds)
    }
    return { relation, holds }
  }
  const isAny = deferred(() => anyOf([...open.values()]))
  const check: Check = {
    kind: 'check',
    mayMissRows: true,
    *investigate() {
      const bets = [...open]
      const losers = sql`SELECT ${joined(bets.map(([{ slot }]) => slot))} FROM ${input.node} WHERE ${isAny} LIMIT ${ROWS_LOOKED_AT}`
      const lost = yield* firstRow(
        sql`SELECT ${joined(bets.map(([, exception]) => sql`bool_or(${exception})`))} FROM (${losers})`,
      )
      for (const [index, [column]] of bets.entries()) if (lost[index] === 'true') open.delete(column)
      return open.size < bets.length
    },
  }
  return { relation: project(input, { where: tripwire(isAny, check), keepsRows: true, check }), holds }
}
