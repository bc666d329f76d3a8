import {
  type CST,
  isCollection,
  isMap,
  isNode,
  isPair,
  isScalar,
  type Pair,
  visit,
  type YAMLMap,
  type YAMLSeq,
  type Node as YamlNode,
} from 'yaml'
import type { Document } from '../../settings/fields.ts'
import { type Node, type ParsedYaml, parseYaml, treeOf } from '../tree.ts'
import type { Style } from './print.ts'
import { type Path, spelledValue } from './values.ts'

export type Collection = YAMLMap | YAMLSeq

/** Where an item of a list or an entry of a map stands. */
export interface YamlSlot {
  readonly parent: Collection | undefined
  readonly key: YamlNode | undefined
  /** Undefined where nothing is written. */
  readonly node: YamlNode | undefined
  readonly start: number
  /** The end of what leads up to the value: its key or dash, and any anchor. */
  readonly head: number
  readonly end: number
}

/** Replaces a range of the text. Its line breaks are `\n`, whatever the file's are. */
export interface Change {
  readonly start: number
  readonly end: number
  readonly text: string
}

const FILLER = ['space', 'newline', 'comment', 'comma']
const meaningful = (tokens: readonly CST.SourceToken[] = []): CST.SourceToken[] =>
  tokens.filter(({ type }) => !FILLER.includes(type))

/** A YAML text, with what an edit needs to know of where things stand. */
export class YamlText {
  static #last: YamlText | undefined

  readonly original: string
  /** Without a byte-order mark. All offsets are into this. */
  readonly text: string
  readonly parsed: ParsedYaml
  readonly tree: Node
  readonly value: Document

  /** Throws a `HydraError` if the text does not parse. Each edit starts from the text that the last one checked. */
  static of(text: string): YamlText {
    if (YamlText.#last?.original !== text) YamlText.#last = new YamlText(text)
    return YamlText.#last
  }

  private constructor(original: string) {
    this.original = original
    this.parsed = parseYaml('the manifest', original.replace(/^\uFEFF/, ''), true)
    this.text = this.parsed.source.text
    this.tree = treeOf(this.parsed)
    this.value = spelledValue(this.tree)
  }

  /** The slots from the root along a path, for as far as it is written out: not through an alias or a merge. */
  trail(path: Path): YamlSlot[] {
    const root = written(this.parsed.document.contents)
    const start = root?.range?.[0] ?? this.text.length
    const end = root ? this.#endOf(root) : start
    const trail: YamlSlot[] = [{ parent: undefined, key: undefined, node: root, start, head: start, end }]
    for (const key of path) {
      const parent = trail.at(-1)?.node
      const slot = isCollection(parent) ? this.slots(parent)[indexIn(parent, key)] : undefined
      if (!slot) break
      trail.push(slot)
    }
    return trail
  }

  slots(parent: Collection): YamlSlot[] {
    const tokens = (parent.srcToken && 'items' in parent.srcToken ? parent.srcToken.items : []).filter(
      (item) => item.key || item.sep || item.value || meaningful(item.start).length > 0,
    )
    return parent.items.map((item, index) => {
      const key = isPair(item) ? written(item.key) : undefined
      const node = written(isPair(item) ? item.value : item)
      const before = meaningful(tokens[index]?.start)
      const start = before[0]?.offset ?? (key ?? node)?.range?.[0] ?? 0
      const lead = meaningful(tokens[index]?.sep).at(-1) ?? (key ? undefined : before.at(-1))
      const head = lead ? lead.offset + lead.source.length : (key?.range?.[1] ?? start)
      return { parent, key, node, start, head, end: node ? this.#endOf(node) : head }
    })
  }

  #endOf(node: YamlNode): number {
    if (isCollection(node) && !node.flow) return this.slots(node).at(-1)?.end ?? 0
    let end = node.range?.[1] ?? 0
    while (/[\r\n]/.test(this.text[end - 1] ?? '')) end--
    return end
  }

  lineStart(offset: number): number {
    return offset === 0 ? 0 : this.text.lastIndexOf('\n', offset - 1) + 1
  }

  /** Where the line's break starts. */
  lineEnd(offset: number): number {
    const end = this.text.indexOf('\n', offset)
    return end < 0 ? this.text.length : end - Number(end > offset && this.text[end - 1] === '\r')
  }

  nextLine(offset: number): number {
    return this.text.indexOf('\n', offset) + 1 || this.text.length
  }

  lineAt(offset: number): string {
    return this.text.slice(this.lineStart(offset), this.lineEnd(offset))
  }

  column(offset: number): number {
    return offset - this.lineStart(offset)
  }

  startsLine(offset: number): boolean {
    return this.text.slice(this.lineStart(offset), offset).trim() === ''
  }

  get style(): Style {
    const root = this.parsed.document.contents
    let indent: number | undefined
    visit(this.parsed.document, {
      Pair: (_, { key, value }) => {
        if (!isNode(key) || !isMap(value) || value.flow) return undefined
        indent = this.column(value.range?.[0] ?? 0) - this.column(key.range?.[0] ?? 0)
        return visit.BREAK
      },
    })
    return {
      indent: ' '.repeat(Math.max(indent ?? 2, 1)),
      isJson: isMap(root) && Boolean(root.flow) && /^\{\s*"/.test(this.text.slice(root.range?.[0])),
      padding: /\{ [^{\s]/.test(this.text.replaceAll('{{', '')) ? ' ' : '',
    }
  }

  apply(changes: readonly Change[]): string {
    const shift = this.original.length - this.text.length
    const lineBreak = /\r\n?|\n/.exec(this.original)?.[0] ?? '\n'
    let [result, done] = ['', 0]
    for (const { start, end, text } of changes.toSorted(
      (one, other) => one.start - other.start || one.end - other.end,
    )) {
      result += this.original.slice(done, start + shift) + text.replaceAll('\n', lineBreak)
      done = Math.max(done, end + shift)
    }
    return result + this.original.slice(done)
  }
}

function written(node: unknown): YamlNode | undefined {
  return isNode(node) && node.range && node.range[1] > node.range[0] ? node : undefined
}

/** The place of a key among the entries that are written in a map, or -1. */
export function indexIn(parent: Collection, key: string | number): number {
  if (!isMap(parent)) return typeof key === 'number' ? key : -1
  return parent.items.findIndex((pair: Pair) => isScalar(pair.key) && pair.key.value === key)
}
