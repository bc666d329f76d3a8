import * as z from 'zod'
import { HydraError, placed } from '../diagnostics/diagnostic.ts'
import { parameterValue } from '../placeholders/parameter-value.ts'
import { parseTemplate, placeholdersIn } from '../placeholders/placeholder.ts'
import { described, field, text, typeNamed, typeSetting } from '../settings/fields.ts'
import type { ValueType } from '../values/types.ts'
import { without } from './entries.ts'
import { readRoot } from './read-job.ts'
import { type Entry, SettingsReader } from './settings-reader.ts'
import { isNull, parseManifest, type Scalar, spanOf } from './tree.ts'

export interface ManifestText {
  /** How messages name it. */
  readonly file: string
  readonly text: string
}

export const parameterSettings = described(
  z.object({
    type: field(typeSetting.default('str'), 'Type', 'The type that every value must have.'),
    default: field(text.optional(), 'Default', 'The value when neither the run nor its environment gives one.'),
    required: field(z.boolean().default(false), 'Required', 'Whether a run must be given a value.'),
    description: field(text.optional(), 'Description', 'What the parameter is for.'),
  }),
  { shorthand: 'type' },
)

export interface Parameter {
  readonly key: Scalar
  readonly type: ValueType
  /** As written: it may hold placeholders. */
  readonly default: Scalar | undefined
  readonly isRequired: boolean
  readonly description: string | undefined
}

/** Reads each entry of a manifest's one section. Throws a `HydraError` with every problem. */
export function readSection<Item>(
  { file, text }: ManifestText,
  section: string,
  read: (entry: Entry, reader: SettingsReader) => Item | undefined,
): Map<string, Item> {
  const reader = new SettingsReader()
  const root = readRoot(parseManifest(file, text), [section], reader).get(section)
  const items = new Map<string, Item>()
  for (const [name, entry] of root ? reader.entries(root) : []) {
    const item = read(entry, reader)
    if (item !== undefined) items.set(name, item)
  }
  if (reader.diagnostics.length > 0) throw new HydraError(reader.diagnostics)
  return items
}

function readValue(entry: Entry | undefined, reader: SettingsReader): Scalar | undefined {
  if (!entry || isNull(entry.value)) return undefined
  const before = reader.diagnostics.length
  reader.read(entry, text)
  return entry.value.kind === 'scalar' && reader.diagnostics.length === before ? entry.value : undefined
}

/** The declarations in a `parameters.yaml`. */
export function readParameters(manifest: ManifestText): Map<string, Parameter> {
  return readSection(manifest, 'parameters', (entry, reader) => {
    const settings = reader.read(without(entry, 'default'), parameterSettings)
    const given = readValue(entry.value.kind === 'map' ? entry.value.entries.get('default') : undefined, reader)
    if (!settings) return undefined
    const type = typeNamed(settings.type)
    try {
      if (given && placeholdersIn(parseTemplate(given.text)).length === 0)
        parameterValue(entry.key.text, given.text, type)
    } catch (error) {
      reader.diagnostics.push(...placed(error, { span: spanOf(given ?? entry.key) }).diagnostics)
    }
    return { key: entry.key, type, default: given, isRequired: settings.required, description: settings.description }
  })
}

/** The values in an `environments/NAME.yaml`, as written. */
export function readEnvironment(manifest: ManifestText): Map<string, Scalar> {
  return readSection(manifest, 'parameters', readValue)
}
