import { counted, quoted } from '../diagnostics/wording.ts'
import type { Slot } from '../sql/slot.ts'
import { anyOf, deferred, joined, literal, type Sql, sql } from '../sql/sql.ts'
import { type Conversion, type ConversionOptions, conversion } from '../values/convert.ts'
import { matches, SPACE } from '../values/text.ts'
import { isDated, isNumeric, sameType, sqlType, typeName, type ValueType } from '../values/types.ts'
import { type Assumption, assuming } from './assumptions.ts'
import { adviceOnBadValue } from './bad-value.ts'
import { offenders, setAside, tripwire } from './checks.ts'
import { judgeSpellings, longForm, screenSpellings } from './local-spellings.ts'
import type { Check } from './node.ts'
import { type Column, newColumn, project, type Relation, textIn, valueIn } from './relation.ts'
import { firstRow, type Planning } from './request.ts'
import type { StepContext } from './step.ts'

export type OnError = 'fail' | 'set_null' | 'reject'
export type Target = ConversionOptions & { readonly type: ValueType }

/** The SQL for rarer spellings takes milliseconds to plan. With more columns than this, it waits until one needs it. */
const MOST_READ_CAREFULLY = 16
/** Looking into one column takes a reading of the rows. More columns than this are dealt with together. */
const MOST_LOOKED_INTO = 8

/** One column on its way to another type. Its options change if a local spelling turns out to fit. */
class Converting {
  readonly from: Column
  readonly to: Column
  /** What the engine's own cast gives. In a slot, it is computed once however often it is tested. */
  readonly cast: Column
  options: ConversionOptions
  advice: string | undefined
  isPlainOnly = false
  /** Set when no spelling could read any of its bad values, as with `NA` for a number. */
  isHopeless = false
  isJudged = false

  constructor(from: Column, { type, ...options }: Target) {
    this.from = from
    this.to = newColumn(from.name, type)
    this.cast = newColumn(from.name, type)
    this.options = options
  }

  get conversion(): Conversion | undefined {
    return conversion(this.from.type, this.to.type, { ...this.options, isPlainOnly: this.isPlainOnly })
  }

  get value(): Sql {
    return deferred(() => {
      const [value, { convert, isCastRight } = {}] = [valueIn(this.from), this.conversion]
      const careful = convert?.(value) ?? sql`NULL`
      const cast = valueIn(this.cast)
      return isCastRight ? sql`CASE WHEN ${isCastRight(value, cast)} THEN ${cast} ELSE ${careful} END` : careful
    })
  }

  get isBad(): Sql {
    const isFault = deferred(() => this.conversion?.isFault?.(valueIn(this.from)) ?? sql`false`)
    return sql`CASE WHEN ${this.to.slot} IS NULL THEN coalesce(${isFault}, false) ELSE false END`
  }
}

/** Converts columns where they stand, by the rules of `cast`. */
export function convertColumns(
  input: Relation,
  targets: ReadonlyMap<Column, Target>,
  step: StepContext,
  onError: OnError = 'fail',
): Relation {
  const changes = Array.from(targets)
    .filter(([column, target]) => !sameType(column.type, target.type) || target.strip)
    .map(([column, target]) => new Converting(column, target))
  if (changes.length === 0) return input
  for (const { from, to, conversion } of changes) {
    if (conversion) continue
    const message = `column ${quoted(from.name)} is ${typeName(from.type)}, which cannot become ${typeName(to.type)}`
    throw step.error(message, { at: from.name })
  }
  for (const change of changes) change.isPlainOnly = changes.length > MOST_READ_CAREFULLY
  const replacements = new Map(changes.map(({ from, to }) => [from, to]))
  const columns = input.columns.map((column) => replacements.get(column) ?? column)
  const fallible = changes.filter((change) => change.conversion?.isFault)
  if (fallible.length === 0) return project(input, { computed: valuesOf(changes), columns })

  const both = withConverted(input, changes)
  const isBad = anyOf(fallible.map((change) => change.isBad))
  let areFaultsHandled = false
  const check: Check = {
    kind: 'check',
    *investigate() {
      const faults = yield* countFaults(both, fallible)
      if (faults.size === 0) return false
      const hopeful = [...faults.keys()].filter(({ isHopeless }) => !isHopeless)
      if (yield* adoptLocalSpellings(input, hopeful, step)) return true
      const hasty = hopeful.filter(({ isPlainOnly }) => isPlainOnly)
      for (const change of hasty) change.isPlainOnly = false
      if (hasty.length > 0) return true
      if (onError === 'fail') yield* failAtFirst(both, faults, step)
      else if (onError === 'reject') yield* setAside(both, input.columns, isBad, reasons([...faults.keys()]), step)
      else yield* reportNulls(both, faults, step)
      areFaultsHandled = true
      return true
    },
  }
  const afterwards = onError === 'reject' ? sql`NOT ${isBad}` : sql`true`
  return project(both, {
    columns,
    check,
    keepsRows: onError !== 'reject',
    where: deferred(() => (areFaultsHandled ? afterwards : tripwire(isBad, check))),
  })
}

const valuesOf = (changes: readonly Converting[]): Map<Slot, Sql> =>
  new Map(changes.map((change) => [change.to.slot, change.value]))

