import type { RegularCsv } from './scan.ts'

const NEEDS_QUOTES = /[",\r\n]|^\ufeff/
const BYTES_PER_CHARACTER = 3

/** Spells rows as the lines of a regular CSV, and learns what the engine must be told to read them. */
export class RegularLines {
  readonly #path: string
  readonly #width: number
  #longest = 0
  #hasLineBreaks = false

  constructor(path: string, width: number) {
    this.#path = path
    this.#width = width
  }

  /** It has one more column than the rows, always empty, so that no row is a blank line. */
  get csv(): RegularCsv {
    return {
      path: this.#path,
      width: this.#width + 1,
      hasHeader: false,
      hasLineBreaks: this.#hasLineBreaks,
      longestRow: this.#longest * BYTES_PER_CHARACTER,
    }
  }

  lineOf(values: readonly (string | null)[]): string {
    let line = ''
    for (const value of values) {
      if (value === null) line += ','
      else if (value !== '' && !NEEDS_QUOTES.test(value)) line += `${value},`
      else {
        this.#hasLineBreaks ||= /[\r\n]/.test(value)
        line += `"${value.replaceAll('"', '""')}",`
      }
    }
    this.#longest = Math.max(this.#longest, line.length)
    return `${line}\n`
  }
}
