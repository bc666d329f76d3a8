import type { Entry } from './settings-reader.ts'

/** The same entry, less some of its keys. */
export function without({ key, value }: Entry, ...names: string[]): Entry {
  if (value.kind !== 'map') return { key, value }
  return { key, value: { ...value, entries: new Map([...value.entries].filter(([name]) => !names.includes(name))) } }
}
