import { Plus, X } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { Document, FieldShape } from '../../../src/core/settings/fields.ts'
import { Button } from '../ui/button.tsx'
import { Combobox } from './combobox.tsx'
import { Control } from './control.tsx'
import { scalarOf, useSuggestions } from './scalars.tsx'
import { type ControlProps, isMap, listOf, orNothing, textOf, useWorkingCopy, type Value } from './values.ts'

const listValue = (items: readonly Document[]): Value => (items.length > 0 ? items : undefined)

/** A list of short texts, such as columns, in the order that they were added. */
export function TagsControl({ id, label, value, onChange, item }: ControlProps & { item: FieldShape }) {
  const [typed, setTyped] = useState('')
  const items = listOf(value)
  const names = items.map(textOf)
  const suggestions = useSuggestions(item).filter(({ name }) => !names.includes(name))
  const add = (text: string): void => {
    setTyped('')
    if (!names.includes(text)) onChange([...items, scalarOf(text, item) ?? text])
  }
  const remove = (index: number): void => onChange(listValue(items.toSpliced(index, 1)))
  return (
    <Combobox
      {...{ id, label, suggestions }}
      text={typed}
      placeholder={item.widget === 'column' ? 'Add a column' : 'Add a value'}
      onType={setTyped}
      onAdd={add}
      onBackspaceAtStart={() => remove(-1)}
    >
      {names.map((name, index) => (
        <span key={name} className="tag">
          <span className="truncate">{name}</span>
          <button type="button" tabIndex={-1} aria-label={`Remove ${name}`} onClick={() => remove(index)}>
            <X />
          </button>
        </span>
      ))}
    </Combobox>
  )
}

interface Row {
  readonly key: string
  readonly value: Value
}

const BLANK: Row = { key: '', value: undefined }
const atLeastOne = (rows: readonly Row[]): readonly Row[] => (rows.length > 0 ? rows : [BLANK])

interface RowsProps {
  label: string
  rows: readonly Row[]
  onChange: (rows: readonly Row[]) => void
  draw: (row: Row, name: string, change: (part: Partial<Row>) => void) => ReactNode
}

function Rows({ label, rows, onChange, draw }: RowsProps) {
  // Controls hold state of their own, which must not pass to the row that takes a removed one's place.
  const [removals, setRemovals] = useState(0)
  const remove = (index: number): void => {
    setRemovals(removals + 1)
    onChange(atLeastOne(rows.toSpliced(index, 1)))
  }
  return (
    <div className="rows">
      {rows.map((row, index) => {
        const name = `${label} ${index + 1}`
        return (
          <fieldset key={`${removals} ${name}`} className="rows-entry" aria-label={name}>
            {draw(row, name, (part) => onChange(rows.with(index, { ...row, ...part })))}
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
      <Button variant="quiet" icon={Plus} aria-label={`Add to ${label}`} onClick={() => onChange([...rows, BLANK])}>
        Add
      </Button>
    </div>
  )
}

export function ListControl({ item, ...props }: ControlProps & { item: FieldShape }) {
  const [rows, setRows] = useWorkingCopy(
    props,
    (list) => atLeastOne(listOf(list).map((value) => ({ key: '', value }))),
    (all) => listValue(all.flatMap(({ value }) => (value === undefined ? [] : [value]))),
  )
  return (
    <Rows
      label={props.label}
      rows={rows}
      onChange={setRows}
      draw={(row, name, change) => (
        <Control label={name} shape={item} value={row.value} onChange={(value) => change({ value })} />
      )}
    />
  )
}

export function MapControl({ keyShape, item, ...props }: ControlProps & { keyShape: FieldShape; item: FieldShape }) {
  const [rows, setRows] = useWorkingCopy(
    props,
    (map) => atLeastOne(isMap(map) ? Array.from(map, ([key, value]) => ({ key, value })) : []),
    // A key with no value yet is kept, so that the checks ask for one.
    (all) => orNothing(new Map(all.filter(({ key }) => key !== '').map(({ key, value }) => [key, value ?? null]))),
  )
  const repeated = rows.find(({ key }, index) => key !== '' && rows.findIndex((row) => row.key === key) < index)
  const keyName = keyShape.widget === 'column' ? 'Column' : 'Name'
  const draw: RowsProps['draw'] = (row, name, change) => (
    <>
      <Control
        label={`${name} ${keyName.toLowerCase()}`}
        placeholder={keyName}
        shape={keyShape}
        value={row.key || undefined}
        onChange={(key) => change({ key: textOf(key) })}
      />
      <Control
        label={`${name} value`}
        placeholder={item.widget === 'type' ? 'Type' : 'Value'}
        shape={item}
        value={row.value ?? undefined}
        onChange={(value) => change({ value })}
      />
    </>
  )
  return (
    <>
      <Rows label={props.label} rows={rows} onChange={setRows} draw={draw} />
      {repeated && <p className="field-error">“{repeated.key}” is given twice. Only the last is kept.</p>}
    </>
  )
}
