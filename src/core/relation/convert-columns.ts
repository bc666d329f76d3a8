import { counted, quoted } from '../diagnostics/wording.ts'
import type { Slot } from '../sql/slot.ts'
import { anyOf, deferred, joined, literal, type Sql, sql } from '../sql/sql.ts'
import { COUNTED_FORMATS } from '../values/dates.ts'
import { matches, SPACE } from '../values/text.ts'
import { isDated, isNumeric, sameType, sqlType, typeName } from '../values/types.ts'
import { adoptSpellings } from './adopt-spellings.ts'
import { assuming } from './assumptions.ts'
import { type Advice, adviceOn } from './bad-value.ts'
import { fixFor, longForm } from './cast-settings.ts'
import { offenders, setAside, tripwire } from './checks.ts'
import { type ConversionTarget, Converting } from './converting.ts'
import type { Check } from './node.ts'
import { parsedByReader } from './parsed-by-reader.ts'
import { type Column, originOf, project, type Relation, textIn, valueIn } from './relation.ts'
import { firstRow, type Planning } from './request.ts'
import type { StepContext } from './step.ts'

export type { ConversionTarget }
export type OnError = 'fail' | 'set_null' | 'reject'

/** The SQL for rarer spellings takes milliseconds to plan. With more columns than this, it waits until one needs it. */
const MOST_READ_CAREFULLY = 16
/** An example of a column's bad values takes a reading of the rows, so only this many columns get one. */
const MOST_LOOKED_INTO = 8

interface Faults {
  readonly count: number
  /** False when no spelling could read any of them, as with `NA` for a number. */
  readonly mayBeRead: boolean
}

/** Converts columns where they stand, by the rules of `cast`. */
export function convertColumns(
  input: Relation,
  targets: ReadonlyMap<Column, ConversionTarget>,
  step: StepContext,
  onError: OnError = 'fail',
): Relation {
  const changes = Array.from(targets)
    .filter(([column, target]) => !sameType(column.type, target.type) || target.strip)
    .map(([column, target]) => new Converting(column, target, step.spellings?.recall(step.label, column.name)))
  if (changes.length === 0) return input
  for (const change of changes) requireConversion(change, step)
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
      const hopeful = fallible.filter((change) => faults.get(change)?.mayBeRead)
      const open = hopeful.filter(({ isOpen }) => isOpen)
      if (yield* adoptSpellings(open, { input, changes, step, isStrict: onError === 'fail' })) return true
      const hasty = hopeful.filter(({ isPlainOnly }) => isPlainOnly)
      for (const change of hasty) change.isPlainOnly = false
      if (hasty.length > 0) return true
      for (const { from } of hopeful) step.spellings?.doubt(step.label, from.name)
      if (onError === 'fail') yield* failAtFirst(both, faults, step)
      else if (onError === 'reject') yield* setAside(both, input.columns, isBad, reasons([...faults.keys()]), step)
      else yield* reportNulls(both, faults, step)
      areFaultsHandled = true
      return true
    },
  }
  const afterwards = onError === 'reject' ? sql`NOT ${isBad}` : sql`true`
  const where = deferred(() => {
    if (fallible.every(({ isTakenAsPlain }) => isTakenAsPlain)) return sql`true`
    return areFaultsHandled ? afterwards : tripwire(isBad, check)
  })
  const keepsRows = onError !== 'reject'
  const dated = changes.filter(({ isInFuture }) => isInFuture)
  if (dated.length === 0) return project(both, { columns, check, keepsRows, where })
  const checked = project(both, { check, keepsRows, where })
  return { ...dated.reduce((rows, change) => sayingIfInFuture(rows, change, step), checked), columns }
}

