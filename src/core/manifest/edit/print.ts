import { Scalar } from 'yaml'
import { DocumentNumber } from '../../settings/fields.ts'
import { commentsIn } from './comments.ts'
import { Fragment, meaningOf, plainValue, type Writable } from './values.ts'

/** How the text around a new value is written. */
export interface Style {
  /** The spaces of one level. */
  readonly indent: string
  readonly isJson: boolean
  /** The space inside the braces of a map on one line. */
  readonly padding: string
}

/** An item of a list, or with a key, of a map. */
export interface NewEntry {
  readonly key?: string | undefined
  readonly value: Writable
}

const WORD = /^(?:[\p{L}_/]|\.+\/)[\p{L}\p{N}_./-]*$/u
const PHRASE = /^[\p{L}\p{N}_/.(](?:(?!: | #|[,[\]{}])[^\p{C}\p{Zl}\p{Zp}])*(?<![\s:])$/u
// Other readers of YAML take these for something else than text.
const KEYWORD = /^(?:null|true|false|yes|no|on|off|y|n)$/i
const ONE_LINE = /^[^\p{C}\p{Zl}\p{Zp}]*$/u
const LITERAL_LINE = /^(?:(?:\t|\P{C})*\S)?$/u

/** `like` is the quoting of the text that this replaces. */
export function printText(text: string, { isJson }: Style, like?: Scalar.Type): string {
  if (like === Scalar.QUOTE_SINGLE && ONE_LINE.test(text)) return `'${text.replaceAll("'", "''")}'`
  const looksPlain = like === Scalar.PLAIN ? PHRASE.test(text) && plainValue(text) === text : WORD.test(text)
  return looksPlain && !isJson && like !== Scalar.QUOTE_DOUBLE && !KEYWORD.test(text) ? text : JSON.stringify(text)
}

export function printFlow(value: Writable, style: Style, like?: Scalar.Type): string {
  if (value instanceof Fragment) {
    const fits = (style.isJson ? /^\{\s*"[^#]*$/ : /^[[{][^#]*$/).test(value.text)
    return fits ? value.text : printFlow(value.value, style)
  }
  if (value instanceof DocumentNumber) return value.text
  if (typeof value === 'string') return printText(value, style, like)
  if (value === null || typeof value === 'boolean') return String(value)
  const entries = newEntries(value).map((entry) => printFlowEntry(entry, style))
  if (Array.isArray(value)) return `[${entries.join(', ')}]`
  return entries.length === 0 ? '{}' : `{${style.padding}${entries.join(', ')}${style.padding}}`
}

export function printFlowEntry({ key, value }: NewEntry, style: Style): string {
  return (key === undefined ? '' : `${printText(key, style)}: `) + printFlow(value, style)
}

export function newEntries(value: Writable): NewEntry[] {
  if (value instanceof Map) return Array.from(value, ([key, item]) => ({ key, value: item }))
  return Array.isArray(value) ? value.map((item) => ({ value: item })) : []
}

const isCollection = (value: Writable): boolean => value instanceof Map || Array.isArray(value)

/** A value in block style: what follows its key on the same line, and the lines below, not yet indented. */
export function printBlock(value: Writable, style: Style, like?: Scalar.Type): { head: string; body: string[] } {
  if (value instanceof Fragment) {
    if (!isCollection(value.value)) {
      const { head, body } = printBlock(value.value, style)
      return { head: [head, ...commentsIn(value.text).slice(-1)].join(' '), body }
    }
    return /^[[{].*$/.test(value.text) ? { head: value.text, body: [] } : { head: '', body: value.text.split('\n') }
  }
  if (typeof value === 'string') {
    const body = value.replace(/\n$/, '').split('\n')
    const wantsLines = value.includes('\n') || like === Scalar.BLOCK_LITERAL
    if (wantsLines && /^\S/.test(value) && body.at(-1) && body.every((line) => LITERAL_LINE.test(line)))
      return { head: value.endsWith('\n') ? '|' : '|-', body }
  }
  const entries = newEntries(value)
  const isShort = Array.isArray(value) && !value.some((item) => isCollection(meaningOf(item)))
  if (entries.length === 0 || isShort) return { head: printFlow(value, style, like), body: [] }
  return { head: '', body: entries.flatMap((entry) => printBlockEntry(entry, style)) }
}

export function printBlockEntry({ key, value }: NewEntry, style: Style): string[] {
  const { head, body } = printBlock(value, style)
  if (key !== undefined) return [`${printText(key, style)}: ${head}`.trimEnd(), ...indented(body, style.indent)]
  if (head) return [`- ${head}`, ...indented(body, '  ')]
  const first = body.findIndex((line) => !/^\s*(?:#|$)/.test(line))
  return [...body.slice(0, first), `- ${body[first]}`, ...indented(body.slice(first + 1), '  ')]
}

export function indented(lines: readonly string[], indent: string): string[] {
  return lines.map((line) => line && indent + line)
}
