/** How delimited text spells its rows. Lines may end in LF, CRLF or CR, in any mix. */
export interface Dialect {
  /** Empty when each line is one field. */
  readonly delimiter: string
  /** One ASCII character, or empty when nothing is quoted. */
  readonly quote: string
  /** One ASCII character that takes the meaning from the next. Followed by `N`, it is a null. */
  readonly escape?: string | undefined
  /** A line that starts with this is no row. */
  readonly comment?: string | undefined
  /** Whether one space after a delimiter is part of it. */
  readonly skipsSpace?: boolean | undefined
  /** Whether an empty field is empty text, rather than null. */
  readonly hasEmptyTexts?: boolean | undefined
  /** Other texts that are null. */
  readonly nullWords?: readonly string[] | undefined
  /** Whether quotes say nothing about a value, so that `""` and a quoted null word are null too. */
  readonly quotedNulls?: boolean | undefined
  readonly skipsBlankRows?: boolean | undefined
  /** Whether a blank row is kept even so, if it has all its fields. */
  readonly keepsNullRows?: boolean | undefined
  /** Whether the missing last fields of a line are null. */
  readonly padsRows?: boolean | undefined
  /** Rows of names that are skipped wherever they appear again. */
  readonly headers?: readonly (readonly string[])[] | undefined
  /** In bytes. A longer record is a fault, since a quote that never closes would otherwise take in the whole file. */
  readonly longestRecord?: number | undefined
}

export const LONGEST_RECORD = 64_000_000
/** For text that a program wrote, which has no stray quotes. A cell's length must fit in 29 bits. */
const LONGEST_OWN_RECORD = 500_000_000

/** For Hydra's own temporary files. */
export const OWN_CSV: Dialect = { delimiter: ',', quote: '"', longestRecord: LONGEST_OWN_RECORD }

/** The default of both PostgreSQL's `COPY` and MySQL's `LOAD DATA`. */
export const TABBED: Dialect = {
  delimiter: '\t',
  quote: '',
  escape: '\\',
  hasEmptyTexts: true,
  longestRecord: LONGEST_OWN_RECORD,
}

/** One value as a field of `OWN_CSV`. */
export function csvField(value: string | null): string {
  if (value === null) return ''
  return /^[ \t]*$|[",\r\n]/.test(value) ? `"${value.replaceAll('"', '""')}"` : value
}

/** How rows are printed. The delimiter and the quote are one byte each. */
export interface Style {
  readonly delimiter: string
  /** Empty for tabbed text, in which a backslash escapes and `\N` is null. */
  readonly quote: string
  readonly newline: string
  readonly quotesAll?: boolean | undefined
  /** Has printing give up at a text that a spreadsheet might run. */
  readonly refusesFormulas?: boolean | undefined
}

export const TABBED_STYLE: Style = { delimiter: '\t', quote: '', newline: '\n' }
