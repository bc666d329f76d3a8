import { deferred, literal, type Sql, sql } from '../sql/sql.ts'
import { type Conversion, type ConversionOptions, conversion } from '../values/convert.ts'
import type { DecimalComma } from '../values/decimal-marks.ts'
import { isNumeric, type ValueType } from '../values/types.ts'
import type { CastSettings } from './cast-settings.ts'
import { isOpen } from './choose-spelling.ts'
import type { ChosenSpelling } from './chosen-spellings.ts'
import type { Parsed } from './parsed-by-reader.ts'
import { type Column, changedColumn, newColumn, valueIn } from './relation.ts'

export type ConversionTarget = ConversionOptions & {
  readonly type: ValueType
  /** The column's key in a cast's `mapping`, if a cast asks for this. */
  readonly key?: string | undefined
}

/** One column on its way to another type. How it is read changes as lost bets show more of its values. */
export class Converting {
  readonly from: Column
  readonly to: Column
  /** What the engine's own cast gives. In a slot, it is computed once however often it is tested. */
  readonly cast: Column
  readonly target: ConversionTarget
  /** The local spelling that its values turned out to have. */
  chosen: ChosenSpelling | undefined
  decimalComma: DecimalComma | undefined
  /** Set until its spelling has been stated or chosen. */
  isOpen: boolean
  isPlainOnly = false
  /** Set where the source's reader can parse the column. */
  parsed: Parsed | undefined

  constructor(from: Column, target: ConversionTarget, recalled?: ChosenSpelling) {
    this.from = from
    this.to = changedColumn(from, target.type)
    this.cast = newColumn(from.name, target.type)
    this.target = target
    this.decimalComma = from.decimalComma
    const mayChoose = from.type.kind === 'str' && isOpen(target.type, target)
    this.chosen = mayChoose ? recalled : undefined
    this.isOpen = mayChoose && !recalled
  }

  get settings(): CastSettings {
    return { ...this.target, ...this.chosen }
  }

  get conversion(): Conversion | undefined {
    const isPointInDoubt = this.isOpen && this.decimalComma !== undefined && isNumeric(this.to.type)
    return conversion(this.from.type, this.to.type, { ...this.settings, isPlainOnly: this.isPlainOnly, isPointInDoubt })
  }

  /** As a decimal, a spreadsheet's 0.30000000000000004 is the 0.3 that it shows. Whole digits are never dropped. */
  get #input(): Sql {
    const [value, digits] = [valueIn(this.from), this.from.native?.digits]
    if (digits === undefined || this.to.type.kind !== 'decimal') return value
    const shown = sql`CAST(printf(${literal(`%.${digits}g`)}, ${value}) AS DOUBLE)`
    return sql`CASE WHEN abs(${value}) < ${10 ** digits} THEN ${shown} ELSE ${value} END`
  }

  get #parsed(): Parsed | undefined {
    return this.conversion?.readsPlainly ? this.parsed : undefined
  }

  /** Whether the reader vouches for every value, so that the engine has nothing to convert or check. */
  get isTakenAsPlain(): boolean {
    return Boolean(this.#parsed?.isTakenAsPlain())
  }

  get value(): Sql {
    return deferred(() => {
      const [value, { convert, isCastRight } = {}, parsed] = [this.#input, this.conversion, this.#parsed]
      if (parsed?.isTakenAsPlain()) return sql`${parsed.plain}`
      if (parsed && convert)
        return sql`CASE WHEN ${parsed.other} IS NULL THEN ${parsed.plain} ELSE ${convert(sql`${parsed.other}`)} END`
      const careful = convert?.(value) ?? sql`NULL`
      const cast = valueIn(this.cast)
      return isCastRight ? sql`CASE WHEN ${isCastRight(value, cast)} THEN ${cast} ELSE ${careful} END` : careful
    })
  }

  get isBad(): Sql {
    const isFault = deferred(() => {
      const text = this.#parsed ? sql`${this.#parsed.other}` : valueIn(this.from)
      return this.conversion?.isFault?.(text) ?? sql`false`
    })
    const isBad = sql`CASE WHEN ${this.to.slot} IS NULL THEN coalesce(${isFault}, false) ELSE false END`
    return deferred(() => (this.isTakenAsPlain ? sql`false` : isBad))
  }

  /** Holds for a two-digit year that may have been given the wrong century. Undefined where none can be. */
  get isInFuture(): Sql | undefined {
    const { format, century_start } = this.target
    return format?.includes('%y') && century_start === undefined
      ? sql`${this.to.slot} > CAST(now() AS TIMESTAMP) + INTERVAL 1 DAY`
      : undefined
  }
}
