import {
  entriesOf,
  type Fragment,
  fragmentAt,
  inBlockStyle,
  insertEntries,
  insertItems,
  itemsOf,
  type Path,
  parseFragment,
  readValue,
  removeItems,
  removeValue,
  setValue,
  spelling,
  type Writable,
} from '../../../../src/core/manifest/edit/index.ts'
import type { StepOutline, StreamOutline } from '../../../../src/core/manifest/outline.ts'
import type { Draft, DraftNode } from './draft.ts'
import type { Stream } from './streams.ts'

export function fragmentOfNode({ texts }: Draft, { written, yaml = '' }: DraftNode): Fragment {
  return written ? fragmentAt(texts[written.manifest], written.path) : parseFragment(yaml)
}

/** Sets or removes a key that names a source or a destination. A new one goes after the key `after`, or else first. */
export function writeName(text: string, path: Path, name: string | undefined, after?: string): string {
  if (spelling(readValue(text, path)) === name) return text
  return name === undefined ? removeValue(text, path) : put(text, path, name, after)
}

function put(text: string, path: Path, value: Writable, after?: string): string {
  const [parent, key] = [path.slice(0, -1), path.at(-1)]
  const siblings = entriesOf(readValue(text, parent))
  if (typeof key !== 'string' || siblings.size === 0 || siblings.has(key)) return setValue(text, path, value)
  return insertEntries(text, parent, after, new Map([[key, value]]))
}

/** How many items at the start of two lists, and then at their end, are alike. */
function commonEnds<Old, New>(
  old: readonly Old[],
  wanted: readonly New[],
  isAlike: (old: Old, wanted: New) => boolean,
): [number, number] {
  const shorter = Math.min(old.length, wanted.length)
  let [head, tail] = [0, 0]
  while (head < shorter && isAlike(old[head] as Old, wanted[head] as New)) head++
  while (head + tail < shorter && isAlike(old.at(-1 - tail) as Old, wanted.at(-1 - tail) as New)) tail++
  return [head, tail]
}

/** Makes the list at `path` these steps. `old` is what it was read as, where that is known. */
export function writeSteps(
  draft: Draft,
  original: string,
  path: Path,
  steps: Stream['steps'],
  old: readonly StepOutline[] = [],
): string {
  const current = itemsOf(readValue(original, path)).map((_, index) => old[index])
  const [head, tail] = commonEnds(current, steps, (step, { node }) => step !== undefined && step === node.written?.step)
  const added = steps.slice(head, steps.length - tail).map(({ node }) => fragmentOfNode(draft, node))
  const removed = current.length - head - tail
  let text = added.some((step) => /(?:^|\s)#/.test(step.text)) ? inBlockStyle(original, path) : original
  if (current.length === 0 && added.length > 0) text = setValue(text, path, added)
  else text = removeItems(insertItems(text, path, head + removed, added), path, head, removed)
  for (const [index, { node, rights }] of steps.entries()) {
    const { key = '', capacity } = node.content
    if (capacity > 1)
      text = writeRights(draft, text, [...path, index, key, 'right'], rights, node.written?.step?.rights)
  }
  return text
}

function writeRights(
  draft: Draft,
  original: string,
  path: Path,
  streams: readonly Stream[],
  old: readonly (StreamOutline | undefined)[] = [],
): string {
  const [first] = streams
  const value = readValue(original, path) ?? null
  if (!first) return value === null ? original : removeValue(original, path)
  if (streams.length === 1 && !Array.isArray(value)) return writeStream(draft, original, path, first, old[0])
  let text = original
  const current = Array.isArray(value) ? itemsOf(value) : value === null ? [] : [value]
  if (!Array.isArray(value)) text = put(text, path, value === null ? [] : [fragmentAt(text, path)])
  const [head, tail] = commonEnds(
    current,
    streams,
    (item, { source }) => spelling(entriesOf(item).get('from') ?? item) === source?.name,
  )
  const paired = Math.max(head, Math.min(current.length, streams.length) - tail)
  const added = streams.slice(paired, streams.length - tail).map(({ source }) => source?.name ?? new Map())
  const removed = current.length - tail - paired
  text = removeItems(insertItems(text, path, paired, added), path, paired, removed)
  const known = current.map((_, index) => old[index]).toSpliced(paired, removed, ...added.map(() => undefined))
  return streams.reduce((done, stream, index) => writeStream(draft, done, [...path, index], stream, known[index]), text)
}

function writeStream(
  draft: Draft,
  original: string,
  path: Path,
  { source, steps }: Stream,
  old: StreamOutline | undefined,
): string {
  const value = readValue(original, path)
  const isLong = value instanceof Map
  if (steps.length === 0 && (!isLong || itemsOf(value.get('steps')).length > 0))
    return writeName(original, path, source?.name)
  const text = isLong
    ? writeName(original, [...path, 'from'], source?.name)
    : // A list of names fits on a line, and one with steps in it does not.
      inBlockStyle(put(original, path, new Map(source ? [['from', source.name]] : [])), path, path.length - 1)
  return writeSteps(draft, text, [...path, 'steps'], steps, old?.steps)
}
