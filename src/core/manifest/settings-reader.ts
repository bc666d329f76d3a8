import * as z from 'zod'
import { type Diagnostic, diagnosticsOf, MOST_DIAGNOSTICS } from '../diagnostics/diagnostic.ts'
import { nearest, suggest } from '../diagnostics/nearest.ts'
import { quoted } from '../diagnostics/wording.ts'
import { ExpressionError } from '../expression/tree.ts'
import type { Bindings } from '../placeholders/placeholder.ts'
import { type Document, type FieldShape, fieldsOf, shapeOf, text, type Widget } from '../settings/fields.ts'
import { BUILT_IN, type Registry } from './registry.ts'
import { readDocumentScalar, readScalar, UNBOUND } from './scalars.ts'
import { isNull, type Mapping, type Node, type Scalar, spanOf, spanWithin } from './tree.ts'

/** A value, and the key under which it stands, which names it in messages. */
export interface Entry {
  readonly key: Scalar
  readonly value: Node
}

export interface ReaderOptions {
  /** Without bindings, a value that holds a placeholder is checked as far as it can be, and not returned. */
  bindings?: Bindings | undefined
  /** By default, what is built in. */
  registry?: Registry
  /** Reads the settings of a widget whose meaning only the caller knows. */
  widgets?: Partial<Record<Widget, (entry: Entry) => unknown>>
}

/** The state of one `read`: where each value stood, and which have been dealt with or cannot be judged yet. */
interface Walk {
  readonly entries: Map<string, Entry>
  readonly settled: Set<string>
  /** The places that hold those. */
  readonly aboveSettled: Set<string>
}

const pathKey = (path: readonly PropertyKey[]): string => path.map((part) => `${String(part)}\0`).join('')

const keysDownTo = (path: readonly PropertyKey[]): string[] => [
  '',
  ...path.map((_, index) => pathKey(path.slice(0, index + 1))),
]

function settle(path: readonly PropertyKey[], walk: Walk): void {
  walk.settled.add(pathKey(path))
  for (const key of keysDownTo(path)) walk.aboveSettled.add(key)
}

/** `null` may be an expression or a column's name, and `NULL` is what some files write for one. */
function meansUnset(node: Node, { schema, widget, isRequired }: FieldShape): boolean {
  if (!isNull(node) || (isRequired && schema instanceof z.ZodString)) return false
  const written = node.kind === 'scalar' ? node.text : ''
  return written === '' || written === '~' || (written === 'null' && widget !== 'column')
}

/**
 * Reads YAML nodes, guided by a schema, and collects every problem on the way. This is the one place where short
 * forms are expanded: a bare value for a list of one, and for a map that has a `shorthand`.
 */
export class SettingsReader {
  readonly diagnostics: Diagnostic[] = []
  readonly #options: ReaderOptions

  constructor(options: ReaderOptions = {}) {
    this.#options = options
  }

  get registry(): Registry {
    return this.#options.registry ?? BUILT_IN
  }

  /** Set once it has more problems than are shown. A hint for another would then be searched for in vain. */
  get hasEnough(): boolean {
    return this.diagnostics.length > MOST_DIAGNOSTICS
  }

  report(message: string, node: Node, hint?: string, code?: Diagnostic['code']): undefined {
    if (!this.hasEnough)
      this.diagnostics.push({ severity: 'error', message, span: spanOf(node), hint, ...(code && { code }) })
  }

  /** The validated settings; undefined if they have a problem, or an unbound placeholder. */
  read<Settings>(entry: Entry, schema: z.ZodType<Settings>): Settings | undefined {
    const walk: Walk = { entries: new Map(), settled: new Set(), aboveSettled: new Set() }
    // A schema reads few values, which takes less time than compiling a parser for it would.
    const result = schema.safeParse(this.#value(entry, shapeOf(schema), [], walk), { jitless: true })
    for (const issue of result.error?.issues ?? []) this.#reportIssue(issue, [], walk)
    return walk.settled.size === 0 ? result.data : undefined
  }

  /** The entries of a map; none, after reporting it, if the node is something else. */
  entries({ key, value }: Entry): Mapping['entries'] {
    if (value.kind === 'map') return value.entries
    if (!isNull(value))
      this.report(
        `${key.text} must be a map of names to values`,
        value,
        value.kind === 'list' ? 'Remove the "-" before its entries.' : undefined,
      )
    return new Map()
  }

  /** Reports the keys that are not among `known`. */
  rejectUnknownKeys(entries: Mapping['entries'], known: readonly string[], owner: string): void {
    for (const [name, { key }] of entries) {
      if (!known.includes(name) && !this.hasEnough)
        this.report(`unknown key ${quoted(name)} in ${owner}`, key, suggest(name, known, 'keys'))
    }
  }

  #reportIssue(issue: z.core.$ZodIssue, base: readonly PropertyKey[], walk: Walk): void {
    const path = [...base, ...issue.path]
    if (walk.aboveSettled.has(pathKey(path)) || keysDownTo(path).some((key) => walk.settled.has(key))) return
    const fitting =
      issue.code === 'invalid_union' &&
      issue.errors.find(([first]) => first?.code === 'custom' || first?.code === 'too_small' || first?.path.length)
    if (fitting) {
      for (const inner of fitting) this.#reportIssue(inner, path, walk)
      return
    }
    const entry = keysDownTo(path)
      .map((key) => walk.entries.get(key))
      .findLast(Boolean) as Entry
    const isWholeNumber = issue.code === 'invalid_type' && issue.expected === 'int'
    const choices = issue.code === 'custom' ? (issue.params?.choices as string[] | undefined) : undefined
    const close = choices && entry.value.kind === 'scalar' ? nearest(entry.value.text, choices) : undefined
    const subject = choices && entry.value.kind === 'scalar' ? `the type ${quoted(entry.value.text)}` : entry.key.text
    this.report(
      `${subject} ${isWholeNumber ? 'must be a whole number' : issue.message}`,
      entry.value.kind === 'scalar' ? entry.value : entry.key,
      close && `Did you mean ${quoted(close)}?`,
      /^(?:needs (?!as many)|cannot be empty$)/.test(issue.message) ? 'incomplete' : undefined,
    )
  }

