import { problem } from '../core/diagnostics/diagnostic.ts'
import { grouped } from '../core/diagnostics/wording.ts'
import type { KeySample, Parsing, ScanColumn } from '../core/relation/node.ts'
import { identifier, joined, type Sql, sql } from '../core/sql/sql.ts'
import type { Field } from '../core/values/field.ts'
import { MOST_PLAIN_DIGITS } from '../core/values/plain.ts'
import { sqlType, type ValueType } from '../core/values/types.ts'
import { errorCode } from '../storage/file-errors.ts'
import type { Dialect } from '../text/dialect.ts'
import { feedOf } from '../text/feed.ts'
import * as codes from '../text/kernel/codes.ts'
import { sampleKeys } from '../text/sample-keys.ts'
import { type ColumnForm, formKey, GROUP_CODES, type WantedVector } from '../text/tasks.ts'
import { isSound, type Settled, type TextPart, TextTable } from '../text/text-table.ts'
import type { ConnectorContext, SourceRows } from './connector.ts'

/** A file of a source, which knows what its faults mean. */
export interface SourcePart extends TextPart {
  /** Called once, with the pieces that were read. It throws if the file is not sound, and reports what was skipped. */
  review?(pieces: readonly Settled[]): Promise<void>
  placeOf?(line: number): string
}

export interface TextField extends Field {
  /** Turns a cell into a value. Without it, the cell is the value. */
  readonly decode?: ((cell: Sql) => Sql) | undefined
  /** Set when `decode` reads a plain spelling as the kernel does, so that it is needed only for other cells. */
  readonly isPlain?: boolean | undefined
  /** Set when every cell is spelled as its value would be printed, so that it can be written as it is. */
  readonly isPrinted?: boolean | undefined
  /** Names how a server spelled the cells. A column that takes the same spelling can be given them as they are. */
  readonly spelling?: string | undefined
}

/** What a source is, if it is delimited text. */
export interface SourceText {
  readonly table: TextTable<SourcePart>
  readonly fields: readonly TextField[]
}

export type TextContext = Pick<ConnectorContext, 'engine' | 'scratch' | 'signal'>

/** Each lost bet wastes a part of a reading, so after this many, no more are made for speed. */
const MOST_LOST = 3

const FORMS: Partial<Record<ValueType['kind'], number>> = {
  int: codes.INT,
  float: codes.FLOAT,
  decimal: codes.DECIMAL,
  date: codes.DATE,
  datetime: codes.DATETIME,
  instant: codes.INSTANT,
}

/** The one part of a temporary file that Hydra wrote itself, with a column for each field. */
export function ownPart(path: string, size: number, width: number, dialect: Dialect): TextPart {
  const columns = Array.from({ length: width }, (_, place) => place)
  return { source: path, start: 0, end: size, firstLine: 1, dialect, width: Math.max(1, width), columns }
}

/** The rows of some files of delimited text, one file after another. */
export function textRows(parts: readonly SourcePart[], fields: readonly TextField[], context: TextContext): SourceRows {
  const table = new TextTable(parts, { threads: context.engine.threads })
  const text = { table, fields }
  /** The speed bets that were lost, which say nothing against the others. */
  const lost = new Set<string>()
  const isOpen = (parsing: Parsing): boolean =>
    !parsing.isSpeedBet || (lost.size < MOST_LOST && !lost.has(parsing.half ? GROUP_CODES : formKey(formOf(parsing))))
  const scans = new Map<string, Sql>()
  const select = (columns: readonly ScanColumn[], bets: readonly Parsing[] = []): Sql => {
    const key = JSON.stringify([columns, bets])
    const scan = scans.get(key) ?? selectFrom(text, columns, bets, context, lost)
    scans.set(key, scan)
    return scan
  }
  const samples = new Map<string, KeySample | undefined>()
  let validating: Promise<void> | undefined
  const validate = (): Promise<void> => (validating ??= reviewAll(table, context.signal))
  return {
    fields: fields.map(({ decode, isPlain, isPrinted, spelling, ...field }) => field),
    size: parts.reduce((sum, { start, end }) => sum + end - start, 0),
    text,
    select,
    // The kernel sees the cells, which say nothing of a column that is made from them.
    isTakenAsPlain: (parsing) =>
      isOpen(parsing) && !fields[parsing.place]?.decode && Boolean(guess(() => table.isTakenAsPlain(formOf(parsing)))),
    sampleKeys(places) {
      if (!samples.has(places.join()))
        samples.set(
          places.join(),
          guess(() => sampleKeys(parts, places)),
        )
      const sample = samples.get(places.join())
      return sample && places.some((place) => fields[place]?.decode) ? { ...sample, texts: undefined } : sample
    },
    limits: { threads: context.engine.threads, spareBytes: context.engine.spareBytes },
    scan: (used) => {
      const columns = fields.flatMap((_, place): ScanColumn[] =>
        used && !used.has(place) ? [] : [{ kind: 'field', place }],
      )
      let taken = 0
      const values = fields.map((_, place) => (used && !used.has(place) ? sql`NULL` : sql`c${taken++}`))
      return sql`(SELECT ${values.length > 0 ? joined(values) : sql`1`} FROM ${select(columns)})`
    },
    validate,
    async count() {
      await validate()
      return table.settled.flat().reduce((sum, { rows, misfits }) => sum + rows + misfits.length / 4, 0)
    },
    async locate(row) {
      await validate()
      const { part, line = 0 } = table.lineOf(row) ?? {}
      return part?.placeOf?.(line) ?? `row ${grouped(row)}`
    },
  }
}