/** With the converted columns after the input's own. */
function withConverted(input: Relation, changes: readonly Converting[]): Relation {
  const fallible = changes.filter((change) => change.conversion?.isFault)
  const withCasts = project(input, {
    computed: new Map(
      fallible.map(({ cast, from }) => [cast.slot, sql`TRY_CAST(${valueIn(from)} AS ${sqlType(cast.type)})`]),
    ),
    columns: [...input.columns, ...fallible.map(({ cast }) => cast)],
  })
  return project(withCasts, {
    computed: valuesOf(changes),
    columns: [...input.columns, ...changes.map(({ to }) => to)],
  })
}

/** Adds a column of text in another type, and bets that every value converts. */
export function assumingConverted(input: Relation, column: Column, target: Target): Assumption & { converted: Column } {
  const change = new Converting(column, target)
  return { ...assuming(withConverted(input, [change]), change.isBad), converted: change.to }
}

function* countFaults(both: Relation, changes: readonly Converting[]): Planning<Map<Converting, number>> {
  const hasty = changes.filter(
    ({ isPlainOnly, from, to }) => isPlainOnly && from.type.kind === 'str' && (isNumeric(to.type) || isDated(to.type)),
  )
  const hopes = hasty.map(
    ({ to, from }) =>
      sql`bool_or(CASE WHEN ${to.slot} IS NULL THEN ${matches(valueIn(from), `(?s).*\\d.*|${SPACE}+`)} END)`,
  )
  const counts = yield* firstRow(
    sql`SELECT ${joined([...changes.map(({ isBad }) => sql`count_if(${isBad})`), ...hopes])} FROM ${both.node}`,
  )
  for (const [index, change] of hasty.entries()) change.isHopeless = counts[changes.length + index] !== 'true'
  return new Map(
    changes.map((change, index) => [change, Number(counts[index])] as const).filter(([, count]) => count > 0),
  )
}

function* adoptLocalSpellings(input: Relation, changes: readonly Converting[], step: StepContext): Planning<boolean> {
  let adopted = false
  const open = changes.filter(({ isJudged }) => !isJudged)
  const doubts = open.map(({ from, to, options }) => ({ column: from, type: to.type, stated: options }))
  const screened = open.length > MOST_LOOKED_INTO ? yield* screenSpellings(input, doubts) : undefined
  for (const change of open) {
    const { keepsTime, ...stated } = change.options
    const { fits, advice } =
      screened?.get(change.from) ?? (yield* judgeSpellings(input, change.from, change.to.type, stated, step))
    change.isJudged = true
    change.advice = advice
    if (!fits) continue
    change.options = { ...change.options, ...fits }
    const form = longForm(change.to.type, { ...stated, ...fits })
    step.note(
      `column ${quoted(change.from.name)} was read in the one local spelling that fits all its values. To state it, cast with ${form}`,
    )
    adopted = true
  }
  return adopted
}

function* failAtFirst(both: Relation, faults: ReadonlyMap<Converting, number>, step: StepContext): Planning<void> {
  const changes = [...faults.keys()]
  const texts = changes.map(({ isBad, from }) => sql`CASE WHEN ${isBad} THEN ${textIn(from)} END`)
  const [first] = yield* offenders(both, anyOf(changes.map(({ isBad }) => isBad)), texts)
  const index = first?.values.findIndex((value) => value !== null) ?? -1
  const [change, value] = [changes[index], first?.values[index]]
  if (!change || typeof value !== 'string') throw step.error('a source changed while it was being read')
  const { from, to, options, advice } = change
  const others = (faults.get(change) ?? 1) - 1
  const more = others > 0 ? `, and ${counted(others, 'other value')} cannot either` : ''
  throw step.error(
    `column ${quoted(from.name)}: ${quoted(value)}${first?.place} cannot become ${typeName(to.type)}${more}`,
    {
      at: from.name,
      hint:
        both.origin?.source.adviseOn?.(value) ??
        advice ??
        adviceOnBadValue(value, to.type, {
          strip: options.strip,
          decimal: options.decimal,
          thousands: options.thousands,
          timezone: options.timezone,
        }),
    },
  )
}

function* reportNulls(both: Relation, faults: ReadonlyMap<Converting, number>, step: StepContext): Planning<void> {
  for (const [index, [{ from, isBad, advice }, count]] of [...faults].entries()) {
    const [first] = index < MOST_LOOKED_INTO ? yield* offenders(both, isBad, [textIn(from)]) : []
    const example = first ? `, starting with ${quoted(first.values[0] ?? '')}${first.place}` : ''
    step.warn(
      `column ${quoted(from.name)}: ${counted(count, 'bad value')} set to null${example}. ${advice ?? ''}`.trim(),
    )
  }
}

function reasons(changes: readonly Converting[]): Sql {
  const each = changes.map(({ from, to, isBad }) => {
    const reason = sql`${literal(`${from.name}: `)} || ${textIn(from)} || ${literal(` cannot become ${typeName(to.type)}`)}`
    return sql`CASE WHEN ${isBad} THEN ${reason} END`
  })
  return sql`concat_ws('; ', ${joined(each)})`
}
