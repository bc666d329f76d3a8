import type { CsvReadOptions } from '../../core/endpoints/csv.ts'
import { TableBody } from '../files/table-body.ts'
import { type TextFile, textChunks } from '../files/text-streams.ts'
import { placeIn, syntaxError, widthError } from './errors.ts'
import type { Layout } from './layout.ts'
import { CsvSyntaxError, Tokenizer } from './tokenizer.ts'

export interface Row {
  readonly fields: readonly string[]
  readonly quoted: readonly boolean[]
  readonly line: number
}

/** Turns the records below a header into rows: without blank lines and the footer, and all of the right width. */
export class RowReader {
  rowCount = 0

  readonly #file: TextFile
  readonly #layout: Layout
  readonly #options: CsvReadOptions
  readonly #limit: number
  readonly #body: TableBody<Row>
  #batch: Row[] = []

  constructor(file: TextFile, layout: Layout, options: CsvReadOptions, limit = Number.POSITIVE_INFINITY) {
    this.#file = file
    this.#layout = layout
    this.#options = options
    this.#limit = limit
    const nullAbove = ({ line }: Row, distance: number): Row => ({
      fields: [''],
      quoted: [false],
      line: line - distance,
    })
    this.#body = new TableBody<Row>({
      skipFooter: options.skip_footer,
      nullAbove: layout.names.length === 1 ? nullAbove : undefined,
      firstCell: ({ fields }) => fields[0] ?? '',
      placeOf: ({ line }) => placeIn(file, line),
      take: (row, isLast) => this.#take(row, isLast),
    })
  }

  get blankLines(): number {
    return this.#body.blanks
  }

  /** One batch for each chunk of text. */
  async *batches(signal: AbortSignal): AsyncGenerator<Row[]> {
    const tokenizer = new Tokenizer(this.#layout, this.#layout.headerLine)
    let toSkip = this.#layout.preamble.length
    for await (const chunk of textChunks(this.#file, this.#options.encoding, signal)) {
      tokenizer.push(chunk.slice(toSkip))
      toSkip = Math.max(0, toSkip - chunk.length)
      this.#read(tokenizer)
      yield this.#batch
      this.#batch = []
      if (this.rowCount === this.#limit) return
    }
    tokenizer.finish()
    this.#read(tokenizer)
    if (this.rowCount < this.#limit) this.#body.finish()
    yield this.#batch
  }

  #read(tokenizer: Tokenizer): void {
    const headerLine = this.#options.header ? this.#layout.headerLine : 0
    try {
      while (this.rowCount < this.#limit && tokenizer.next()) {
        const { fields, quoted, line } = tokenizer
        if (line === headerLine) continue
        if (this.#isBlank(fields, quoted)) this.#body.addBlanks(1)
        else this.#body.add({ fields, quoted, line })
      }
    } catch (error) {
      throw error instanceof CsvSyntaxError ? syntaxError(error, this.#file) : error
    }
  }

  #isBlank(fields: readonly string[], quoted: readonly boolean[]): boolean {
    for (let index = 0; index < fields.length; index++) {
      const field = fields[index] as string
      if (field.charCodeAt(0) > 32 || /[^ \t]/.test(field)) return false
      if (quoted[index] && (field !== '' || !this.#layout.quotesAll)) return false
    }
    return true
  }

  #take(row: Row, isLast: boolean): void {
    if (this.rowCount === this.#limit) return
    const missing = this.#layout.names.length - row.fields.length
    if (missing < 0 || (missing > 0 && this.#options.short_rows !== 'pad'))
      throw widthError({ ...row, isFirst: this.rowCount === 0, isLast }, this.#layout, this.#file)
    this.#batch.push(missing === 0 ? row : { ...row, fields: [...row.fields, ...Array<string>(missing).fill('')] })
    this.rowCount++
  }
}
