import type { CsvReadOptions } from '../../core/endpoints/csv.ts'
import { type TextFile, textChunks } from '../files/text-streams.ts'
import { TOTALS_LABEL, totalsError } from '../files/totals-row.ts'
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
  blankLines = 0

  readonly #file: TextFile
  readonly #layout: Layout
  readonly #options: CsvReadOptions
  /** The last rows wait here, since any of them may turn out to be the footer. */
  readonly #held: (Row & { blanksBefore: number })[] = []
  #blanks = 0
  #isFirst = true

  constructor(file: TextFile, layout: Layout, options: CsvReadOptions) {
    this.#file = file
    this.#layout = layout
    this.#options = options
  }

  /** One batch for each chunk of text. A reader that stops early gets no error from further down. */
  async *batches(signal: AbortSignal): AsyncGenerator<Iterable<Row>> {
    const tokenizer = new Tokenizer(this.#layout, this.#layout.headerLine)
    let toSkip = this.#layout.preamble.length
    for await (const chunk of textChunks(this.#file, this.#options.encoding, signal)) {
      tokenizer.push(chunk.slice(toSkip))
      toSkip = Math.max(0, toSkip - chunk.length)
      yield this.#rows(tokenizer)
    }
    tokenizer.finish()
    yield this.#rows(tokenizer)
    yield this.#lastRows()
  }

  *#rows(tokenizer: Tokenizer): Generator<Row> {
    const holds = Math.max(1, this.#options.skip_footer ?? 0)
    const headerLine = this.#options.header ? this.#layout.headerLine : 0
    while (this.#next(tokenizer)) {
      const { fields, quoted, line } = tokenizer
      if (line === headerLine) continue
      if (this.#isBlank(fields, quoted)) {
        this.#blanks++
        continue
      }
      this.#held.push({ fields, quoted, line, blanksBefore: this.#blanks })
      this.#blanks = 0
      const row = this.#held.length > holds ? this.#held.shift() : undefined
      if (!row) continue
      if (row.blanksBefore > 0) yield* this.#gap(row)
      yield this.#checked(row, false)
    }
  }

  *#lastRows(): Generator<Row> {
    const { skip_footer: footer } = this.#options
    const [last] = this.#held
    this.blankLines += this.#blanks
    if (!last || footer) return
    const label = last.fields[0] ?? ''
    if (footer === undefined && TOTALS_LABEL.test(label)) throw totalsError(placeIn(this.#file, last.line), label)
    yield* this.#gap(last)
    yield this.#checked(last, true)
  }

  /** In a file of one column, a blank line before a value is a null. */
  *#gap({ blanksBefore, line }: Row & { blanksBefore: number }): Generator<Row> {
    if (this.#layout.names.length > 1) this.blankLines += blanksBefore
    else
      for (let before = blanksBefore; before > 0; before--) yield { fields: [''], quoted: [false], line: line - before }
  }

  #next(tokenizer: Tokenizer): boolean {
    try {
      return tokenizer.next()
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

  #checked(row: Row, isLast: boolean): Row {
    const missing = this.#layout.names.length - row.fields.length
    const isFirst = this.#isFirst
    this.#isFirst = false
    if (missing === 0) return row
    if (missing < 0 || this.#options.short_rows !== 'pad')
      throw widthError({ ...row, isFirst, isLast }, this.#layout, this.#file)
    return { ...row, fields: [...row.fields, ...Array<string>(missing).fill('')] }
  }
}
