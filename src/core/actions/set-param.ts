import * as z from 'zod'
import { field, filledText, text, typeSetting } from '../settings/fields.ts'
import { defineAction } from './action.ts'

export const setParam = defineAction({
  name: 'set_param',
  label: 'Set parameter',
  help: 'Gives a parameter a value, for the steps downstream.',
  settings: z.object({
    name: field(filledText, 'Name', 'The parameter. It need not be declared.'),
    value: field(text, 'Value', 'Its value.'),
    type: field(typeSetting.optional(), 'Type', 'By default, the declared type, or else `str`.'),
  }),
})
