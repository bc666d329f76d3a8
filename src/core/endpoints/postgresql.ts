import { databaseEndpoint } from './database.ts'
import { defineEndpoint } from './endpoint.ts'

export const postgresql = defineEndpoint({
  type: 'postgresql',
  aliases: ['postgres'],
  label: 'PostgreSQL',
  ...databaseEndpoint('postgresql', 5432, "Where tables are looked for. By default, the user's search path."),
})
