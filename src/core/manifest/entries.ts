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

function filtered({ key, value }: Entry, isKept: (name: string) => boolean): Entry {
  if (value.kind !== 'map') return { key, value }
  return { key, value: { ...value, entries: new Map([...value.entries].filter(([name]) => isKept(name))) } }
}

/** The same entry, less one of its keys. */
export const without = (entry: Entry, name: string): Entry => filtered(entry, (other) => other !== name)

/** The same entry, with no keys but these. */
export const only = (entry: Entry, names: readonly string[]): Entry => filtered(entry, (name) => names.includes(name))
