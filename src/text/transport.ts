import { type Sql, sql } from '../core/sql/sql.ts'
import { MOST_PLAIN_DIGITS } from '../core/values/plain.ts'
import { type Kind, MAX_PRECISION, sqlType, type ValueType } from '../core/values/types.ts'
import type { VectorType } from '../engine/vectors.ts'
import * as codes from './kernel/codes.ts'

/** How the engine hands the kernel a value to print. */
type Transport = readonly [form: number, vector: VectorType, sqlType: Sql]

const AS_INT: Transport = [codes.INT, 'int', sql`BIGINT`]
const AS_TIMESTAMP: Transport = [codes.DATETIME, 'timestamp', sql`TIMESTAMP`]
const IN_LINES: Partial<Record<Kind, Transport>> = {
  int: AS_INT,
  float: [codes.FLOAT, 'float', sql`DOUBLE`],
  date: [codes.DATE, 'date', sql`DATE`],
}
const IN_PAGES: Partial<Record<Kind, Transport>> = {
  ...IN_LINES,
  bool: AS_INT,
  datetime: AS_TIMESTAMP,
  instant: AS_TIMESTAMP,
}

/** Undefined for a type that has to come as text. */
export function transportOf(type: ValueType, isParquet: boolean): Transport | undefined {
  if (!isParquet || type.kind !== 'decimal') return (isParquet ? IN_PAGES : IN_LINES)[type.kind]
  const [isWide, { scale }] = [type.precision > MOST_PLAIN_DIGITS, type]
  const vector = { precision: isWide ? MAX_PRECISION : MOST_PLAIN_DIGITS, scale }
  return [isWide ? codes.WIDE_DECIMAL : codes.DECIMAL, vector, sqlType({ ...type, ...vector })]
}

export const hasPageForm = (type: ValueType): boolean => type.kind === 'str' || transportOf(type, true) !== undefined
