import { Plus, X } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { grouped } from '../../../src/core/diagnostics/wording.ts'
import { documentToJson } from '../../../src/core/settings/fields.ts'
import { Button } from '../ui/button.tsx'
import type { Value } from './values.ts'

export interface Row {
  readonly key: string
  readonly value: Value
}

const BLANK: Row = { key: '', value: undefined }
export const atLeastOne = (rows: readonly Row[]): readonly Row[] => (rows.length > 0 ? rows : [BLANK])

export interface RowsProps {
  label: string
  rows: readonly Row[]
  onChange: (rows: readonly Row[]) => void
  draw: (row: Row, name: string, change: (part: Partial<Row>) => void) => ReactNode
}

const MOST_SHOWN = 30

/** The entries of a list or a map, one under another. Of a wide table's, it shows the first, or those searched for. */
export function Rows({ label, rows, onChange, draw }: RowsProps) {
  // Controls hold state of their own, which must not pass to the row that takes a removed one's place.
  const [removals, setRemovals] = useState(0)
  const [search, setSearch] = useState('')
  // These stay, even when an edit takes them out of the search.
  const [touched, setTouched] = useState<readonly number[]>([])
  const isLong = rows.length > MOST_SHOWN
  const wanted = isLong ? search.trim().toLowerCase() : ''
  const matches = ({ key, value }: Row): boolean =>
    `${key} ${documentToJson(value ?? '')}`.toLowerCase().includes(wanted)
  const found = rows.flatMap((row, index) => (matches(row) ? index : [])).slice(0, MOST_SHOWN)
  const shown = [...rows.entries()].filter(([index]) => found.includes(index) || touched.includes(index))
  const change = (index: number, row: Row): void => {
    if (!touched.includes(index)) setTouched([...touched, index])
    onChange(rows.toSpliced(index, 1, row))
  }
  const remove = (index: number): void => {
    setRemovals(removals + 1)
    setTouched(touched.flatMap((other) => (other === index ? [] : other - Number(other > index))))
    onChange(atLeastOne(rows.toSpliced(index, 1)))
  }
  return (
    <div className="rows">
      {isLong && (
        <div className="row rows-search">
          <input
            type="search"
            className="input"
            aria-label={`Search ${label}`}
            placeholder="Search"
            value={search}
            onChange={({ target }) => {
              setSearch(target.value)
              setTouched([])
            }}
            onKeyDown={(event) => event.key === 'Enter' && event.preventDefault()}
          />
          <span className="field-help">{`${shown.length} of ${grouped(rows.length)} shown`}</span>
        </div>
      )}
      {shown.map(([index, row]) => {
        const name = `${label} ${index + 1}`
        return (
          <fieldset key={`${removals} ${name}`} className="rows-entry" aria-label={name}>
            {draw(row, name, (part) => change(index, { ...row, ...part }))}
            <Button
              variant="quiet"
              className="icon-only"
              icon={X}
              aria-label={`Remove ${name}`}
              onClick={() => remove(index)}
            />
          </fieldset>
        )
      })}
      <Button variant="quiet" icon={Plus} aria-label={`Add to ${label}`} onClick={() => change(rows.length, BLANK)}>
        Add
      </Button>
    </div>
  )
}
