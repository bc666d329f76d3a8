import { field, filledText } from '../settings/fields.ts'
import { databaseEndpoint } from './database.ts'
import { defineEndpoint } from './endpoint.ts'

export const postgresql = defineEndpoint({
  type: 'postgresql',
  aliases: ['postgres'],
  label: 'PostgreSQL',
  ...databaseEndpoint('postgresql', 5432, {
    schema: field(filledText.optional(), 'Schema', "Where tables are looked for. By default, the user's search path."),
  }),
})
