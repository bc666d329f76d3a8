/** What the cells of a CSV or a sheet look like. This serves to find the table, and never to convert a value. */

/** A record of a CSV, or a row of a sheet, as text. */
export interface TextRow {
  /** The line on which it starts, or its number in the sheet. */
  readonly line: number
  readonly cells: readonly string[]
}

export interface FilledRow extends TextRow {
  readonly followsBlank: boolean
}

export type Look = 'blank' | 'number' | 'date' | 'email' | 'text'

/** No number or date is longer, and the patterns below are spared a cell of many megabytes. */
const LONGEST_VALUE = 64
const NUMBER = /^[-+−(]?\p{Sc}?\s?[-−]?(?:\d[\d.,'’\s]*|[.,]\d+)(?:\p{Sc}|%|EUR|USD|GBP|CHF)?[-)]?$/u
/** `isDate` tests its letters apart. With `\p{L}` in it, this pattern would take milliseconds to compile. */
const MONTH = String.raw`([^\d .-]{3,9})\.?`
const DAY = String.raw`\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d\d){1,2}|\d\d?\.?[ -]${MONTH}[ -](?:\d\d){1,2}|${MONTH} \d\d?,? \d{4}`
const DATE = new RegExp(String.raw`^(?:${DAY})(?:,?[ T]\d\d?:\d\d.*)?$`, 'u')
const NULL_WORD = /^\s*(?:#?N\/?A|#[A-Z/0]+[!?]|NULL|None|nil|NaN|\\N|-+|\.|\?)\s*$/i

export const isFilled = (cell: string | undefined): boolean => cell !== undefined && cell.trim() !== ''
export const isNullWord = (cell: string): boolean => NULL_WORD.test(cell)
export const isYear = (cell: string): boolean => /^\s*(?:19|20)\d\d\s*$/.test(cell)
export const filledCount = ({ cells }: TextRow): number => cells.filter(isFilled).length
/** How many cells a row has, without the empty ones that pad it. */
export const extent = ({ cells }: TextRow): number => cells.findLastIndex(isFilled) + 1
export const most = <Item>(items: readonly Item[], test: (item: Item) => boolean): boolean =>
  items.filter(test).length * 2 > items.length

function isDate(text: string): boolean {
  const match = DATE.exec(text)
  const month = match?.[1] ?? match?.[2]
  return match !== null && (month === undefined || /^\p{L}+$/u.test(month))
}

export function lookOf(cell = ''): Look {
  const text = cell.trim()
  if (text.length > LONGEST_VALUE) return 'text'
  if (text === '' || isNullWord(text)) return 'blank'
  if (isDate(text)) return 'date'
  if (NUMBER.test(text)) return 'number'
  return /^[^\s@]+@[^\s@]+$/.test(text) ? 'email' : 'text'
}

export const isTyped = (look: Look | undefined): boolean => look !== undefined && look !== 'blank' && look !== 'text'

/** For each column, the look that all of its values share; `text` if they differ. */
export function columnLooks(rows: readonly TextRow[]): Look[] {
  const looks: Look[] = []
  for (const { cells } of rows) {
    cells.forEach((cell, index) => {
      const known = looks[index] ?? 'blank'
      const look = known === 'text' ? known : lookOf(cell)
      looks[index] = known === 'blank' ? look : look === 'blank' || look === known ? known : 'text'
    })
  }
  return looks
}

/** The columns of numbers, dates or addresses in which this row has words. */
export const wordsAmongValues = ({ cells }: TextRow, looks: readonly Look[]): number[] =>
  looks.flatMap((look, index) => (isTyped(look) && lookOf(cells[index]) === 'text' ? index : []))

export function withoutBlanks(rows: readonly TextRow[]): FilledRow[] {
  const isBlank = (row: TextRow | undefined): boolean => row !== undefined && !row.cells.some(isFilled)
  return rows.flatMap((row, index) => (isBlank(row) ? [] : { ...row, followsBlank: isBlank(rows[index - 1]) }))
}
