import * as z from 'zod'
import { planExpression } from '../expression/plan-expression.ts'
import { project } from '../relation/relation.ts'
import { expression, field } from '../settings/fields.ts'
import { OPAQUE_FALSE } from '../sql/failure.ts'
import { sql } from '../sql/sql.ts'
import { defineOperation } from './operation.ts'

export const filter = defineOperation({
  name: 'filter',
  label: 'Filter',
  family: 'Choose',
  summary: 'Keeps the rows for which a test is true.',
  settings: z.object({ expr: field(expression, 'Expression', 'A test, such as `amount >= 100`.') }),
  example: {
    input: 'city,status\nOslo,paid\nRome,refunded\nLund,\n',
    steps: [`filter: {expr: "status != 'refunded'"}`],
    output: 'city,status\nOslo,paid\nLund,\n',
  },
  reach: 'row',
  keepsColumns: true,
  *plan(input, { expr }, step) {
    const { condition, check } = yield* planExpression(expr, input, step, 'filter')
    // Given a test that is always false, the engine would read nothing, and the checks upstream would see no row.
    const where = input.isGuarded ? sql`CASE WHEN ${condition} THEN true ELSE ${OPAQUE_FALSE} END` : condition
    return project(input, { where, check })
  },
})
