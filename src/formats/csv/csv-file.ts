import type { ConnectorContext, SourceRows } from '../../connectors/connector.ts'
import { type SourcePart, textRows } from '../../connectors/text-rows.ts'
import type { CsvReadOptions } from '../../core/endpoints/csv.ts'
import type { SourceTable } from '../../core/relation/node.ts'
import type { Field } from '../../core/values/field.ts'
import { STR } from '../../core/values/types.ts'
import { reading } from '../../files/file-source.ts'
import { type DataFile, textBytes } from '../../files/format.ts'
import { nameInPartition, OWN_FILE_STEM } from '../../files/path-columns.ts'
import { adviseOnNullWord, columnNames, reportSkipped, reportUnnamed } from '../../files/table/names.ts'
import { withoutGuesses } from '../../files/table/options.ts'
import { headersToSkip, repeatedHeaderTest } from '../../files/table/start.ts'
import { notEncodedAs } from '../../files/text-streams.ts'
import { ownKernel } from '../../text/kernel.ts'
import { misfitAt } from '../../text/piece.ts'
import { recordsIn } from '../../text/records.ts'
import { isSound, type Settled, type TextPart, TextTable, totalOf } from '../../text/text-table.ts'
import { startThreads, threadsFor } from '../../text/workers.ts'
import { rejectBadLines } from './bad-lines.ts'
import { type BodyRules, endAboveFooter, endOfRows, lastRows, refuseFooter } from './body.ts'
import { placeIn, syntaxError, widthError, widthFault } from './errors.ts'
import { type Layout, readLayout } from './layout.ts'
import { type Utf8Text, utf8Text } from './utf8-text.ts'

/** How much of a packed file is unpacked at first, when only its first rows are wanted. */
const FIRST_UNPACKED_BYTES = 1 << 20

/** The part of a file that holds the rows that are wanted. */
interface Body {
  readonly part: TextPart
  /** Blank lines after it. */
  readonly blanksBelow: number
  /** Set when a limit ended it, so that its last rows are not the table's. */
  readonly isCut: boolean
}

/** One CSV file: where its table starts and ends, and what its faults mean. `text/` does the reading. */
export class CsvFile {
  readonly layout: Layout
  readonly #file: DataFile
  readonly #rules: BodyRules
  readonly #context: ConnectorContext
  #whole: Promise<Body> | undefined

  private constructor(file: DataFile, layout: Layout, options: CsvReadOptions, context: ConnectorContext) {
    this.layout = layout
    this.#file = file
    this.#rules = { options, isHeader: repeatedHeaderTest(this.#headerFields, options) }
    this.#context = context
  }

  static async open(file: DataFile, stated: CsvReadOptions, context: ConnectorContext): Promise<CsvFile> {
    const options = nameInPartition(file) === `${OWN_FILE_STEM}.csv` ? withoutGuesses(stated) : stated
    // They start while the job is being planned.
    startThreads(threadsFor(file.size, context.engine.threads))
    return new CsvFile(file, await readLayout(file, options, context.signal), options, context)
  }

