// A naive, in-memory statement of what the operations mean. It shares no code with the product.
// A table is { names, types, rows }, a type is 'str' or 'int', and an int is a JavaScript number.

const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$/
const byCodePoint = (a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b))

export function compareValues(a, b) {
  if (typeof a === 'number') return a - b
  const [x, y] = [NUMBER.test(a), NUMBER.test(b)]
  if (x !== y) return x ? -1 : 1
  return (x && Number(a) - Number(b)) || byCodePoint(a, b)
}

const compareCells = (a, b, sign = 1) =>
  a === null || b === null ? Number(a === null) - Number(b === null) : sign * compareValues(a, b)
const placesOf = (table, names) => names.map((name) => table.names.indexOf(name))
const pick = (row, places) => places.map((place) => row[place])
const keyOf = (row, places) => JSON.stringify(pick(row, places))
const compareRows =
  (places, signs = []) =>
  (a, b) =>
    places.reduce((order, place, index) => order || compareCells(a[place], b[place], signs[index]), 0)
const matches = (a, aPlaces, b, bPlaces) => !pick(a, aPlaces).includes(null) && keyOf(a, aPlaces) === keyOf(b, bPlaces)
const withRows = (table, rows) => ({ ...table, rows })
const mapColumn = (table, name, change) =>
  withRows(
    table,
    table.rows.map((row) => row.map((cell, place) => (table.names[place] === name ? change(cell) : cell))),
  )

function groupsOf(table, names) {
  const places = placesOf(table, names)
  const groups = new Map()
  for (const row of table.rows.toSorted(compareRows(places)))
    groups.set(keyOf(row, places), [...(groups.get(keyOf(row, places)) ?? []), row])
  return [...groups.values()]
}

const FUNCTIONS = {
  sum: (values) => values.reduce((sum, value) => sum + value, 0),
  count: (values) => values.length,
  nunique: (values) => new Set(values).size,
  min: (values) => values.toSorted(compareValues)[0] ?? null,
  max: (values) => values.toSorted(compareValues).at(-1) ?? null,
  first: (values) => values[0] ?? null,
  last: (values) => values.at(-1) ?? null,
}
const apply = (func, rows, place) => FUNCTIONS[func](rows.map((row) => row[place]).filter((value) => value !== null))
const resultType = (func, type) => (func === 'count' || func === 'nunique' ? 'int' : type)

function stackedType(table, places) {
  const isInt = places.length > 0 && places.every((place) => table.types[place] === 'int')
  return { type: isInt ? 'int' : 'str', convert: (cell) => (isInt || cell === null ? cell : String(cell)) }
}

