import { quoted } from '../diagnostics/wording.ts'
import { joined, type Sql, sql } from '../sql/sql.ts'
import { readText, type Spelling, stripped } from '../values/convert.ts'
import { LOCAL_DAY_FORMATS } from '../values/dates.ts'
import { NUMBER, standardNumber } from '../values/numbers.ts'
import { isBlank, matches, SPACE } from '../values/text.ts'
import { DATETIME, isDated, isNumeric, typeName, type ValueType } from '../values/types.ts'
import { offenders } from './checks.ts'
import { orderBy } from './order.ts'
import { type Column, type Relation, valueIn } from './relation.ts'
import { firstRow, type Planning, query } from './request.ts'
import type { StepContext } from './step.ts'

const NUMBER_SPELLINGS: readonly Spelling[] = [
  { decimal: ',', thousands: '.' },
  { decimal: '.', thousands: ',' },
  { decimal: ',', thousands: ' ' },
  { decimal: '.', thousands: ' ' },
  { decimal: '.', thousands: "'" },
]
const DATE_SPELLINGS: readonly Spelling[] = LOCAL_DAY_FORMATS.map((format) => ({ format }))

export interface Verdict {
  /** The one local spelling that reads every value. */
  fits?: Spelling
  /** Failing that, what is left over by the one that comes closest, if it beats the standard spelling. */
  advice?: string
}

/** The long form of a cast that states a spelling. */
export function longForm(type: ValueType, spelling: Spelling): string {
  const name = type.kind === 'decimal' ? `"${typeName(type)}"` : typeName(type)
  const options = Object.entries(spelling).filter(([, value]) => value !== undefined)
  return `{${[`type: ${name}`, ...options.map(([key, value]) => `${key}: ${JSON.stringify(value)}`)].join(', ')}}`
}

/** Numbers are judged as numbers and dates as moments, whatever the target: `1.234` is never an int. */
function reading(text: Sql, type: ValueType, spelling: Spelling): Sql {
  if (isDated(type)) return readText(text, DATETIME, spelling)
  if (spelling.decimal) return standardNumber(text, spelling)
  return sql`CASE WHEN ${matches(text, `${SPACE}*(${NUMBER})${SPACE}*`)} THEN ${text} END`
}

function readings(text: Sql, type: ValueType, stated: Spelling) {
  const read = (spelling: Spelling): Sql => reading(stripped(text, stated), type, spelling)
  const isUnread = (spelling: Spelling): Sql => sql`${read(spelling)} IS NULL AND NOT ${isBlank(text)}`
  return { read, isUnread, all: isNumeric(type) ? NUMBER_SPELLINGS : DATE_SPELLINGS }
}

/** Spellings that share a decimal mark cannot both fit and disagree. */
const rivalOf = (best: Spelling, others: readonly Spelling[]): Spelling | undefined =>
  others.find(({ decimal }) => decimal === undefined || decimal !== best.decimal)

/** A column whose values are not all in the spelling that its cast states, if it states one. */
export interface Doubted {
  readonly column: Column
  readonly type: ValueType
  readonly stated: Spelling
}

function isOpen({ column, type, stated }: Doubted): boolean {
  const isStated = (stated.decimal ?? stated.thousands ?? stated.format) !== undefined
  return column.type.kind === 'str' && !isStated && (isNumeric(type) || isDated(type))
}

/** Judges many columns in one reading of the rows, without advice. Leaves out those that two spellings fit. */
export function* screenSpellings(input: Relation, doubts: readonly Doubted[]): Planning<Map<Column, Verdict>> {
  const groups = new Map<string, Doubted[]>()
  for (const one of doubts.filter(isOpen)) {
    const key = JSON.stringify([isNumeric(one.type), one.stated.strip])
    groups.set(key, [...(groups.get(key) ?? []), one])
  }
  const verdicts = new Map<Column, Verdict>()
  for (const group of groups.values()) {
    const { type, stated } = group[0] as Doubted
    const { isUnread, all } = readings(sql`cell`, type, stated)
    const texts = joined(group.map(({ column }) => valueIn(column)))
    const cells = sql`SELECT DISTINCT unnest(range(${group.length})) AS place, unnest([${texts}]) AS cell FROM ${input.node}`
    const fitting = joined([{}, ...all].map((spelling) => sql`count_if(${isUnread(spelling)}) = 0`))
    for (const [place, isStandard, ...fit] of yield* query(
      sql`SELECT place, ${fitting} FROM (${cells}) GROUP BY place`,
    )) {
      const [best, ...others] = isStandard === 'true' ? [] : all.filter((_, index) => fit[index] === 'true')
      if (!best || !rivalOf(best, others))
        verdicts.set((group[Number(place)] as Doubted).column, best ? { fits: best } : {})
    }
  }
  return verdicts
}

/** Tries the local spellings on the whole of a text column. Throws if two fit and disagree. */
export function* judgeSpellings(
  input: Relation,
  column: Column,
  type: ValueType,
  stated: Spelling,
  step: StepContext,
): Planning<Verdict> {
  if (!isOpen({ column, type, stated })) return {}
  const original = valueIn(column)
  const { read, isUnread, all } = readings(original, type, stated)
  // Only a spelling that reads the first value in doubt is worth trying on them all.
  const doubted = sql`SELECT ${column.slot} FROM ${input.node} WHERE ${isUnread({})}${orderBy(input)} LIMIT 1`
  const misread = yield* firstRow(sql`SELECT ${joined(all.map(isUnread))} FROM (${doubted})`)
  const candidates = all.filter((_, index) => misread[index] === 'false')
  if (candidates.length === 0) return {}
  const counts = [{}, ...candidates].map((spelling) => sql`count_if(${isUnread(spelling)})`)
  const distinct = sql`SELECT DISTINCT ${column.slot} FROM ${input.node} WHERE ${column.slot} IS NOT NULL`
  const [standardMisses = 0, ...misses] = (yield* firstRow(sql`SELECT ${joined(counts)} FROM (${distinct})`)).map(
    Number,
  )
  const fewest = Math.min(...misses)
  const [best, ...rivals] = candidates.filter((_, index) => misses[index] === fewest)
  if (!best || fewest >= standardMisses) return {}
  const form = (spelling: Spelling): string => longForm(type, { ...stated, ...spelling })
  if (fewest > 0) {
    const [left] = yield* offenders(input, isUnread(best), [original])
    return {
      advice: `${form(best)} reads more of this column, but not ${quoted(left?.values[0] ?? '')}${left?.place}.`,
    }
  }
  const rival = rivalOf(best, rivals)
  const [disputed] = rival ? yield* offenders(input, sql`${read(best)} <> ${read(rival)}`, [original]) : []
  if (!rival || !disputed) return { fits: best }
  throw step.error(
    `column ${quoted(column.name)}: ${quoted(disputed.values[0] ?? '')}${disputed.place} can be read in two ways, and no other value settles it`,
    {
      at: column.name,
      hint: `Say which in a cast: ${form(best)} or ${form(rival)}.`,
    },
  )
}
