import { diagnosticsOf } from '../diagnostics/diagnostic.ts'
import { quoted } from '../diagnostics/wording.ts'
import { type Placeholder, parseTemplate, placeholderAt, type Template } from '../placeholders/placeholder.ts'
import { ExpressionError, type Range } from './tree.ts'

export type Token = { readonly range: Range; readonly text: string } & (
  | { readonly kind: 'number' | 'word' | 'name' | 'symbol' | 'end' }
  | { readonly kind: 'string'; readonly template: Template }
  | { readonly kind: 'placeholder'; readonly placeholder: Placeholder }
)

const SPACES = /\s*/y
const SIMPLE = [
  ['number', /(?:\d+\.\d+|\d+\.(?![\p{L}_])|\d+|\.\d+)(?:[eE][+-]?\d+)?/uy],
  ['word', /[\p{L}_][\p{L}\p{M}\p{N}_]*/uy],
  ['symbol', /\*\*|\/\/|[=!<>]=|<>|[-+*/%<>=&|~()[\],.]/y],
] as const
const ESCAPES: Readonly<Record<string, string>> = { n: '\n', t: '\t', r: '\r', '\\': '\\', "'": "'", '"': '"' }
const FOREIGN: Readonly<Record<string, string>> = {
  '!': 'Write "not".',
  '^': 'A power is written **.',
  '‘': "Use straight quotes: '…'.",
  '’': "Use straight quotes: '…'.",
  '“': "Use straight quotes: '…'.",
  '”': "Use straight quotes: '…'.",
}

function matchAt(pattern: RegExp, source: string, offset: number): string | undefined {
  pattern.lastIndex = offset
  return pattern.exec(source)?.[0]
}

export function tokenize(source: string): Token[] {
  const tokens: Token[] = []
  for (let offset = 0; ; ) {
    offset += matchAt(SPACES, source, offset)?.length ?? 0
    if (offset >= source.length) return [...tokens, { kind: 'end', text: '', range: { offset, length: 1 } }]
    const token = tokenAt(source, offset)
    tokens.push(token)
    offset += token.range.length
  }
}

function tokenAt(source: string, offset: number): Token {
  const first = String.fromCodePoint(source.codePointAt(offset) ?? 0)
  if (`'"\``.includes(first)) return quotedAt(source, offset, first)
  const placeholder = inRange({ offset, length: 2 }, () => placeholderAt(source, offset))
  if (placeholder) {
    return {
      kind: 'placeholder',
      placeholder,
      text: placeholder.written,
      range: { offset, length: placeholder.written.length },
    }
  }
  for (const [kind, pattern] of SIMPLE) {
    const text = matchAt(pattern, source, offset)
    if (text) return { kind, text, range: { offset, length: text.length } }
  }
  const hint = FOREIGN[first] ?? 'A column whose name holds such a character is written in backticks: `like this`.'
  throw new ExpressionError(`unexpected ${quoted(first)}`, { offset, length: first.length }, hint)
}

/** A doubled quote stands for itself. A backslash before any other character stays, as regular expressions need. */
function quotedAt(source: string, offset: number, quote: string): Token {
  let text = ''
  for (let at = offset + 1; at < source.length; at++) {
    const [character, next = ''] = [source[at], source[at + 1]]
    const escaped =
      character === '\\' && quote !== '`' ? ESCAPES[next] : character === quote && next === quote ? quote : undefined
    if (escaped !== undefined) at++
    else if (character === quote) {
      const range = { offset, length: at + 1 - offset }
      if (quote === '`') return { kind: 'name', text, range }
      return { kind: 'string', text, range, template: inRange(range, () => parseTemplate(text)) }
    }
    text += escaped ?? character
  }
  throw new ExpressionError(`this ${quote} is never closed`, { offset, length: 1 })
}

/** Places whatever `read` throws. */
export function inRange<Result>(range: Range, read: () => Result): Result {
  try {
    return read()
  } catch (error) {
    const [first] = diagnosticsOf(error)
    throw new ExpressionError(first?.message ?? '', range, first?.hint)
  }
}
