import * as z from 'zod'
import { trimmed } from '../values/text.ts'
import { defineOperation } from './operation.ts'
import { changeTexts, textColumns } from './text-columns.ts'

export const trim = defineOperation({
  name: 'trim',
  label: 'Trim',
  family: 'Change',
  summary: 'Removes white space from both ends of text.',
  details: 'Tabs, line breaks and no-break spaces count as white space.',
  settings: z.object({ columns: textColumns }),
  example: { input: 'name,code\n"  Ada ",A 1\n', steps: ['trim: {columns: [name]}'], output: 'name,code\nAda,A 1\n' },
  reach: 'row',
  keepsColumns: true,
  plan: (input, { columns }, step) => changeTexts(input, columns, step, trimmed),
})
