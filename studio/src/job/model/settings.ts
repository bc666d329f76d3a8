import { plainValue } from '../../../../src/core/manifest/edit/index.ts'
import type { Document } from '../../../../src/core/settings/fields.ts'
import { fieldIn } from '../../forms/respelled.ts'
import { schemaOf } from './content.ts'
import type { NodeKind, Settings } from './types.ts'

/** What a node starts with: a server's usual port, and for a file `replace`, so that a second run does not double it. */
export function defaultSettings(kind: NodeKind, type: string): Settings {
  const schema = schemaOf(kind, type)
  const settings = new Map<string, Document>()
  const port = fieldIn(fieldIn(schema, 'connection')?.schema, 'port')?.defaultValue
  if (port !== undefined) settings.set('connection', new Map([['port', plainValue(String(port))]]))
  if (fieldIn(fieldIn(schema, 'load')?.schema, 'table')?.widget === 'path')
    settings.set('load', new Map([['mode', 'replace']]))
  return settings
}
