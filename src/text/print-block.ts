import type { Dialect, Style } from './dialect.ts'
import * as codes from './kernel/codes.ts'
import type { Kernel } from './kernel.ts'
import { Room, type Stretch } from './room.ts'
import { type ColumnWords, type Run, tableOf } from './runs.ts'
import type { Workbench } from './task-runner.ts'
import type { PrintResult } from './tasks.ts'

/** The lines of this many rows stay in a core's own cache. */
const ROWS_AT_ONCE = 2048
const FIRST_ROOM = 1 << 18
const OPENING_BRACKET = '('.charCodeAt(0)
const BAR = '|'.charCodeAt(0)

/** Hands `take` a run's lines, some at a time. False if the style refuses one as a formula. */
export type RunPrinter = (run: Run, take: (lines: Stretch) => void) => boolean

/** Prints rows as lines of text, from the engine's values and the cells of a block. */
export function printBlock(runs: readonly Run[], style: Style, bench: Workbench): PrintResult {
  const print = linePrinter(style, bench)
  let [rows, length] = [0, 0]
  for (const run of runs) {
    if (!print(run, ({ start, end }) => (length += bench.put(start, end - start, 1)[1])))
      return { length, rows, refusal: 'formula' }
    rows += (run.end - run.start) / codes.PAIR_BYTES
  }
  return { length, rows }
}

export function linePrinter(style: Style, { kernel, arena }: Workbench): RunPrinter {
  const { exports } = kernel
  const room = new Room(arena, FIRST_ROOM)
  let table: Stretch
  let columns: Run['columns'] | undefined
  // A formula that calls anything has a `(` or a `|`. Cells are checked one by one only once the lines hold either.
  let findsFormulas = false

  function setColumns(run: Run): void {
    columns = run.columns
    table = tableOf(findsFormulas ? columns : withSpans(run, style), arena)
    setStyle(kernel, style, findsFormulas)
  }

  function print({ firstRow, end }: Run, start: number): Stretch {
    const stop = Math.min(end, start + ROWS_AT_ONCE * codes.PAIR_BYTES)
    return room.fill((to, roomEnd) => exports.printRows(table.start, table.end, start, stop, firstRow, to, roomEnd))
  }

  function mayCall({ start, end }: Stretch): boolean {
    const text = kernel.bytes.subarray(start, end)
    return text.includes(OPENING_BRACKET) || text.includes(BAR)
  }

  return (run, take) => {
    if (run.columns !== columns) setColumns(run)
    for (let start = run.start; start < run.end; start += ROWS_AT_ONCE * codes.PAIR_BYTES) {
      let lines = print(run, start)
      if (style.refusesFormulas && !findsFormulas && mayCall(lines)) {
        findsFormulas = true
        setColumns(run)
        lines = print(run, start)
      }
      take(lines)
    }
    return !exports.mayHoldFormula.value
  }
}

/** Puts a span ahead of each stretch of columns that are neighbours in the source too, if that is written alike. */
function withSpans({ columns, homes }: Run, style: Style): readonly ColumnWords[] {
  const all: ColumnWords[] = []
  let span: ColumnWords | undefined
  for (const [index, column] of columns.entries()) {
    const [[, cell, stride], home] = [column, homes[index]]
    if (!home || stride === 0 || !isWrittenAlike(home.dialect, style)) span = undefined
    else if (span && cell === span[1] + span[4] * codes.CELL_BYTES) span[4]++
    else {
      span = [codes.SPAN, cell, stride, home.heads, 1]
      all.push(span)
    }
    all.push(column)
  }
  return all
}

const isWrittenAlike = ({ delimiter, quote, hasEmptyTexts }: Dialect, style: Style): boolean =>
  delimiter === style.delimiter && quote === style.quote && quote !== '' && !style.quotesAll && !hasEmptyTexts

export function setStyle(
  { exports }: Kernel,
  { delimiter, quote, newline, quotesAll }: Style,
  findsFormulas = false,
): void {
  const switches =
    (quotesAll ? codes.QUOTES_ALL : 0) |
    (quote ? 0 : codes.ESCAPES) |
    (findsFormulas ? codes.FINDS_FORMULAS : 0) |
    (newline.startsWith('\r') ? codes.ENDS_WITH_CR : 0) |
    (newline.endsWith('\n') ? codes.ENDS_WITH_LF : 0)
  exports.setStyle(delimiter.charCodeAt(0), (quote || '\\').charCodeAt(0), switches)
}
