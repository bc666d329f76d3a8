import { isCollection } from 'yaml'
import type { Document } from '../../settings/fields.ts'
import { applyEdit, replacement } from './apply.ts'
import { insertEntries, insertItems, readValue, removeItems, removeValue, renameKey } from './entries.ts'
import { fragmentAt } from './fragments.ts'
import { entriesOf, isSame, meaningOf, type Path, valueIn, type Writable, withValue } from './values.ts'
import { indexIn, YamlText } from './yaml-text.ts'

/**
 * Makes the value at `path` this one, and creates the maps above it that are missing. Of a list or a map that is
 * there, only the parts that differ are touched.
 */
export function setValue(text: string, path: Path, value: Writable): string {
  const yaml = YamlText.of(text)
  const old = valueIn(yaml.value, path)
  const [parent, key] = [path.slice(0, -1), path.at(-1)]
  if (old === undefined && key !== undefined) {
    const holder = valueIn(yaml.value, parent)
    if (typeof key === 'number')
      return Array.isArray(holder) ? insertItems(text, parent, holder.length, [value]) : setValue(text, parent, [value])
    const entry = new Map([[key, value]])
    return holder instanceof Map
      ? insertEntries(text, parent, [...holder.keys()].at(-1), entry)
      : setValue(text, parent, entry)
  }
  if (old instanceof Map && value instanceof Map) return setEntries(text, path, old, value)
  if (Array.isArray(old) && Array.isArray(value)) return setItems(text, path, old, value)
  const meaning = meaningOf(value)
  if (isSame(old, meaning)) return text
  const trail = yaml.trail(path)
  const [depth, holder] = [trail.length - 1, trail.at(-1)?.node]
  const inherited = path[depth]
  if (typeof inherited === 'string' && isCollection(holder)) {
    // A key that comes from a merge is overridden, and the merge stays.
    const whole = valueIn(withValue(yaml.value, path, meaning), path.slice(0, depth + 1)) ?? null
    return insertEntries(text, path.slice(0, depth), inherited, new Map([[inherited, whole]]))
  }
  const going = trail
    .slice(path.length)
    .flatMap(({ node, end }) => (isCollection(node) ? { start: node.range?.[0] ?? end, end } : []))
  return applyEdit(yaml, path, meaning, (slot) => [replacement(yaml, slot, value)], { going, coming: value })
}

function setItems(original: string, path: Path, old: readonly Document[], items: readonly Writable[]): string {
  const shorter = Math.min(old.length, items.length)
  let [start, tail] = [0, 0]
  while (start < shorter && isSame(old[start], meaningOf(items[start] ?? null))) start++
  while (start + tail < shorter && isSame(old.at(-1 - tail), meaningOf(items.at(-1 - tail) ?? null))) tail++
  const paired = shorter - tail
  let text = insertItems(original, path, paired, items.slice(paired, items.length - tail))
  text = removeItems(text, path, paired, old.length - shorter)
  for (const [index, item] of items.entries()) text = setValue(text, [...path, index], item)
  return text
}

function setEntries(
  original: string,
  path: Path,
  old: ReadonlyMap<string, Document>,
  entries: ReadonlyMap<string, Writable>,
): string {
  let text = original
  const wanted = [...entries.keys()]
  const keys = (): string[] => [...entriesOf(readValue(text, path)).keys()]
  for (const [index, key] of [...old.keys()].entries()) {
    const name = wanted[index]
    if (!entries.has(key) && name !== undefined && !old.has(name)) text = renameKey(text, [...path, key], name)
  }
  // New keys come before old ones go, so that the map is never empty, and keeps its style.
  const present = new Set(keys())
  for (let start = 0; start < wanted.length; start++) {
    const run = new Map<string, Writable>()
    const after = wanted[start - 1]
    for (let key = wanted[start]; key !== undefined && !present.has(key); key = wanted[++start])
      run.set(key, entries.get(key) ?? null)
    text = insertEntries(text, path, after, run)
  }
  for (const key of keys()) if (!entries.has(key)) text = removeValue(text, [...path, key])
  for (const [key, value] of entries) if (present.has(key)) text = setValue(text, [...path, key], value)
  const node = YamlText.of(text).trail(path)[path.length]?.node
  if (isCollection(node) && indexIn(node, '<<') >= 0) return text
  for (let order = keys(), index = 0; index < wanted.length; index++) {
    const key = wanted[index] as string
    if (order[index] === key) continue
    const moved = new Map([[key, fragmentAt(text, [...path, key])]])
    text = insertEntries(removeValue(text, [...path, key]), path, wanted[index - 1], moved)
    order = keys()
  }
  return text
}
