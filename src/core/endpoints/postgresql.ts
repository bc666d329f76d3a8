import * as z from 'zod'
import { field, filledText } from '../settings/fields.ts'
import { databaseEndpoint } from './database.ts'
import { defineEndpoint } from './endpoint.ts'

export const postgresql = defineEndpoint({
  type: 'postgresql',
  aliases: ['postgres'],
  label: 'PostgreSQL',
  ...databaseEndpoint(
    'postgresql',
    5432,
    {
      schema: field(
        filledText.optional(),
        'Schema',
        "Where tables are looked for. By default, the user's search path.",
      ),
    },
    {
      connections: field(
        z.int().min(1, 'must be from 1 to 16').max(16, 'must be from 1 to 16').optional(),
        'Connections',
        'How many fill a large new table side by side. By default, one for each core, up to 4. With 1, the rows are stored in their order.',
      ),
    },
  ),
})
