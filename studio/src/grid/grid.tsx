import { useVirtualizer } from '@tanstack/react-virtual'
import { type ReactNode, useMemo, useRef } from 'react'
import './grid.css'

export interface GridColumn {
  readonly name: string
  readonly type?: string | undefined
}

interface GridProps {
  label: string
  columns: readonly GridColumn[]
  rows: readonly (readonly (string | null)[])[]
  /** Drawn under a column's name. */
  summaryOf?: (column: number) => ReactNode
}

const ROW_HEIGHT = 26
const NUMBER_WIDTH = 44
const CHARACTER_WIDTH = 7.3
const LONGEST_CELL = 300

function widthOf({ name, type = '' }: GridColumn, cells: readonly (string | null | undefined)[]): number {
  const characters = Math.max(name.length + type.length + 1, ...cells.map((cell) => cell?.length ?? 0))
  return Math.round(Math.min(320, Math.max(type === 'date' ? 172 : 148, characters * CHARACTER_WIDTH + 24)))
}

/** A table of any size: only the cells in sight are drawn. */
export function Grid({ label, columns, rows, summaryOf }: GridProps) {
  const scroller = useRef<HTMLDivElement>(null)
  const getScrollElement = () => scroller.current
  const widths = useMemo(
    () =>
      columns.map((column, index) =>
        widthOf(
          column,
          rows.slice(0, 50).map((row) => row[index]),
        ),
      ),
    [columns, rows],
  )
  const down = useVirtualizer({ count: rows.length, estimateSize: () => ROW_HEIGHT, overscan: 6, getScrollElement })
  const across = useVirtualizer({
    horizontal: true,
    count: columns.length,
    estimateSize: (index) => widths[index] ?? 0,
    // A new function has the widths read again.
    getItemKey: useMemo(() => (index: number) => `${index} ${widths[index]}`, [widths]),
    overscan: 2,
    getScrollElement,
  })
  const shown = across.getVirtualItems()
  const lines = down.getVirtualItems()
  const indent = { marginRight: shown[0]?.start }
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys scroll it
    <div ref={scroller} className="grid" tabIndex={0}>
      <table
        aria-label={label}
        aria-rowcount={rows.length + 1}
        aria-colcount={columns.length + 1}
        style={{ width: NUMBER_WIDTH + across.getTotalSize() }}
      >
        <thead>
          <tr aria-rowindex={1}>
            <td className="grid-number" style={indent} />
            {shown.map(({ index, size }) => (
              <th key={index} scope="col" aria-colindex={index + 2} style={{ width: size }}>
                <div className="grid-name" title={columns[index]?.name}>
                  <span className="truncate">{columns[index]?.name}</span> <code>{columns[index]?.type}</code>
                </div>
                {summaryOf?.(index)}
              </th>
            ))}
          </tr>
        </thead>
        <tbody style={{ height: down.getTotalSize(), paddingTop: lines[0]?.start }}>
          {lines.map(({ index: line }) => (
            <tr key={line} aria-rowindex={line + 2} style={{ height: ROW_HEIGHT }}>
              <th scope="row" className="grid-number" style={indent}>
                {line + 1}
              </th>
              {shown.map(({ index, size }) => (
                <Cell
                  key={index}
                  index={index}
                  width={size}
                  type={columns[index]?.type}
                  value={rows[line]?.[index] ?? null}
                />
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  )
}

function Cell({
  index,
  width,
  type = '',
  value,
}: {
  index: number
  width: number
  type: string | undefined
  value: string | null
}) {
  const text = value && value.length > LONGEST_CELL ? `${value.slice(0, LONGEST_CELL)}…` : value
  return (
    <td
      aria-colindex={index + 2}
      className={/^(?:int|float|decimal)/.test(type) ? 'numeric' : undefined}
      style={{ width }}
      title={text && text.length * CHARACTER_WIDTH > width - 24 ? text : undefined}
    >
      {text === null ? <span className="grid-null">null</span> : text.replaceAll('\n', '↵')}
    </td>
  )
}
