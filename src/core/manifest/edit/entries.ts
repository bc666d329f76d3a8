import { isCollection, isScalar } from 'yaml'
import type { Document } from '../../settings/fields.ts'
import { applyEdit, replacement } from './apply.ts'
import { insertInBlock, removeFromBlock, replaceInBlock } from './block.ts'
import { insertInFlow, removeFromFlow } from './flow.ts'
import { fragmentAt, rangeOf } from './fragments.ts'
import { newEntries, printText } from './print.ts'
import { entriesOf, itemsOf, meaningOf, type Path, valueIn, type Writable } from './values.ts'
import { type Change, indexIn, type YamlSlot, YamlText } from './yaml-text.ts'

/** The value at a path as it is spelled, or undefined if there is none. */
export function readValue(text: string, path: Path = []): Document | undefined {
  return valueIn(YamlText.of(text).value, path)
}

/** `added` is a list or a map, like the value in the slot. */
function insertions(yaml: YamlText, slot: YamlSlot, index: number, added: Writable): Change[][] {
  const { node, parent } = slot
  return [added, meaningOf(added)].flatMap((value) => {
    // An empty `[]` is how block style writes a list with nothing in it yet.
    if (!node || (isCollection(node) && node.items.length === 0 && !parent?.flow))
      return [replacement(yaml, slot, value)]
    if (!isCollection(node)) return []
    return [(node.flow ? insertInFlow : insertInBlock)(yaml, node, index, newEntries(value), yaml.style)]
  })
}

/** Takes `count` entries, from the one at `key` on, out of the list or the map at `path`. */
function remove(yaml: YamlText, path: Path, key: string | number, count: number, meaning: Document): string {
  const owner = yaml.trail(path)[path.length]
  const node = owner?.node
  const index = isCollection(node) ? indexIn(node, key) : -1
  if (!owner || !isCollection(node) || index < 0) return applyEdit(yaml, path, meaning, () => [])
  const changes = node.flow ? removeFromFlow(yaml, node, index, count) : removeFromBlock(yaml, owner, index, count)
  const going = yaml
    .slots(node)
    .slice(index, index + count)
    .map((slot) => rangeOf(yaml, slot))
  return applyEdit(yaml, path, meaning, () => [changes], { going })
}

/** Inserts items into the list at `path`, which must be there, if only as null. */
export function insertItems(text: string, path: Path, index: number, items: readonly Writable[]): string {
  if (items.length === 0) return text
  const yaml = YamlText.of(text)
  const meaning = itemsOf(valueIn(yaml.value, path)).toSpliced(index, 0, ...items.map(meaningOf))
  return applyEdit(yaml, path, meaning, (slot) => insertions(yaml, slot, index, items), { coming: items })
}

export function removeItems(text: string, path: Path, index: number, count: number): string {
  const yaml = YamlText.of(text)
  const items = itemsOf(valueIn(yaml.value, path))
  if (count === 0 || index >= items.length) return text
  return remove(yaml, path, index, count, items.toSpliced(index, count))
}

/** Adds entries to the map at `path`: after the key `after`, or else first. */
export function insertEntries(
  text: string,
  path: Path,
  after: string | undefined,
  entries: ReadonlyMap<string, Writable>,
): string {
  if (entries.size === 0) return text
  const yaml = YamlText.of(text)
  const old = [...entriesOf(valueIn(yaml.value, path))]
  const place = old.findIndex(([key]) => key === after) + 1
  const meaning = new Map([...old.slice(0, place), ...entriesOf(meaningOf(entries)), ...old.slice(place)])
  for (const [key, value] of entries) meaning.set(key, meaningOf(value))
  const proposals = (slot: YamlSlot): Change[][] => {
    const { node } = slot
    const index = after === undefined || !isCollection(node) ? 0 : indexIn(node, after) + 1 || node.items.length
    return insertions(yaml, slot, index, entries)
  }
  return applyEdit(yaml, path, meaning, proposals, { coming: entries })
}

/** Removes an item or a key, if it is there. A list or map that is left empty stays, as `[]` or `{}`. */
export function removeValue(text: string, path: Path): string {
  const [parent, key] = [path.slice(0, -1), path.at(-1)]
  if (typeof key === 'number') return removeItems(text, parent, key, 1)
  const yaml = YamlText.of(text)
  const meaning = new Map(entriesOf(valueIn(yaml.value, parent)))
  if (key === undefined || !meaning.delete(key)) return text
  return remove(yaml, parent, key, 1, meaning)
}

/** Gives the last key of `path` another name, which must be free. */
export function renameKey(text: string, path: Path, name: string): string {
  const [parent, old] = [path.slice(0, -1), path.at(-1)]
  if (old === name) return text
  const yaml = YamlText.of(text)
  const entries = entriesOf(valueIn(yaml.value, parent))
  const meaning = new Map(Array.from(entries, ([key, value]) => [key === old ? name : key, value]))
  const key = yaml.trail(path)[path.length]?.key
  const [start = 0, end = 0] = key?.range ?? []
  return applyEdit(yaml, parent, meaning, () =>
    isScalar(key) ? [[{ start, end, text: printText(name, yaml.style, key.type) }]] : [],
  )
}

/**
 * Rewrites in block style the lists and maps on the way to a path, so that what is put there can keep its comments.
 * Changes nothing if flow style starts above `fromDepth`: a whole text in it is JSON, or meant to look like it.
 */
export function inBlockStyle(text: string, path: Path, fromDepth = 1): string {
  const yaml = YamlText.of(text)
  const trail = yaml.trail(path)
  const depth = trail.findIndex(({ node }) => isCollection(node) && node.flow && node.items.length > 0)
  const slot = trail[depth]
  if (!slot || depth < fromDepth) return text
  const place = path.slice(0, depth)
  const value = valueIn(yaml.value, place) ?? null
  const parts = Array.isArray(value)
    ? value.map((_, index) => fragmentAt(text, [...place, index]))
    : new Map(Array.from(entriesOf(value).keys(), (key) => [key, fragmentAt(text, [...place, key])]))
  const opened = applyEdit(yaml, place, value, () => [replaceInBlock(yaml, slot, parts, yaml.style, 'lines')])
  return opened === text ? text : inBlockStyle(opened, path)
}
