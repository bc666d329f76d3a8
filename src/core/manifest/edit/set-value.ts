import { isCollection } from 'yaml'
import type { Document } from '../../settings/fields.ts'
import { applyEdit, replacement } from './apply.ts'
import { commentsIn, isIn } from './comments.ts'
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
  const meaning = meaningOf(value)
  if (!isBestWrittenAnew(yaml, path, old, meaning)) {
    if (old instanceof Map && value instanceof Map) return setEntries(text, path, old, value)
    if (Array.isArray(old) && Array.isArray(value)) return setItems(text, path, old, value)
    if (isSame(old, meaning)) return text
  }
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

const MOST_SINGLE_EDITS = 50

/** Each edit reads the whole text. A map with no comment in it, is not worth hundreds of them. */
function isBestWrittenAnew(yaml: YamlText, path: Path, old: Document | undefined, meaning: Document): boolean {
  const [before, after] = [entriesOf(old), entriesOf(meaning)]
  if (before.size <= MOST_SINGLE_EDITS) return false
  const order = [...after.keys()].filter((key) => before.has(key))
  const edits =
    [...before].filter(([key, value]) => !isSame(value, after.get(key))).length +
    [...before.keys()].filter((key) => after.has(key)).filter((key, index) => key !== order[index]).length
  const slot = yaml.trail(path)[path.length]
  return edits > MOST_SINGLE_EDITS && !!slot && commentsIn(yaml.text, (offset) => isIn([slot], offset)).length === 0
}

/** Pairs of places at which two lists have the same item, in the order of both. Their ends are the last pair. */
function commonItems(old: readonly Document[], items: readonly Document[]): [number, number][] {
  const pairs: [number, number][] = []
  for (let [from, to] = [0, 0]; from < old.length && to < items.length; ) {
    const inOld = old.findIndex((item, index) => index >= from && isSame(item, items[to])) - from
    const inNew = items.findIndex((item, index) => index >= to && isSame(item, old[from])) - to
    if (inOld === 0) pairs.push([from++, to++])
    else if (inOld < 0) to++
    else if (inNew < 0 || inOld <= inNew) from++
    else to++
  }
  return [...pairs, [old.length, items.length]]
}

/** An item that stays, or only moves, keeps its own text. */
function setItems(original: string, path: Path, old: readonly Document[], items: readonly Writable[]): string {
  const meanings = items.map(meaningOf)
  const pairs = commonItems(old, meanings)
  const [keptOld, keptNew] = [new Set(pairs.map(([from]) => from)), new Set(pairs.map(([, to]) => to))]
  const moved = new Set<number>()
  const written = items.map((item, to) => {
    const isIt = (one: Document, from: number): boolean =>
      !keptOld.has(from) && !moved.has(from) && isSame(one, meanings[to])
    const from = keptNew.has(to) ? -1 : old.findIndex(isIt)
    if (from < 0) return item
    moved.add(from)
    return fragmentAt(original, [...path, from])
  })
  let [text, from, to] = [original, 0, 0]
  for (const [oldEnd, end] of pairs) {
    for (; from < oldEnd && to < end && !moved.has(from) && written[to] === items[to]; from++, to++)
      text = setValue(text, [...path, to], items[to] ?? null)
    text = removeItems(insertItems(text, path, to, written.slice(to, end)), path, end, oldEnd - from)
    // The order of a map's keys may still differ.
    if (end < items.length) text = setValue(text, [...path, end], items[end] ?? null)
    ;[from, to] = [oldEnd + 1, end + 1]
  }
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
