import { once } from '../sql/slot.ts'
import { anyOf, joined, type Sql, sql } from '../sql/sql.ts'
import { BOOL, sameType } from '../values/types.ts'
import { comparable, compared } from './comparison.ts'
import type { Range } from './tree.ts'
import { type Scope, type Typed, test } from './typed.ts'

/** The engine tries a list's items one by one. A longer list of constants is halved until it is this short. */
const LONGEST_TRIED = 48

export function membership(operand: Typed, items: readonly Typed[], range: Range, scope: Scope): Typed {
  if (items.length === 0) return { sql: sql`false`, type: BOOL, range, isTest: true }
  const [subject, ...choices] = comparable([operand, ...items], range, scope) as [Typed, ...Typed[]]
  // In one list they would all be given one type, which may not hold them.
  if (!choices.every(({ type }) => sameType(type, subject.type))) {
    const isAny = (value: Sql): Sql =>
      anyOf(choices.map((choice) => compared({ ...subject, sql: value }, '==', choice, scope)))
    return test(once(subject.sql, isAny), range)
  }
  const sorted = choices.length > LONGEST_TRIED ? inEngineOrder(choices) : undefined
  return test(sorted ? once(subject.sql, (value) => search(value, sorted)) : among(subject.sql, choices), range)
}

const among = (value: Sql, choices: readonly Typed[]): Sql =>
  sql`${value} IN (${joined(choices.map((one) => one.sql))})`

function search(value: Sql, sorted: readonly Typed[]): Sql {
  if (sorted.length <= LONGEST_TRIED) return among(value, sorted)
  const [below, rest] = [sorted.slice(0, sorted.length >> 1), sorted.slice(sorted.length >> 1)]
  return sql`CASE WHEN ${value} < ${(rest[0] as Typed).sql} THEN ${search(value, below)} ELSE ${search(value, rest)} END`
}

/** Only for ints, and for texts that JavaScript orders by code point as well. */
function inEngineOrder(choices: readonly Typed[]): Typed[] | undefined {
  const keyed: [bigint | string, Typed][] = []
  for (const choice of choices) {
    const { literal, type } = choice
    if (literal === undefined || !['int', 'str'].includes(type.kind) || /[\ud800-\udfff]/.test(literal))
      return undefined
    keyed.push([type.kind === 'int' ? BigInt(literal) : literal, choice])
  }
  return keyed.sort(([a], [b]) => Number(a > b) - Number(a < b)).map(([, choice]) => choice)
}
