import { type Sql, sql } from '../sql/sql.ts'

export const SIMPLE_KINDS = [
  'str',
  'int',
  'float',
  'bool',
  'date',
  'time',
  'datetime',
  'instant',
  'bytes',
  'json',
] as const
export const MAX_PRECISION = 38

export type SimpleKind = (typeof SIMPLE_KINDS)[number]
export type DecimalType = { readonly kind: 'decimal'; readonly precision: number; readonly scale: number }
export type ValueType = { readonly kind: SimpleKind } | DecimalType
export type Kind = ValueType['kind']

export const STR: ValueType = { kind: 'str' }
export const INT: ValueType = { kind: 'int' }
export const FLOAT: ValueType = { kind: 'float' }
export const BOOL: ValueType = { kind: 'bool' }
export const DATE: ValueType = { kind: 'date' }
export const TIME: ValueType = { kind: 'time' }
export const DATETIME: ValueType = { kind: 'datetime' }
export const INSTANT: ValueType = { kind: 'instant' }
export const BYTES: ValueType = { kind: 'bytes' }
export const JSON_VALUE: ValueType = { kind: 'json' }

export function decimal(precision: number, scale: number): DecimalType {
  return { kind: 'decimal', precision, scale }
}

const NAMED = new Map<string, ValueType>([
  ...SIMPLE_KINDS.map((kind): [string, ValueType] => [kind, { kind }]),
  ['string', STR],
  ['text', STR],
  ['integer', INT],
  ['double', FLOAT],
  ['number', FLOAT],
  ['boolean', BOOL],
  ['timestamp', DATETIME],
])

export const TYPE_NAMES: readonly string[] = [...SIMPLE_KINDS, 'decimal(p,s)']

export function parseType(name: string): ValueType | undefined {
  const spelled = name.trim().toLowerCase()
  const sizes = /^decimal\s*\(\s*(\d+)\s*,\s*(\d+)\s*\)$/.exec(spelled)
  if (!sizes) return NAMED.get(spelled)
  const [precision, scale] = [Number(sizes[1]), Number(sizes[2])]
  return precision >= 1 && precision <= MAX_PRECISION && scale <= precision ? decimal(precision, scale) : undefined
}

export function typeName(type: ValueType): string {
  return type.kind === 'decimal' ? `decimal(${type.precision},${type.scale})` : type.kind
}

export function sameType(a: ValueType, b: ValueType): boolean {
  return typeName(a) === typeName(b)
}

export function isNumeric({ kind }: ValueType): boolean {
  return kind === 'int' || kind === 'float' || kind === 'decimal'
}

/** A date, with or without a time of day. */
export function isDated({ kind }: ValueType): boolean {
  return kind === 'date' || kind === 'datetime' || kind === 'instant'
}

/** An int or a decimal, as the decimal that holds all its values. */
export function asDecimal(type: ValueType): DecimalType {
  return type.kind === 'decimal' ? type : decimal(19, 0)
}

/** The type in which two columns can be stacked or matched with no loss. Text is the caller's to convert. */
export function commonType(a: ValueType, b: ValueType): ValueType | undefined {
  if (sameType(a, b)) return a
  if (!isNumeric(a) || !isNumeric(b)) return undefined
  if (a.kind === 'float' || b.kind === 'float') return a.kind === 'int' || b.kind === 'int' ? FLOAT : undefined
  const [x, y] = [asDecimal(a), asDecimal(b)]
  const scale = Math.max(x.scale, y.scale)
  return decimal(Math.min(MAX_PRECISION, Math.max(x.precision - x.scale, y.precision - y.scale) + scale), scale)
}

// An instant is held as its UTC wall clock, which keeps the engine's slow time-zone code off every path.
const STORED_AS: Record<SimpleKind, Sql> = {
  str: sql`VARCHAR`,
  int: sql`BIGINT`,
  float: sql`DOUBLE`,
  bool: sql`BOOLEAN`,
  date: sql`DATE`,
  time: sql`TIME`,
  datetime: sql`TIMESTAMP`,
  instant: sql`TIMESTAMP`,
  bytes: sql`BLOB`,
  json: sql`VARCHAR`,
}

export function sqlType(type: ValueType): Sql {
  return type.kind === 'decimal' ? sql`DECIMAL(${type.precision}, ${type.scale})` : STORED_AS[type.kind]
}

export function nullOf(type: ValueType): Sql {
  return sql`CAST(NULL AS ${sqlType(type)})`
}