  /** For each field of a line, its column's name; undefined where it has neither a name nor any value. */
  async names(body?: Body): Promise<(string | undefined)[]> {
    const { names } = this.layout
    const empty = new Set(names.flatMap((name, index) => (name || this.#rules.options.header === false ? [] : index)))
    // The first rows settle it if each column with no name has a value in them, as an index from pandas has.
    if (empty.size > 0) await this.#findValues((body ?? (await this.#body(100))).part, empty)
    if (empty.size > 0 && !body) await this.#findValues((await this.#body()).part, empty)
    return columnNames(names, (index) => !empty.has(index))
  }

  async describe(): Promise<SourceTable> {
    const size = textBytes(this.#file.path, this.#file.size)
    return { fields: this.#fields(await this.names()), size, isText: true, adviseOn: adviseOnNullWord }
  }

  async read(limit?: number): Promise<SourceRows> {
    const body = await this.#body(limit)
    const names = await this.names(body)
    let reviewing: Promise<void> | undefined
    const part: SourcePart = {
      ...body.part,
      columns: names.flatMap((name, index) => (name === undefined ? [] : index)),
      review: (pieces) => (reviewing ??= reading(this.#file, () => this.#review(body, pieces, names))),
      placeOf: (line) => placeIn(this.#file, line),
    }
    const rows = textRows([part], this.#fields(names), this.#context)
    return { ...rows, adviseOn: adviseOnNullWord }
  }

  /** In a partition, a row of nulls still has the values of its folders. */
  get #keepsNullRows(): boolean {
    return Boolean(this.#rules.options.isTarget) && nameInPartition(this.#file) !== undefined
  }

  get #headerFields(): (readonly string[])[] {
    return this.layout.headerRows.map(({ fields }) => fields)
  }

  #fields(names: readonly (string | undefined)[]): Field[] {
    const { decimalCommas } = this.layout
    return names.flatMap((name, index) =>
      name === undefined ? [] : { name, type: STR, decimalComma: decimalCommas[index] },
    )
  }

  #table(part: TextPart): TextTable {
    return new TextTable([part], { threads: this.#context.engine.threads })
  }

  async #body(limit?: number): Promise<Body> {
    const unpack = (bytes?: number): Promise<Utf8Text> => utf8Text(this.#file, this.layout, this.#context, bytes)
    if (limit === undefined) {
      this.#whole ??= unpack().then((text) => this.#bodyOf(text))
      return this.#whole
    }
    for (let bytes = FIRST_UNPACKED_BYTES; ; bytes *= 8) {
      const text = await unpack(bytes)
      const body = await this.#bodyOf(text, limit)
      if (text.isWhole || body.isCut) return body
    }
  }

  async #bodyOf(text: Utf8Text, limit?: number): Promise<Body> {
    const part = this.#partOf(text)
    const footer = this.#rules.options.skip_footer ?? 0
    // In a table of one column, a blank line is a null unless it is at the end.
    const hasEnding = footer > 0 || (part.width === 1 && !this.#keepsNullRows)
    if (limit === undefined && !hasEnding) return { part, blanksBelow: 0, isCut: false }
    const table = limit === undefined ? this.#table(part) : new TextTable([part], { threads: 1 })
    const hasEnough = (): boolean => limit !== undefined && table.rowCount > limit + footer
    await table.survey(this.#context.signal, hasEnough)
    const pieces = table.settled.flat()
    const isAtEnd = text.isWhole && table.settled.length === table.blockCount && !pieces.some(({ fault }) => fault)
    const { end, blanks } = isAtEnd && hasEnding ? endAboveFooter(part, pieces, this.#rules) : { ...part, blanks: 0 }
    const cut = limit === undefined || !(isAtEnd || hasEnough()) ? undefined : endOfRows(table, limit)
    if (cut !== undefined && cut <= end) return { part: { ...part, end: cut }, blanksBelow: 0, isCut: true }
    return { part: { ...part, end }, blanksBelow: blanks, isCut: false }
  }

  #partOf({ path, start, end }: Utf8Text): TextPart {
    const { marks, names, quotesAll, bodyStart, bodyLine } = this.layout
    const { options } = this.#rules
    const dialect = {
      ...marks,
      nullWords: options.null_values,
      quotedNulls: quotesAll,
      skipsBlankRows: names.length > 1,
      keepsNullRows: this.#keepsNullRows,
      padsRows: options.short_rows === 'pad',
      headers: headersToSkip(this.#headerFields, options).filter(({ length }) => length === names.length),
    }
    const range = { source: path, start: Math.min(end, start + bodyStart), end, firstLine: bodyLine }
    return { ...range, dialect, width: names.length, columns: [], skipsMisfits: options.bad_lines === 'reject' }
  }

  /** Takes the columns that have a value out of `empty`. */
  async #findValues(part: TextPart, empty: Set<number>): Promise<void> {
    const table = this.#table(part)
    let seen = 0
    const look = (): boolean => {
      for (const piece of table.settled.slice(seen).flat()) {
        table.inspect(piece, (indexed) => {
          for (const column of empty)
            if (ownKernel().exports.hasValues(indexed.cell(column), indexed.stride, indexed.summary.rows))
              empty.delete(column)
        })
      }
      seen = table.settled.length
      return empty.size === 0
    }
    await table.survey(this.#context.signal, look)
    look()
  }

  async #review(
    { part, blanksBelow, isCut }: Body,
    pieces: readonly Settled[],
    names: readonly (string | undefined)[],
  ): Promise<void> {
    const [file, { signal }] = [this.#file, this.#context]
    const ending = pieces.at(-1) as Settled
    const isAtEnd = !isCut && !ending.fault && ending.next >= part.end
    const unsound = pieces.find((piece) => !isSound(piece))
    const looksAtEnd = isAtEnd && (unsound || this.#rules.options.skip_footer === undefined)
    const last = looksAtEnd ? lastRows(pieces, this.#rules) : []
    const misfit = unsound?.misfits.length && !part.skipsMisfits ? misfitAt(unsound, 0) : undefined
    const line = (unsound?.firstLine ?? 0) + (misfit?.line ?? unsound?.lines ?? 0)
    // A footer is often narrower than its table, and is then the better explanation.
    if (last[0] && (!unsound || line >= last[0].line))
      await refuseFooter(part, last, this.#rules, (at) => placeIn(file, at), signal)
    if (unsound?.fault === 'not-utf-8') throw await notEncodedAs(file, this.layout.encoding, signal)
    if (misfit) {
      const rowsAbove =
        unsound && this.#table(part).inspect({ ...unsound, next: misfit.start }, ({ summary }) => summary.rows)
      const isLast = line === last.findLast(({ cells }) => cells.length > 0)?.line
      const [record] = recordsIn({ ...part, start: misfit.start, end: misfit.end })
      throw widthError(
        {
          fieldCount: misfit.fields,
          firstField: record?.fields[0] ?? '',
          line,
          isFirst: unsound === pieces[0] && rowsAbove === 0,
          isLast,
        },
        this.layout,
        file,
      )
    }
    if (unsound?.fault) throw syntaxError({ kind: unsound.fault, line }, file)
    if (pieces.some(({ misfits }) => misfits.length > 0))
      await rejectBadLines(pieces, file.name, ({ fields }) => widthFault(fields, this.layout), this.#context)
    this.#report(pieces, blanksBelow, names)
  }

  #report(pieces: readonly Settled[], blanksBelow: number, names: readonly (string | undefined)[]): void {
    const { titleLines, commentLines, blankLines, headerLine } = this.layout
    const skipped = {
      'title line': titleLines,
      'comment line': commentLines + totalOf(pieces, 'comments'),
      'repeated header': totalOf(pieces, 'repeatedHeaders'),
      'blank line': blankLines + totalOf(pieces, 'blankRows') + blanksBelow,
    }
    reportSkipped(this.#file.name, skipped, this.#context)
    const unnamed = names.filter((name, index) => name !== undefined && !this.layout.names[index])
    if (this.#rules.options.header !== false) reportUnnamed(this.#file.name, unnamed.length, headerLine, this.#context)
  }
}
