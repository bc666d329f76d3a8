import { once } from '../../sql/slot.ts'
import { joined, literal, type Sql, sql } from '../../sql/sql.ts'
import { textOrderKey } from '../../values/order.ts'
import { FLOAT, sqlType, type ValueType } from '../../values/types.ts'
import { floatOf, requireNumber } from '../arithmetic.ts'
import { ExpressionError } from '../tree.ts'
import { unify } from '../typed.ts'
import type { Call, FunctionDefinition, FunctionGroup } from './function.ts'

const MOST_DIGITS = 22

function keepingType(
  call: Call,
  onFloat: (value: Sql) => Sql,
  onExact: (value: Sql, type: ValueType) => Sql,
): [Sql, ValueType] {
  const { sql: value, type } = requireNumber(call.arg(0), call.name)
  // Adding zero turns -0.0 into 0.0.
  if (type.kind === 'float') return [sql`(${onFloat(value)} + 0)`, type]
  call.scope.mayFail()
  return [sql`CAST(${onExact(value, type)} AS ${sqlType(type)})`, type]
}

/** Rounds the number that the float spells: 1.005 is a half, although the float nearest to it is a little less. */
function roundFloat(value: Sql, digits: number): Sql {
  const unit = sql`CAST(${literal(`1e${Math.abs(digits)}`)} AS DOUBLE)`
  const [up, down] = digits >= 0 ? [sql`*`, sql`/`] : [sql`/`, sql`*`]
  return once(value, (value) => {
    const below = sql`floor(abs(${value}) ${up} ${unit})`
    const steps = sql`(${below} + CAST(abs(${value}) >= (${below} + 0.5) ${down} ${unit} AS INTEGER))`
    return sql`CASE WHEN ${below} < 4e15 THEN sign(${value}) * ${steps} ${down} ${unit} ELSE ${value} END`
  })
}

function toWhole(name: Sql, help: string): FunctionDefinition {
  const apply = (value: Sql): Sql => sql`${name}(${value})`
  return {
    parameters: 'x',
    help,
    compile: (call) => keepingType(call, apply, (value, type) => (type.kind === 'int' ? value : apply(value))),
  }
}

function extreme(name: Sql, help: string): FunctionDefinition {
  return {
    parameters: 'a, …',
    help,
    compile(call) {
      const { type, values } = unify(call.args, call.name, call.range, call.scope)
      if (type.kind !== 'str') return [sql`${name}(${joined(values)})`, type]
      return [sql`CAST((${name}(${joined(values.map((value) => once(value, textOrderKey)))})).text AS VARCHAR)`, type]
    },
  }
}

export const NUMBER_FUNCTIONS: FunctionGroup = {
  round: {
    parameters: 'x[, digits]',
    help: 'Halves go away from zero. Keeps the type of `x`.',
    compile(call) {
      const digits = call.has(1) ? Number(call.written(1, 'int', '2')) : 0
      if (Math.abs(digits) > MOST_DIGITS)
        throw new ExpressionError(`round() takes at most ${MOST_DIGITS} digits`, call.arg(1).range)
      return keepingType(
        call,
        (value) => roundFloat(value, digits),
        (value, type) =>
          sql`round(${type.kind === 'int' && digits < 0 ? sql`CAST(${value} AS HUGEINT)` : value}, ${digits})`,
      )
    },
  },
  abs: {
    parameters: 'x',
    help: 'Without its sign.',
    compile: (call) =>
      keepingType(
        call,
        (value) => sql`abs(${value})`,
        (value) => sql`abs(${value})`,
      ),
  },
  floor: toWhole(sql`floor`, 'The nearest whole number at or below `x`, in the type of `x`.'),
  ceil: toWhole(sql`ceil`, 'The nearest whole number at or above `x`, in the type of `x`.'),
  sqrt: {
    parameters: 'x',
    help: 'The square root, as a float; null for a negative number.',
    compile: (call) => [
      once(
        floatOf(requireNumber(call.arg(0), call.name)),
        (value) => sql`CASE WHEN ${value} >= 0 THEN sqrt(${value}) END`,
      ),
      FLOAT,
    ],
  },
  least: extreme(sql`least`, 'The smallest value, leaving out nulls.'),
  greatest: extreme(sql`greatest`, 'The largest value, leaving out nulls.'),
}
