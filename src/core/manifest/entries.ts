import type * as z from 'zod'
import { HydraError } from '../diagnostics/diagnostic.ts'
import type { Bindings } from '../placeholders/placeholder.ts'
import { type Entry, SettingsReader } from './settings-reader.ts'
import type { Node } from './tree.ts'

export function childOf(node: Node | undefined, name: string): Entry | undefined {
  return node?.kind === 'map' ? node.entries.get(name) : undefined
}

/** An entry's settings, with their placeholders filled in. Throws a `HydraError`. */
export function bindSettings<Settings>(entry: Entry, schema: z.ZodType<Settings>, bindings: Bindings): Settings {
  const binder = new SettingsReader({ bindings })
  const settings = binder.read(entry, schema)
  if (settings === undefined || binder.diagnostics.length > 0) throw new HydraError(binder.diagnostics)
  return settings
}

/** The same entry, less some of its keys. */
export function without({ key, value }: Entry, ...names: string[]): Entry {
  if (value.kind !== 'map') return { key, value }
  return { key, value: { ...value, entries: new Map([...value.entries].filter(([name]) => !names.includes(name))) } }
}