function requireConversion({ from, to, conversion }: Converting, step: StepContext): void {
  if (conversion) return
  throw step.error(`column ${quoted(from.name)} is ${typeName(from.type)}, which cannot become ${typeName(to.type)}`, {
    at: from.name,
    hint:
      isNumeric(from.type) && isDated(to.type)
        ? `Say in a cast what the number stands for, with a format: ${COUNTED_FORMATS.join(', ')}, or digits such as "%Y%m%d".`
        : undefined,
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
  const both = project(withCasts, {
    computed: valuesOf(changes),
    columns: [...input.columns, ...changes.map(({ to }) => to)],
  })
  for (const change of fallible) {
    const { from, to, conversion } = change
    if (from.type.kind === 'str' && !from.native?.read)
      change.parsed = parsedByReader(both, from, {
        type: to.type,
        isVerbatim: false,
        mayBet: !!conversion?.readsPlainly,
      })
  }
  // Whatever looks for bad values later needs their texts.
  const others = fallible.flatMap(({ from, parsed }) => (parsed ? { ...from, slot: parsed.other } : []))
  return { ...both, columns: [...both.columns, ...others] }
}

function sayingIfInFuture(rows: Relation, { from, to, isInFuture, settings }: Converting, step: StepContext): Relation {
  const isException = isInFuture as Sql
  return assuming(rows, isException, function* () {
    const [first] = yield* offenders(rows, isException, [textIn(from), textIn(to)], 1, from)
    const [text, date] = first?.values ?? []
    const century_start = Number(step.bindings.startedAt.slice(0, 4)) - 99
    step.warn(
      `column ${quoted(from.name)}: ${quoted(text ?? '')}${first?.place} was read as ${date}, which is in the future. If no year is after this one, cast with ${longForm({ ...settings, century_start })}`,
    )
  }).relation
}

function* countFaults(both: Relation, changes: readonly Converting[]): Planning<Map<Converting, Faults>> {
  const counts = changes.flatMap(({ isBad, from, to }) => {
    const isSpelled = from.type.kind === 'str' && (isNumeric(to.type) || isDated(to.type))
    // A hasty reading takes blank text for a fault.
    const mayBeRead = isSpelled ? matches(valueIn(from), `(?s).*\\d.*|${SPACE}+`) : sql`true`
    return [sql`count_if(${isBad})`, sql`bool_or(CASE WHEN ${isBad} THEN ${mayBeRead} END)`]
  })
  const row = yield* firstRow(sql`SELECT ${joined(counts)} FROM ${both.node}`)
  const all = changes.map((change, index): [Converting, Faults] => [
    change,
    { count: Number(row[2 * index]), mayBeRead: row[2 * index + 1] === 'true' },
  ])
  return new Map(all.filter(([, { count }]) => count > 0))
}

function* advised(both: Relation, { from, settings, chosen }: Converting, value: string): Planning<Advice> {
  const hint = originOf(both, from)?.source.adviseOn?.(value)
  if (hint) return { hint }
  return yield* adviceOn({ input: both, column: from, value, settings, isChosen: chosen !== undefined })
}

function* failAtFirst(both: Relation, faults: ReadonlyMap<Converting, Faults>, step: StepContext): Planning<void> {
  const changes = [...faults.keys()]
  const texts = changes.map(({ isBad, from }) => sql`CASE WHEN ${isBad} THEN ${textIn(from)} END`)
  const [first] = yield* offenders(both, anyOf(changes.map(({ isBad }) => isBad)), texts)
  const index = first?.values.findIndex((value) => value !== null) ?? -1
  const [change, value] = [changes[index], first?.values[index]]
  if (!change || typeof value !== 'string') throw step.error('a source changed while it was being read')
  const { from, to, target, isBad } = change
  // After a join, the place depends on the column, which is known only now.
  const place = both.origin?.sides ? (yield* offenders(both, isBad, [], 1, from))[0]?.place : first?.place
  const others = (faults.get(change)?.count ?? 1) - 1
  const more = others > 0 ? `, and ${counted(others, 'other value')} cannot either` : ''
  const { hint, settings } = yield* advised(both, change, value)
  throw step.error(`column ${quoted(from.name)}: ${quoted(value)}${place} cannot become ${typeName(to.type)}${more}`, {
    at: target.key ?? from.name,
    hint,
    fix: settings && target.key !== undefined ? fixFor(target.key, target, settings) : undefined,
  })
}

function* reportNulls(both: Relation, faults: ReadonlyMap<Converting, Faults>, step: StepContext): Planning<void> {
  for (const [index, [change, { count }]] of [...faults].entries()) {
    const { from, isBad } = change
    const [first] = index < MOST_LOOKED_INTO ? yield* offenders(both, isBad, [textIn(from)], 1, from) : []
    const value = first?.values[0] ?? ''
    const example = first ? `, starting with ${quoted(value)}${first.place}` : ''
    const advice = /\d/.test(value) ? yield* advised(both, change, value) : undefined
    const better = advice?.settings ? ` To read them, cast with ${longForm(advice.settings)}.` : ''
    step.warn(`column ${quoted(from.name)}: ${counted(count, 'bad value')} set to null${example}.${better}`)
  }
}

function reasons(changes: readonly Converting[]): Sql {
  const each = changes.map(({ from, to, isBad }) => {
    const reason = sql`${literal(`${from.name}: `)} || ${textIn(from)} || ${literal(` cannot become ${typeName(to.type)}`)}`
    return sql`CASE WHEN ${isBad} THEN ${reason} END`
  })
  return sql`concat_ws('; ', ${joined(each)})`
}
