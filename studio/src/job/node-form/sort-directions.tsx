import type { Document } from '../../../../src/core/settings/fields.ts'
import { type ControlProps, listOf, type Settings, textOf, type Value, withValue } from '../../forms/values.ts'

/** The direction of each column. One direction stands for all. */
function directionsIn(settings: Settings): Map<string, Document> {
  const given = listOf(settings.get('ascending'))
  const at = (index: number): Document => given[given.length === 1 ? 0 : index] ?? true
  return new Map(listOf(settings.get('by')).map((column, index) => [textOf(column), at(index)]))
}

function shortest(directions: readonly Document[]): Value {
  if (directions.every((direction) => direction === true)) return undefined
  return new Set(directions).size === 1 ? directions[0] : directions
}

/** Directions go by place, so they have to move when a column is added or removed. */
export function withDirectionsKept(before: Settings, after: Settings): Settings {
  if (before.get('by') === after.get('by')) return after
  const known = directionsIn(before)
  return withValue(
    after,
    ['ascending'],
    shortest(listOf(after.get('by')).map((column) => known.get(textOf(column)) ?? true)),
  )
}

export function SortDirections({ label, settings, onChange }: ControlProps & { settings: Settings }) {
  const directions = directionsIn(settings)
  if (directions.size === 0) return <p className="field-help">Each column gets its own direction here.</p>
  return (
    <fieldset className="rows" aria-label={label}>
      {Array.from(directions, ([column, direction]) => (
        <label key={column} className="row">
          <input
            type="checkbox"
            checked={direction !== false}
            onChange={({ target }) => onChange(shortest([...new Map(directions).set(column, target.checked).values()]))}
          />
          <span className="truncate">{column}</span>
          <span className="field-help">
            {typeof direction !== 'boolean' ? textOf(direction) : direction ? 'smallest first' : 'largest first'}
          </span>
        </label>
      ))}
    </fieldset>
  )
}
