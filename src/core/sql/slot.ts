import { type Sql, sql } from './sql.ts'

/** A column of an intermediate result. The engine's names ignore case, so it never sees the user's own. */
export interface Slot {
  readonly kind: 'slot'
}

export function newSlot(): Slot {
  return { kind: 'slot' }
}

/** The slot that a value names, if it is nothing more than that name. */
export function bareSlot(value: Sql | undefined): Slot | undefined {
  let named: Slot | undefined
  const rest = value?.render((reference) => {
    named = reference as Slot
    return ''
  })
  return rest === '' ? named : undefined
}

const LARGEST_REPEATED = 160

/**
 * Lets `body` use `value` many times. Repeating small SQL is fastest; large SQL is bound to a lambda's parameter
 * instead, or nested uses would grow exponentially.
 */
export function once(value: Sql, body: (value: Sql) => Sql): Sql {
  return value.size <= LARGEST_REPEATED ? body(value) : bound(value, body)
}

/** Evaluates `value` a single time, however small its SQL. */
export function bound(value: Sql, body: (value: Sql) => Sql): Sql {
  const parameter = newSlot()
  return sql`list_transform([${value}], lambda ${parameter}: ${body(sql`${parameter}`)})[1]`
}
