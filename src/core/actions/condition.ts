import * as z from 'zod'
import { expression, field } from '../settings/fields.ts'
import { defineAction } from './action.ts'

export const condition = defineAction({
  name: 'condition',
  label: 'Condition',
  help: 'Skips the steps after it unless a test is true.',
  settings: z.object({ expr: field(expression, 'Expression', "A test over parameters and earlier steps' results.") }),
})
