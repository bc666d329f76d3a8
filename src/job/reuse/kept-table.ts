import type { SourceRows } from '../../connectors/connector.ts'
import type { RunEvent } from '../../core/api/events.ts'
import { assumingConverted } from '../../core/relation/convert-columns.ts'
import { stored } from '../../core/relation/order.ts'
import { type Column, type Relation, scanned } from '../../core/relation/relation.ts'
import { deferred, identifier, joined, NULL, type Sql, sql } from '../../core/sql/sql.ts'
import { conversion } from '../../core/values/convert.ts'
import { STR } from '../../core/values/types.ts'
import type { Session } from '../session.ts'
import type { Reading, Wanted } from './wanted-columns.ts'

/** Each takes milliseconds to plan, and may start the filling of a table again. Further columns are kept as text. */
const MOST_CONVERTED = 16

type Facts = Pick<SourceRows, 'fields' | 'size' | 'files' | 'adviseOn'>

const keyOf = ({ place, target }: Reading): string => JSON.stringify([place, target])
const fieldAt = (place: number): Sql => identifier(`f${place}`)

function valueFromText({ place, target }: Reading): Sql {
  return (target && conversion(STR, target.type, target)?.convert(fieldAt(place))) ?? fieldAt(place)
}

/**
 * Some of a source's columns, in a table of the engine. A column is kept in a type only if every value converts, so a
 * job that meets a bad value meets it as text, just as it would in the file.
 */
export class KeptTable {
  readonly name: Sql
  /** What reading the source had to say, which every job that is given these rows says again. */
  readonly notices: RunEvent[] = []
  readonly #columns = new Map<string, Reading & { readonly column: Sql }>()
  /** The casts that some value did not pass. */
  readonly #refused: Set<string>
  #facts: Facts = { fields: [], size: 0 }
  #rowCount = 0

  /** `earlier` is the table of the same rows that this one replaces. */
  constructor(name: Sql, earlier: KeptTable | undefined) {
    this.name = name
    this.#refused = new Set(earlier ? earlier.#refused : [])
  }

  get readings(): Reading[] {
    return [...this.#columns.values()]
  }

  /** Whether filling it again for these would add nothing. */
  covers(readings: readonly Reading[]): boolean {
    const has = (reading: Reading): boolean => this.#columns.has(keyOf(reading))
    return readings.every((one) => has(one) || (this.#refused.has(keyOf(one)) && has({ place: one.place })))
  }

  /** With no `readings`, all the columns as they come. */
  async fill(source: SourceRows, readings: readonly Reading[] | undefined, session: Session): Promise<void> {
    const { fields, size, files, adviseOn } = source
    let rows: Relation = scanned(source)
    const { columns } = rows
    const all = readings ?? fields.map((_, place): Reading => ({ place }))
    let room = MOST_CONVERTED
    const bets = [...new Map(all.map((one) => [keyOf(one), one])).values()].map((reading) => {
      const column = columns[reading.place] as Column
      const text = sql`${column.slot}`
      if (!reading.target || this.#refused.has(keyOf(reading)) || room-- <= 0)
        return { reading, text, typed: text, holds: () => !reading.target }
      const { relation, converted, holds } = assumingConverted(rows, column, reading.target)
      rows = relation
      return { reading, text, typed: sql`${converted.slot}`, holds }
    })
    const choose = (): Sql => {
      const values = new Map<string, Sql>()
      this.#columns.clear()
      for (const { reading, text, typed, holds } of bets) {
        const kept = holds() ? reading : { place: reading.place }
        if (kept !== reading) this.#refused.add(keyOf(reading))
        if (values.has(keyOf(kept))) continue
        const column = identifier(`k${values.size}`)
        values.set(keyOf(kept), sql`${holds() ? typed : text} AS ${column}`)
        this.#columns.set(keyOf(kept), { ...kept, column })
      }
      return values.size > 0 ? joined([...values.values()]) : sql`true AS nothing`
    }
    // Rows that only flow through a statement get little memory, and these are to stay.
    const query = sql`SELECT ${deferred(choose)} FROM ${stored(rows, 'if-numbered').node}`
    const create = sql`CREATE OR REPLACE TABLE ${this.name} AS `.render()
    await session.executor.execute(query, (text, call) => session.engine.run(create + text, call))
    this.#rowCount = await source.count()
    this.#facts = { fields, size, files, adviseOn }
  }

  /**
   * The source's rows, with the wanted columns converted already where they are kept so. Whatever the table cannot
   * give, such as a row's line, or a column that only an error's message needs, comes from `readFiles`.
   */
  rowsFor(wanted: Wanted | undefined, readFiles: () => Promise<SourceRows>): SourceRows {
    const { fields } = this.#facts
    const isAsPlanned = JSON.stringify(wanted?.names) === JSON.stringify(fields.map(({ name }) => name))
    const given = fields.map((_, place): Reading => ({ place }))
    for (const reading of (isAsPlanned && wanted?.readings) || [])
      if (this.#columns.has(keyOf(reading))) given[reading.place] = reading
    const columns = given.map((reading) => this.#columns.get(keyOf(reading))?.column)
    let isShort = false
    let inFiles: SourceRows | undefined
    return {
      ...this.#facts,
      isTable: true,
      fields: fields.map((field, place) => ({ ...field, type: given[place]?.target?.type ?? field.type })),
      scan: (used) => {
        if (inFiles) {
          const values = [...given.map(valueFromText), sql`row_number() OVER ()`]
          return sql`(SELECT ${joined(values)} FROM ${inFiles.scan()} AS fields(${joined(given.map(({ place }) => fieldAt(place)))}))`
        }
        isShort ||= columns.some((column, place) => !column && (used?.has(place) ?? true))
        return sql`(SELECT ${joined([...columns.map((column) => column ?? NULL), sql`rowid + 1`])} FROM ${this.name})`
      },
      async verify(onDoubt) {
        if (inFiles || !isShort) return (await inFiles?.verify?.(onDoubt)) ?? false
        onDoubt()
        inFiles = await readFiles()
        return true
      },
      count: async () => inFiles?.count() ?? this.#rowCount,
      locate: async (row) => (await readFiles()).locate(row),
    }
  }
}
