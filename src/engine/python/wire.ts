// How values travel between the engine and Python. `runner/hydra_values.py` is the other end.
import { type Column, textIn, valueIn } from '../../core/relation/relation.ts'
import { joined, type Sql, sql } from '../../core/sql/sql.ts'
import {
  DATETIME,
  decimal,
  FLOAT,
  isNumeric,
  JSON_VALUE,
  type Kind,
  MAX_PRECISION,
  type SimpleKind,
  STR,
  sqlType,
  type ValueType,
} from '../../core/values/types.ts'

/** A row for Python: JSON values, each followed by a comma, so that many lines can be parsed as one array. */
export function lineForPython(columns: readonly Column[]): Sql {
  const cells = columns.map((column) => {
    const isBare = ['int', 'float', 'bool'].includes(column.type.kind)
    return sql`coalesce(CAST(to_json(${isBare ? valueIn(column) : textIn(column)}) AS VARCHAR), 'null'), ','`
  })
  return cells.length > 0 ? sql`concat(${joined(cells)})` : sql`'null,'`
}

/** Stands between the cells of a row from Python. A cell is empty for null, a JSON string, or else bare text. */
export const SEPARATOR = '\x01'

/** What the runner saw in a column that it wrote. */
export interface WrittenColumn {
  readonly name: string
  /** The kinds of its values, nulls aside. */
  readonly kinds: readonly Kind[]
  /** The most decimals in a `Decimal`, and the most digits before them. */
  readonly scale: number
  readonly wholeDigits: number
  /** What pandas took it for, which is all there is to go by when it has no values. */
  readonly dtypeKind: SimpleKind | null
}

export interface Arrival {
  /** The type in which the engine reads the cells. Values of several kinds are read as text. */
  readonly type: ValueType
  /** The type that the column is then cast to. */
  readonly target: ValueType
  value(cell: Sql): Sql
}

/** `before` is the type of the input of the same name. */
export function arrivalOf(
  column: WrittenColumn,
  declared: ValueType | undefined,
  before: ValueType | undefined,
): Arrival {
  const { kinds } = column
  const target = declared ?? inferredType(column, before)
  const [only] = kinds
  const type = !only ? target : kinds.length === 1 && only !== 'decimal' ? { kind: only } : STR
  const value = (cell: Sql): Sql => {
    if (type.kind === 'bytes') return sql`from_base64(${cell} ->> '$')`
    if (type.kind !== 'str' && type.kind !== 'json') return sql`CAST(${cell} AS ${sqlType(type)})`
    // Among numbers, True and False are 1 and 0.
    const bare =
      isNumeric(target) && kinds.includes('bool')
        ? sql`CASE ${cell} WHEN 'true' THEN '1' WHEN 'false' THEN '0' ELSE ${cell} END`
        : cell
    return sql`CASE WHEN NOT starts_with(${cell}, '"') THEN ${bare} WHEN contains(${cell}, '\\') THEN ${cell} ->> '$' ELSE ${cell}[2:-2] END`
  }
  return { type, target, value }
}

function inferredType(
  { kinds, scale, wholeDigits, dtypeKind }: WrittenColumn,
  before: ValueType | undefined,
): ValueType {
  const [only] = kinds
  if (!only) return dtypeKind ? { kind: dtypeKind } : (before ?? STR)
  const isOnly = (...allowed: Kind[]): boolean => kinds.every((kind) => allowed.includes(kind))
  if (isOnly('json', 'int', 'float', 'decimal', 'bool') && (kinds.includes('json') || before?.kind === 'json'))
    return JSON_VALUE
  if (kinds.length === 1 && only !== 'decimal') return { kind: only }
  if (isOnly('int', 'decimal')) {
    const fits = before?.kind === 'decimal' && scale <= before.scale && wholeDigits <= before.precision - before.scale
    return fits ? before : decimal(MAX_PRECISION, Math.min(scale, MAX_PRECISION))
  }
  if (isOnly('int', 'float')) return FLOAT
  return isOnly('date', 'datetime') ? DATETIME : STR
}
