/** Whether a table ends in rows that are not data, judged from its last rows: totals, a legend, a footnote. */
import { problem } from '../../core/diagnostics/diagnostic.ts'
import { counted, listed } from '../../core/diagnostics/wording.ts'
import {
  columnLooks,
  type FilledRow,
  filledCount,
  isFilled,
  isTyped,
  lookOf,
  type TextRow,
  withoutBlanks,
  wordsAmongValues,
} from './cells.ts'
import { type PlaceOf, setting, type TableOptions } from './options.ts'
import { ClaimedSum } from './sums.ts'
import { headsValues } from './titles.ts'

/** How many rows `suspectFooter` wants to see. */
export const LAST_ROWS = 50

const TOTAL = 'totals?|totale|totaal|totalt|summe|gesamt|gesamtsumme|insgesamt|razem|celkem|итого|всего|合計|合计|总计'
const TOTAL_LABEL = new RegExp(`^(?:grand\\s+total|total\\s+général|${TOTAL})\\s*:?$`, 'iu')
/** Words that a name or a product can hold too. */
const TOTAL_WORDS = `(?:sub|zwischen)?(?:${TOTAL})|sum|suma|somme|soma|overall`
const TOTAL_LETTERS = new RegExp(TOTAL_WORDS, 'iu')
const BALANCE = /\b(?:balance|\w*saldo|solde|kontostand)\b/i
const NOTE =
  /^(?:[*†‡©¹²³]|# |\(\d\) |\[\d\] |(?:notes?|sources?|legend|quelle|hinweis)\s*:|end of (?:report|file|data)|(?:generated|exported|printed) (?:on|by|at)\b)/i
/** How much must speak for a row of sums: the digits that match, and its other signs. */
const ENOUGH_EVIDENCE = 4

/** Last rows that look like a footer. */
export interface Suspect {
  /** The columns whose sums would settle it. If there are any, give `add` every row of the table, to the very last. */
  readonly columnsToSum: readonly number[]
  add(cells: readonly string[]): void
  /** Undefined if the rows turn out to be data. */
  error(placeOf: PlaceOf): Error | undefined
}

/** `last` is the last rows below the header, blank ones included. Nearly every clean table gives undefined. */
export function suspectFooter(last: readonly TextRow[], width: number, options: TableOptions): Suspect | undefined {
  if (options.skip_footer !== undefined) return undefined
  const rows = withoutBlanks(last)
  const subtotals = subtotalsAmong(rows)
  if (subtotals.length > 1) return { columnsToSum: [], add() {}, error: (placeOf) => subtotalError(subtotals, placeOf) }
  const notesAt = width > 1 ? startOfNotes(rows, width) : rows.length
  let end = notesAt
  while (end > 0 && isLabelledTotal(rows.slice(0, end - 1), rows[end - 1] as FilledRow, end < notesAt)) end--
  const sums = end === notesAt && width > 1 ? possibleSums(rows.slice(0, end)) : undefined
  if (!sums && end === rows.length) return undefined

  const claims = sums?.claims ?? []
  for (const claim of claims) for (const { cells } of rows.slice(end - 1)) claim.add(cells, -1)
  return {
    columnsToSum: claims.map(({ column }) => column),
    add(cells) {
      for (const claim of claims) claim.add(cells)
    },
    error(placeOf) {
      const start = sums && areSums(sums) ? end - 1 : end
      return start < rows.length ? footerError(rows.slice(start), start < notesAt, placeOf) : undefined
    },
  }
}

function footerError(footer: readonly FilledRow[], isTotal: boolean, placeOf: PlaceOf): Error {
  const { line, cells } = footer[0] as FilledRow
  const shown = listed(cells.filter(isFilled), 4)
  const message =
    isTotal || cells.some(hasTotalWord)
      ? `this looks like a row of totals, which would double every sum: ${shown}`
      : `the table seems to end above this, and a note or a legend to follow: ${shown}`
  const rows = footer.length === 1 ? 'it' : `the last ${counted(footer.length, 'row')}`
  return problem(`${placeOf(line)}: ${message}`, {
    hint: `Set connection.skip_footer to ${footer.length} to leave ${rows} out, or to 0 to keep every row.`,
    fix: [setting('skip_footer', footer.length)],
  })
}

/** Rows with a word for a total, whose number is the sum of the rows since the last such row. */
function subtotalsAmong(rows: readonly FilledRow[]): FilledRow[] {
  let groupStart = 0
  return rows.filter((row, at) => {
    if (!hasTotalWord(firstFilled(row))) return false
    const group = rows.slice(groupStart, at)
    groupStart = at + 1
    return row.cells.some((cell, column) => {
      const claim = new ClaimedSum(column, cell)
      for (const { cells } of group) claim.add(cells)
      return claim.holds
    })
  })
}

function subtotalError(subtotals: readonly FilledRow[], placeOf: PlaceOf): Error {
  const labels = listed([...new Set(subtotals.map(firstFilled))], 3)
  return problem(
    `${placeOf(subtotals[0]?.line ?? 0)}: this looks like one of several subtotals, which would double every sum: ${labels}`,
    {
      hint: 'Set connection.skip_footer to 0 to keep every row, and leave the subtotals out with a filter step.',
    },
  )
}

/** The last test is slow to compile, and most files never need it. */
const hasTotalWord = (cell: string): boolean =>
  cell.length < 80 && TOTAL_LETTERS.test(cell) && new RegExp(`(?<!\\p{L})(?:${TOTAL_WORDS})(?!\\p{L})`, 'iu').test(cell)
const wordCount = (cell = ''): number => cell.slice(0, 500).trim().split(/\s+/).length
const firstFilled = ({ cells }: TextRow): string => cells.find(isFilled)?.trim() ?? ''

/** The place of the first of the rows that stand after the table; the number of rows if there are none. */
function startOfNotes(rows: readonly FilledRow[], width: number): number {
  // Where blank lines part groups of rows, the first of them may be far above the end, so each is tried.
  let start = rows.findIndex(
    (row, at) => at > 0 && row.followsBlank && isLegend(rows.slice(0, at), rows.slice(at), width),
  )
  if (start < 0) start = rows.length
  let lone = start
  while (lone > 0 && filledCount(rows[lone - 1] as FilledRow) === 1) lone--
  const above = rows.slice(0, lone)
  const note = lone > 0 ? rows.slice(lone, start).findIndex((row) => isFootnote(above, row)) : -1
  return note < 0 ? start : lone + note
}

/** Rows after a blank line that are unlike those above it. */
function isLegend(above: readonly FilledRow[], block: readonly FilledRow[], width: number): boolean {
  const looks = above.length > 1 ? columnLooks(above) : []
  const fewest = Math.min(...above.map(filledCount))
  const isSpacedOut = above.length > 1 && above.slice(1).every(({ followsBlank }) => followsBlank)
  const isForeign = (row: FilledRow): boolean => {
    if (isFootnote(above, row)) return true
    if (isSpacedOut) return false
    const words = wordsAmongValues(row, looks)
    const fits = row.cells.some((cell, at) => isTyped(looks[at]) && lookOf(cell) === looks[at])
    if (words.length > 0 && (!fits || (words[0] === 0 && filledCount(row) < fewest))) return true
    if (lookOf(firstFilled(row)) !== 'text') return false
    const isOtherWidth = row.cells.length !== width && above.every(({ cells }) => cells.length === width)
    return (
      !fits && (isOtherWidth || (filledCount(row) * 2 <= fewest && (fewest > 2 || wordCount(firstFilled(row)) > 2)))
    )
  }
  // A second table of the same width: its names stand above values, where the first table had values too.
  const typed = looks.filter(isTyped).length
  if (
    !isSpacedOut &&
    typed > 0 &&
    wordsAmongValues(block[0] as FilledRow, looks).length === typed &&
    headsValues(block, 0)
  )
    return true
  return isForeign(block[0] as FilledRow) && block.filter(isForeign).length * 2 >= block.length
}

/** One cell of prose, at the start of its row. */
function isFootnote(above: readonly FilledRow[], row: FilledRow): boolean {
  const text = row.cells[0]?.trim() ?? ''
  if (filledCount(row) > 1 || lookOf(text) !== 'text') return false
  const firsts = above.map(({ cells }) => cells[0]?.trim() ?? '')
  if (NOTE.test(text)) return !firsts.some((first) => NOTE.test(first))
  if (above.length < 2 || above.some((one) => filledCount(one) === 1)) return false
  if (firsts.every((first) => isTyped(lookOf(first)))) return wordCount(text) > 1
  return wordCount(text) >= 4 + 2 * Math.max(...firsts.map(wordCount))
}

/** A row that its label shows to be a total, whatever its numbers are. */
function isLabelledTotal(above: readonly FilledRow[], row: FilledRow, isAboveTotal: boolean): boolean {
  const label = firstFilled(row)
  const column = row.cells.findIndex(isFilled)
  if (isAboveTotal && /^(?:sub-?total|zwischensumme)\s*:?$/i.test(label)) return true
  if (TOTAL_LABEL.test(label)) {
    // Further to the right, `Total` can be one of the values of a column, beside `Men` and `Women`.
    return column === 0 || !above.some(({ cells }) => isFilled(cells[0]) && cells[column]?.trim() === label)
  }
  if (!hasTotalWord(label) && !BALANCE.test(label)) return false
  const [only] = above
  if (above.length !== 1 || !only) return wordsAmongValues(row, columnLooks(above)).includes(column)
  // The total of one row repeats its numbers, and lacks something else of it.
  const rest = row.cells.flatMap((cell, at) => (at > column && isFilled(cell) ? at : []))
  const isRepeat = rest.every((at) => lookOf(row.cells[at]) === 'number' && row.cells[at] === only.cells[at])
  return rest.length > 0 && isRepeat && filledCount(row) < filledCount(only)
}

interface PossibleSums {
  readonly claims: readonly ClaimedSum[]
  /** How many numbers the row has. */
  readonly numbers: number
  /** What speaks for a total besides the sums. */
  readonly signs: number
}

/** The numbers of the last row that could be sums, going by the rows at hand. */
function possibleSums(rows: readonly FilledRow[]): PossibleSums | undefined {
  const [above, row] = [rows.slice(0, -1), rows.at(-1)]
  if (!row || above.length < 2) return undefined
  const gaps = row.cells.filter((cell, at) => !isFilled(cell) && above.every(({ cells }) => isFilled(cells[at])))
  const labels = row.cells.filter((cell) => !['blank', 'number'].includes(lookOf(cell)))
  const signs =
    (row.cells.some(hasTotalWord) ? 2 : 0) +
    Math.min(2, gaps.length + Number(gaps.length > 0 && !row.cells.some((cell) => lookOf(cell) === 'text'))) +
    Number(wordsAmongValues(row, columnLooks(above)).length > 0) +
    Number(row.followsBlank && !above.some(({ followsBlank }) => followsBlank)) -
    Math.max(0, labels.length - 1)
  const numbers = row.cells.flatMap((cell, column) => (lookOf(cell) === 'number' ? { cell, column } : []))
  const possible = numbers.filter(({ cell, column }) => {
    const soFar = new ClaimedSum(column, cell)
    for (const { cells } of above) soFar.add(cells)
    if (!/[1-9]/.test(cell)) return false
    return (
      soFar.holds || (rows.length >= LAST_ROWS / 2 && (soFar.hasNegatives && signs > 0 ? true : soFar.isLargeEnough))
    )
  })
  if (possible.length === 0 || (signs <= 0 && possible.length * 2 <= numbers.length)) return undefined
  return { claims: possible.map(({ cell, column }) => new ClaimedSum(column, cell)), numbers: numbers.length, signs }
}

function areSums({ claims, numbers, signs }: PossibleSums): boolean {
  const held = claims.filter(({ holds }) => holds)
  // A single digit says little, and in the first column, where rows are counted 1, 2, 3, nothing.
  const weight = held.reduce((sum, { weight, column }) => sum + (weight > 1 ? weight : column > 0 ? 0.5 : 0), 0)
  // The other numbers of a row of totals may be averages or shares; those of a row of data are simply not sums.
  const against = Math.min(2, numbers - held.length)
  return held.length > 0 && weight + signs - against >= ENOUGH_EVIDENCE
}
