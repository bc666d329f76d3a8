import { isCollection, isScalar } from 'yaml'
import type { Document } from '../../settings/fields.ts'
import { applyEdit, replacement, spellOutAliases } from './apply.ts'
import { insertInBlock, linesOf, removeFromBlock, replaceInBlock } from './block.ts'
import { insertInFlow, removeFromFlow } from './flow.ts'
import { newEntries, printBlock, printText } from './print.ts'
import { entriesOf, Fragment, itemsOf, meaningOf, type Path, valueIn, type Writable } from './values.ts'
import { type Change, indexIn, type Slot, YamlText } from './yaml-text.ts'

/** The value at a path as it is spelled, or undefined if there is none. */
export function readValue(text: string, path: Path = []): Document | undefined {
  return valueIn(YamlText.of(text).value, path)
}

/** `added` is a list or a map, like the value in the slot. */
function insertions(yaml: YamlText, slot: Slot, index: number, added: Writable): Change[][] {
  const { node, parent } = slot
  return [added, meaningOf(added)].flatMap((value) => {
    // An empty `[]` is how block style writes a list with nothing in it yet.
    if (!node || (isCollection(node) && node.items.length === 0 && !parent?.flow))
      return [replacement(yaml, slot, value)]
    if (!isCollection(node)) return []
    return [(node.flow ? insertInFlow : insertInBlock)(yaml, node, index, newEntries(value), yaml.style)]
  })
}

function removals(yaml: YamlText, slot: Slot, index: number, count: number): Change[][] {
  const { node } = slot
  if (!isCollection(node) || index < 0) return []
  return [node.flow ? removeFromFlow(yaml, node, index, count) : removeFromBlock(yaml, slot, index, count)]
}

/** Inserts items into the list at `path`, which must be there, if only as null. */
export function insertItems(text: string, path: Path, index: number, items: readonly Writable[]): string {
  if (items.length === 0) return text
  const yaml = YamlText.of(text)
  const meaning = itemsOf(valueIn(yaml.value, path)).toSpliced(index, 0, ...items.map(meaningOf))
  return applyEdit(yaml, path, meaning, (slot) => insertions(yaml, slot, index, items))
}

export function removeItems(text: string, path: Path, index: number, count: number): string {
  const yaml = YamlText.of(text)
  const items = itemsOf(valueIn(yaml.value, path))
  if (count === 0 || index >= items.length) return text
  return applyEdit(yaml, path, items.toSpliced(index, count), (slot) => removals(yaml, slot, index, count))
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
  return applyEdit(yaml, path, meaning, (slot) => {
    const { node } = slot
    const index = after === undefined || !isCollection(node) ? 0 : indexIn(node, after) + 1 || node.items.length
    return insertions(yaml, slot, index, entries)
  })
}

/** Removes an item or a key, if it is there. A list or map that is left empty stays, as `[]` or `{}`. */
export function removeValue(text: string, path: Path): string {
  const [parent, key] = [path.slice(0, -1), path.at(-1)]
  if (typeof key === 'number') return removeItems(text, parent, key, 1)
  const yaml = YamlText.of(text)
  const meaning = new Map(entriesOf(valueIn(yaml.value, parent)))
  if (key === undefined || !meaning.delete(key)) return text
  return applyEdit(yaml, parent, meaning, (slot) =>
    removals(yaml, slot, isCollection(slot.node) ? indexIn(slot.node, key) : -1, 1),
  )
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

/** Moves an item, with its comments, so that it ends up at the index `to`. */
export function moveItem(text: string, path: Path, from: number, to: number): string {
  if (from === to) return text
  const item = fragmentAt(text, [...path, from])
  return insertItems(removeItems(text, path, from, 1), path, to, [item])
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

/** Throws a `HydraError` if the text does not parse. */
export function parseFragment(text: string): Fragment {
  return new Fragment(text, YamlText.of(text).value)
}

/** The value at a path as YAML that stands by itself, with the comments that belong to it. */
export function fragmentAt(text: string, path: Path): Fragment {
  const yaml = YamlText.of(text)
  const value = valueIn(yaml.value, path) ?? null
  const slot = yaml.trail(path)[path.length]
  if (!slot || !isCollection(slot.node)) return fragmentOf(value)
  const aliases = spellOutAliases(yaml, (offset) => slot.start <= offset && offset < slot.end)
  if (aliases.length > 0) return fragmentAt(yaml.apply(aliases), path)
  const start = slot.node.range?.[0] ?? 0
  const isBlock = slot.parent && !slot.parent.flow
  const lines = isBlock ? linesOf(yaml, slot) : { start, end: slot.end }
  const above = yaml.text.slice(lines.start, Math.max(lines.start, yaml.lineStart(start))).split('\n')
  const comments = above.flatMap((line) => /(?:^|\s)(#.*)/.exec(line)?.[1] ?? [])
  const depth = slot.node.flow ? yaml.lineAt(start).search(/[^ -]/) : yaml.column(start)
  const body = yaml.text.slice(start, lines.end).split(/\r?\n/)
  const margin = new RegExp(`^ {0,${depth}}`)
  return new Fragment([...comments, ...body.map((line) => line.replace(margin, ''))].join('\n'), value)
}

export function fragmentOf(value: Document): Fragment {
  const { head, body } = printBlock(value, { indent: '  ', isJson: false, padding: '' })
  return new Fragment((head ? [head, ...body] : body).join('\n'), value)
}
