import { DATE, DATETIME, FLOAT, INT, MAX_PRECISION, parseType, STR, type ValueType } from '../../values/types.ts'
import { ExpressionError } from '../tree.ts'
import { converted } from '../typed.ts'
import type { Call, FunctionDefinition, FunctionGroup } from './function.ts'

function converter(parameters: string, help: string, target: (call: Call) => ValueType): FunctionDefinition {
  return {
    parameters,
    help,
    compile(call) {
      const type = target(call)
      return [converted(call.arg(0), type, call.range, call.scope).sql, type]
    },
  }
}

function decimalType(call: Call): ValueType {
  const type = parseType(`decimal(${call.written(1, 'int', '10')},${call.written(2, 'int', '2')})`)
  if (type) return type
  throw new ExpressionError(
    `a decimal has from 1 to ${MAX_PRECISION} digits, and no more decimals than digits`,
    call.range,
  )
}

export const CONVERSION_FUNCTIONS: FunctionGroup = {
  int: converter('x', 'As an int. A fraction is an error: use `round` first.', () => INT),
  float: converter('x', 'As a float.', () => FLOAT),
  decimal: converter('x, p, s', 'As a `decimal(p,s)`, which it must fit exactly.', decimalType),
  str: converter('x', 'As text.', () => STR),
  date: converter('x', 'As a date. A datetime loses its time of day.', () => DATE),
  datetime: converter('x', 'As a datetime.', () => DATETIME),
}
