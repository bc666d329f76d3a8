import * as z from 'zod'
import { field, filledText } from '../settings/fields.ts'
import { parseJsonPath } from '../values/json.ts'
import { declaredColumns, defineEndpoint } from './endpoint.ts'
import { basePath, encoding, fileExtractSettings, fileLoadSettings } from './files.ts'

export const jsonPath = field(
  filledText.refine((path) => parseJsonPath(path) !== undefined, 'must be a path such as data.items').optional(),
  'Path to the rows',
  'Where the rows are, such as `data.items`. `$` reads the whole object as one row.',
)

const source = z.object({
  connection: z.object({ base_path: basePath, encoding }).prefault({}),
  extract: z.object({ ...fileExtractSettings, json_path: jsonPath, columns: declaredColumns }),
})

const destination = z.object({ connection: z.object({ base_path: basePath }).prefault({}), load: fileLoadSettings })

export type JsonSource = z.infer<typeof source>
export type JsonDestination = z.infer<typeof destination>

export const json = defineEndpoint({
  type: 'json',
  label: 'JSON',
  place: 'local file',
  abilities: { hasHeader: false, typing: 'loose', rewritesFor: [], replaceKeepsColumns: false },
  source,
  destination,
})