  #value(entry: Entry, shape: FieldShape, path: readonly PropertyKey[], walk: Walk): unknown {
    walk.entries.set(pathKey(path), entry)
    const value = this.#interpret(entry, shape, path, walk)
    if (value === undefined || value === UNBOUND) settle(path, walk)
    return value
  }

  #interpret(entry: Entry, shape: FieldShape, path: readonly PropertyKey[], walk: Walk): unknown {
    const { key, value: node } = entry
    const { schema, widget } = shape
    const special = widget && this.#options.widgets?.[widget]
    if (special) return special(entry)
    if (widget === 'document') return this.#document(node, shape)
    if (schema instanceof z.ZodUnion) {
      const options = schema.options.map(shapeOf)
      const takesMap = (option: FieldShape): boolean =>
        option.schema instanceof z.ZodObject || option.schema instanceof z.ZodMap || option.widget === 'document'
      const forList = node.kind === 'list' ? options.find((one) => one.widget === 'document') : undefined
      const option =
        forList ?? options.find((one) => takesMap(one) === (node.kind === 'map')) ?? (options[0] as FieldShape)
      return this.#interpret(entry, option, path, walk)
    }
    if (schema instanceof z.ZodObject) return this.#object(entry, schema, shape.shorthand, path, walk)
    if (schema instanceof z.ZodArray) {
      const items = node.kind === 'list' ? node.items : [node]
      return items.map((value, index) => this.#value({ key, value }, shapeOf(schema.element), [...path, index], walk))
    }
    if (schema instanceof z.ZodMap) {
      if (node.kind !== 'map') return void this.entries(entry)
      const map = new Map<unknown, unknown>()
      for (const [written, inner] of node.entries) {
        const name = this.#attempt(inner.key, () =>
          readScalar(inner.key, shapeOf(text), written, this.#options.bindings),
        )
        const bound = typeof name === 'string' ? name : written
        if (map.has(bound)) this.report(`${quoted(bound)} is given twice`, inner.key)
        map.set(bound, this.#value(inner, shapeOf(schema.valueType), [...path, bound], walk))
      }
      return map
    }
    if (node.kind !== 'scalar') {
      return this.report(
        `${key.text} must be a single value, not a ${node.kind}`,
        node,
        'If the brackets are part of the text, put this in quotes.',
      )
    }
    if (node.isPlain && node.text === '') return this.report(`${key.text} needs a value`, key, undefined, 'incomplete')
    return this.#attempt(node, () => readScalar(node, shape, key.text, this.#options.bindings))
  }

  #object(
    entry: Entry,
    schema: z.ZodObject,
    shorthand: string | undefined,
    path: readonly PropertyKey[],
    walk: Walk,
  ): unknown {
    const { key, value: node } = entry
    const fields = fieldsOf(schema)
    const isShort = shorthand !== undefined && node.kind === 'scalar' && !isNull(node)
    if (!isShort && node.kind !== 'map' && !isNull(node)) {
      return this.report(
        `${key.text} must be a map of settings`,
        node,
        `Its keys are ${[...fields.keys()].join(', ')}.`,
      )
    }
    const entries = isShort ? new Map([[shorthand, entry]]) : this.entries(entry)
    const unknown = [...entries.keys()].filter((name) => !fields.has(name))
    this.rejectUnknownKeys(entries, [...fields.keys()], key.text)
    // What a rule over several keys would say follows from the misspelt one.
    if (unknown.length > 0) settle([...path, ''], walk)
    const settings: Record<string, unknown> = {}
    for (const [name, shape] of fields) {
      const given = entries.get(name)
      const isUnset = !given || meansUnset(given.value, shape)
      if (!isUnset) settings[name] = this.#value(given, shape, [...path, name], walk)
      else if (shape.isRequired) {
        settle([...path, name], walk)
        if (nearest(name, unknown) === undefined)
          this.report(`${key.text} needs ${name}`, given?.key ?? key, shape.help, 'incomplete')
      }
    }
    return settings
  }

  #document(node: Node, shape: FieldShape): Document {
    if (node.kind === 'list') return node.items.map((item) => this.#document(item, shape))
    if (node.kind === 'map')
      return new Map(Array.from(node.entries, ([name, { value }]) => [name, this.#document(value, shape)]))
    return this.#attempt(node, () => readDocumentScalar(node, this.#options.bindings, shape.isPerRow)) ?? null
  }

  #attempt<Result>(node: Scalar, read: () => Result): Result | undefined {
    try {
      return read()
    } catch (error) {
      if (this.hasEnough) return undefined
      if (error instanceof ExpressionError) {
        this.diagnostics.push({
          severity: 'error',
          message: error.message,
          hint: error.hint,
          span: spanWithin(node, error.range),
        })
      } else this.diagnostics.push(...diagnosticsOf(error).map((one) => ({ ...one, span: one.span ?? spanOf(node) })))
      return undefined
    }
  }
}