/** A file that cannot be read gives no guess. Its scan then fails too, and the source says why. */
function guess<Result>(look: () => Result): Result | undefined {
  try {
    return look()
  } catch (error) {
    if (!errorCode(error)) throw error
    return undefined
  }
}

async function reviewAll(table: TextTable<SourcePart>, signal: AbortSignal): Promise<void> {
  // A row of the wrong width may be a footer, which takes a look at what follows it.
  await table.survey(signal, () => table.settled.at(-3)?.every(isSound) === false)
  const byPart = new Map<SourcePart, Settled[]>()
  for (const piece of table.settled.flat()) {
    const pieces = byPart.get(piece.part) ?? []
    pieces.push(piece)
    byPart.set(piece.part, pieces)
  }
  for (const [part, pieces] of byPart) {
    await part.review?.(pieces)
    const fault = pieces.find((piece) => !isSound(piece))
    if (fault) throw problem(`the rows that were read are not valid text: ${fault.fault ?? 'one has another width'}`)
  }
}

export function formOf({
  place,
  type,
  isVerbatim = false,
  isInUnits,
}: Pick<Parsing, 'place'> & Partial<Parsing>): ColumnForm {
  const { precision, scale } = type?.kind === 'decimal' ? type : { precision: MOST_PLAIN_DIGITS, scale: 0 }
  const form = isInUnits ? codes.INT : ((type && FORMS[type.kind]) ?? codes.TEXT)
  return { place, form, precision: Math.min(precision, MOST_PLAIN_DIGITS), scale, isVerbatim }
}

/** Something to select from, with these columns as `c0`, `c1`, …. */
function selectFrom(
  { table, fields }: SourceText,
  columns: readonly ScanColumn[],
  bets: readonly Parsing[],
  context: TextContext,
  lost: Set<string>,
): Sql {
  const wanted = new Map<string, [WantedVector, Sql]>()
  const vector = (column: ColumnForm, how: Omit<WantedVector, 'column'> = {}): Sql => {
    const key = `${formKey(column)} ${JSON.stringify(how)}`
    const [, name] = wanted.get(key) ?? [undefined, identifier(`v${wanted.size}`)]
    wanted.set(key, [{ column, ...how }, name])
    return name
  }
  const plainValue = (column: ColumnForm, type: ValueType): Sql => sql`CAST(${vector(column)} AS ${sqlType(type)})`
  const fieldValue = (place: number): Sql => {
    const { type, decode, isPlain } = fields[place] as TextField
    if (!decode || !isPlain) return (decode ?? ((cell) => cell))(vector(formOf({ place })))
    const column = formOf({ place, type })
    const other = vector(column, { isOthers: true })
    return sql`CASE WHEN ${other} IS NULL THEN ${plainValue(column, type)} ELSE ${decode(other)} END`
  }

  const values = columns.map((column) => {
    if (column.kind === 'position') return undefined
    if (column.kind === 'extent') return vector({ ...formOf({ place: 0 }), form: codes.EXTENT })
    if (column.kind === 'field') return fieldValue(column.place)
    if (fields[column.place]?.decode)
      return column.kind === 'other' ? fieldValue(column.place) : sql`CAST(NULL AS ${sqlType(column.type)})`
    if (column.kind === 'other') return vector(formOf(column), { isOthers: true })
    if (column.isSpeedBet) return vector(formOf(column), { isSpeedBet: true, half: column.half })
    return plainValue(formOf(column), column.type)
  })
  const isNumbered = wanted.size === 0 || values.includes(undefined)
  const vectors = Array.from(wanted.values(), ([one]) => one)
  const feed = feedOf(table, { vectors, bets: bets.map(formOf) }, isNumbered, lost)
  const from = context.engine.feed(feed, () => context.scratch.file('parquet'))
  const named = values.map((value, index) => sql`${value ?? identifier(`v${wanted.size}`)} AS c${index}`)
  return sql`(SELECT ${named.length > 0 ? joined(named) : sql`1`} FROM ${from})`
}
