import { once } from '../../sql/slot.ts'
import { joined, sql } from '../../sql/sql.ts'
import { comparison } from '../comparison.ts'
import { requireCondition, unify } from '../typed.ts'
import type { FunctionGroup } from './function.ts'

export const CHOICE_FUNCTIONS: FunctionGroup = {
  if: {
    parameters: 'test, a, b',
    help: '`a` where the test is true, else `b`. Only the branch that is taken can fail.',
    compile({ args: [test, ...branches], name, range, scope }) {
      const { type, values } = unify(branches, name, range, scope)
      return [sql`CASE WHEN ${test ? requireCondition(test, name) : 0} THEN ${joined(values, sql` ELSE `)} END`, type]
    },
  },
  coalesce: {
    parameters: 'a, …',
    help: 'The first value that is not null.',
    compile({ args, name, range, scope }) {
      const { type, values } = unify(args, name, range, scope)
      return [sql`coalesce(${joined(values)})`, type]
    },
  },
  nullif: {
    parameters: 'a, b',
    help: 'Null where `a` equals `b`, else `a`.',
    compile(call) {
      const first = call.arg(0)
      const value = once(first.sql, (value) => {
        const isEqual = comparison('==', { ...first, sql: value }, call.arg(1), call.range, call.scope)
        return sql`CASE WHEN NOT ${isEqual.sql} THEN ${value} END`
      })
      return [value, first.type]
    },
  },
}