export const MODEL = {
  select(table, { columns }) {
    const places = placesOf(table, columns)
    return { names: columns, types: pick(table.types, places), rows: table.rows.map((row) => pick(row, places)) }
  },
  rename: (table, { mapping }) => ({ ...table, names: table.names.map((name) => mapping[name] ?? name) }),
  fill_null: (table, { columns }) =>
    Object.entries(columns).reduce((filled, [name, value]) => mapColumn(filled, name, (cell) => cell ?? value), table),
  trim: (table, { columns }) => mapColumn(table, columns, (cell) => cell?.trim() ?? null),
  clean: (table, { columns }) =>
    mapColumn(table, columns, (cell) => cell?.trim().replace(/\s+/g, ' ').toLowerCase() || null),
  sort: (table, { by, ascending }) =>
    withRows(
      table,
      table.rows.toSorted(
        compareRows(
          placesOf(table, by),
          ascending.map((up) => (up ? 1 : -1)),
        ),
      ),
    ),
  deduplicate(table, { columns, keep }) {
    const keys = table.rows.map((row) => keyOf(row, placesOf(table, columns)))
    return withRows(
      table,
      table.rows.filter(
        (_, index) => index === (keep === 'first' ? keys.indexOf(keys[index]) : keys.lastIndexOf(keys[index])),
      ),
    )
  },
  aggregate(table, { by, agg }) {
    const measures = Object.values(agg).map(({ func, col }) => ({ func, place: table.names.indexOf(col) }))
    const places = placesOf(table, by)
    return {
      names: [...by, ...Object.keys(agg)],
      types: [...pick(table.types, places), ...measures.map(({ func, place }) => resultType(func, table.types[place]))],
      rows: (by.length > 0 ? groupsOf(table, by) : [table.rows]).map((rows) => [
        ...pick(rows[0], places),
        ...measures.map(({ func, place }) => apply(func, rows, place)),
      ]),
    }
  },
  pivot(table, { index, column, values, aggfunc }) {
    const [row, header, value] = placesOf(table, [index, column, values])
    const headers = groupsOf(table, [column]).map(([first]) => first[header])
    const cell = (rows) => (rows.length > 0 ? apply(aggfunc, rows, value) : null)
    return {
      names: [index, ...headers.map(String)],
      types: [table.types[row], ...headers.map(() => resultType(aggfunc, table.types[value]))],
      rows: groupsOf(table, [index]).map((rows) => [
        rows[0][row],
        ...headers.map((name) => cell(rows.filter((one) => one[header] === name))),
      ]),
    }
  },
  unpivot(table, { id_vars, value_vars, var_name, value_name }) {
    const [ids, values] = [placesOf(table, id_vars), placesOf(table, value_vars)]
    const { type, convert } = stackedType(table, values)
    return {
      names: [...id_vars, var_name, value_name],
      types: [...pick(table.types, ids), 'str', type],
      rows: values.flatMap((place) =>
        table.rows.map((row) => [...pick(row, ids), table.names[place], convert(row[place])]),
      ),
    }
  },
  transpose(table) {
    const { type, convert } = stackedType(table, [...table.names.keys()])
    return {
      names: ['column', ...table.rows.map((_, index) => `row_${index + 1}`)],
      types: ['str', ...table.rows.map(() => type)],
      rows: table.names.map((name, place) => [name, ...table.rows.map((row) => convert(row[place]))]),
    }
  },
  join(table, { left_key, right_key, how }, other) {
    const [ours, theirs] = [placesOf(table, [left_key]), placesOf(other, [right_key])]
    const nulls = ({ names }) => names.map(() => null)
    const rows = table.rows.flatMap((row) => {
      const found = other.rows.filter((match) => matches(row, ours, match, theirs))
      return (found.length === 0 && (how === 'left' || how === 'outer') ? [nulls(other)] : found).map((match) => [
        ...row,
        ...match,
      ])
    })
    const unmatched =
      how === 'right' || how === 'outer'
        ? other.rows.filter((row) => !table.rows.some((match) => matches(row, theirs, match, ours)))
        : []
    const names = [...table.names]
    for (let name of other.names) {
      while (names.includes(name)) name += '_r'
      names.push(name)
    }
    return {
      names,
      types: [...table.types, ...other.types],
      rows: [...rows, ...unmatched.map((row) => [...nulls(table), ...row])],
    }
  },
  merge(table, { key, delete_unmatched }, other) {
    const [ours, theirs] = [placesOf(table, [key]), placesOf(other, [key])]
    const updated = (row, update) =>
      table.names.map((name, place) =>
        other.names.includes(name) ? update[other.names.indexOf(name)] : (row?.[place] ?? null),
      )
    const updates = other.rows.filter(
      (row, index) => !other.rows.slice(index + 1).some((later) => matches(row, theirs, later, theirs)),
    )
    const rows = table.rows.flatMap((row) => {
      const update = updates.find((one) => matches(row, ours, one, theirs))
      return update ? [updated(row, update)] : delete_unmatched ? [] : [row]
    })
    const added = updates.filter((update) => !table.rows.some((row) => matches(row, ours, update, theirs)))
    return withRows(table, [...rows, ...added.map((update) => updated(undefined, update))])
  },
  union(table, { distinct }, other) {
    const added = other.names.filter((name) => !table.names.includes(name))
    const names = [...table.names, ...added]
    const rows = [table, other].flatMap((side) =>
      side.rows.map((row) => names.map((name) => row[side.names.indexOf(name)] ?? null)),
    )
    const all = { names, types: [...table.types, ...pick(other.types, placesOf(other, added))], rows }
    return distinct ? MODEL.deduplicate(all, { columns: names, keep: 'first' }) : all
  },
}
