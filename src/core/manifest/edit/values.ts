import { type Document, DocumentNumber } from '../../settings/fields.ts'
import { isNull, type Node } from '../tree.ts'

/** Keys of maps and indexes of lists, from the root. */
export type Path = readonly (string | number)[]

/** A value with the YAML that it was written in, so that its comments and style can go where it goes. */
export class Fragment {
  readonly text: string
  readonly value: Document

  constructor(text: string, value: Document) {
    this.text = text
    this.value = value
  }
}

export type Writable = Document | Fragment | readonly Writable[] | ReadonlyMap<string, Writable>

export function itemsOf(value: Document | undefined): readonly Document[] {
  return Array.isArray(value) ? value : []
}

export function entriesOf(value: Document | undefined): ReadonlyMap<string, Document> {
  return value instanceof Map ? value : new Map()
}

/** What a scalar reads as where text is expected. */
export function spelling(value: Document | undefined): string | undefined {
  if (value instanceof DocumentNumber) return value.text
  return typeof value === 'string' || typeof value === 'boolean' ? String(value) : undefined
}

/** What text means when it stands without quotes. Only spellings that come back as they were stop being text. */
export function plainValue(text: string): Document {
  if (text === 'true' || text === 'false') return text === 'true'
  return /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/.test(text) ? new DocumentNumber(text) : text
}

export function spelledValue(node: Node): Document {
  if (node.kind === 'list') return node.items.map(spelledValue)
  if (node.kind === 'map') return new Map(Array.from(node.entries, ([key, { value }]) => [key, spelledValue(value)]))
  if (isNull(node)) return null
  return node.isPlain ? plainValue(node.text) : node.text
}

export function meaningOf(value: Writable): Document {
  if (value instanceof Fragment) return value.value
  if (Array.isArray(value)) return value.map(meaningOf)
  if (value instanceof Map) return new Map(Array.from(value, ([key, item]) => [key, meaningOf(item)]))
  return value as Document
}

/** The order of a map's keys is not compared. */
export function isSame(one: Document | undefined, other: Document | undefined): boolean {
  if (one instanceof DocumentNumber && other instanceof DocumentNumber) return one.text === other.text
  if (Array.isArray(one) && Array.isArray(other))
    return one.length === other.length && one.every((item, index) => isSame(item, other[index]))
  if (one instanceof Map && other instanceof Map)
    return one.size === other.size && [...one].every(([key, item]) => isSame(item, other.get(key)))
  return one === other
}

export function valueIn(root: Document | undefined, path: Path): Document | undefined {
  return path.reduce((value, key) => (typeof key === 'number' ? itemsOf(value)[key] : entriesOf(value).get(key)), root)
}

/** A copy of `root` with another value at a path. */
export function withValue(root: Document | undefined, [key, ...rest]: Path, value: Document): Document {
  if (key === undefined) return value
  const inner = withValue(valueIn(root, [key]), rest, value)
  return typeof key === 'number' ? itemsOf(root).toSpliced(key, 1, inner) : new Map(entriesOf(root)).set(key, inner)
}
