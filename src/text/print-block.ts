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

/**
 * Has `print` write some of a run's rows, given the table of their columns and what `Room.fill` gives. Undefined if the
 * style refuses a formula among them.
 */
export type RunPrinter = (run: Run, print: (table: Stretch, to: number, end: number) => number) => Stretch | undefined

/** Prints rows as lines of text, from the engine's values and the cells of a block. */
export function printBlock(runs: readonly Run[], style: Style, bench: Workbench): PrintResult {
  const { exports } = bench.kernel
  const printer = linePrinter(style, bench)
  let [rows, length] = [0, 0]
  for (const run of runs) {
    for (let start = run.start; start < run.end; start += ROWS_AT_ONCE * codes.PAIR_BYTES) {
      const stop = Math.min(run.end, start + ROWS_AT_ONCE * codes.PAIR_BYTES)
      const lines = printer(run, (table, to, end) =>
        exports.printRows(table.start, table.end, start, stop, run.firstRow, to, end),
      )
      if (!lines) return { length, rows, refusal: 'formula' }
      length += bench.put(lines.start, lines.end - lines.start, 1)[1]
    }
    rows += (run.end - run.start) / codes.PAIR_BYTES
  }
  return { length, rows }
}

export function linePrinter(style: Style, { kernel, arena }: Workbench, firstRoom = FIRST_ROOM): RunPrinter {
  const room = new Room(arena, firstRoom)
  let table: Stretch
  let current: Run | undefined
  // A formula that calls anything has a `(` or a `|`. Cells are checked one by one only once the lines hold either.
  let findsFormulas = false

  function setColumns(run: Run): void {
    current = run
    table = tableOf(findsFormulas ? run.columns : withSpans(run, style), arena)
    setStyle(kernel, style, findsFormulas)
  }

  function mayCall({ start, end }: Stretch): boolean {
    const text = kernel.bytes.subarray(start, end)
    return text.includes(OPENING_BRACKET) || text.includes(BAR)
  }

  return (run, print) => {
    if (run !== current) setColumns(run)
    const fill = (): Stretch => room.fill((to, end) => print(table, to, end))
    let lines = fill()
    if (style.refusesFormulas && !findsFormulas && mayCall(lines)) {
      findsFormulas = true
      setColumns(run)
      lines = fill()
    }
    return kernel.exports.mayHoldFormula.value ? undefined : lines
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
