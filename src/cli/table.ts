import { printable } from '../core/diagnostics/wording.ts'

const WIDEST_CELL = 40

export interface TableStyle {
  /** How many rows at the top are headings. */
  headings: number
  isRightAligned?(column: number): boolean
  decorate?(text: string, row: number, column: number): string
}

/** Lines with the cells in columns. Long cells are cut, and control characters are shown, not obeyed. */
export function tableLines(
  rows: readonly (readonly string[])[],
  { headings, isRightAligned, decorate }: TableStyle,
): string[] {
  const cells = rows.map((row) =>
    row.map((cell) => {
      const characters = Array.from(printable(cell.slice(0, WIDEST_CELL * 2)))
      return characters.length > WIDEST_CELL ? [...characters.slice(0, WIDEST_CELL - 1), '…'] : characters
    }),
  )
  const widths = (cells[0] ?? []).map((_, column) =>
    cells.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
  )
  const lines = cells.map((row, rowIndex) =>
    row
      .map((cell, column) => {
        const [text, padding] = [
          decorate?.(cell.join(''), rowIndex, column) ?? cell.join(''),
          ' '.repeat((widths[column] ?? 0) - cell.length),
        ]
        return isRightAligned?.(column) ? padding + text : text + padding
      })
      .join('  ')
      .trimEnd(),
  )
  return lines.toSpliced(headings, 0, widths.map((width) => '─'.repeat(width)).join('  '))
}
