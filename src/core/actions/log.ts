import * as z from 'zod'
import { field, text } from '../settings/fields.ts'
import { defineAction } from './action.ts'

export const log = defineAction({
  name: 'log',
  label: 'Log',
  help: 'Writes a message to the log.',
  settings: z.object({ message: field(text, 'Message', 'What to write.') }),
})
