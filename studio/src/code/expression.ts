import type { Completion, CompletionContext, CompletionResult } from '@codemirror/autocomplete'
import { StreamLanguage } from '@codemirror/language'
import type { Extension } from '@codemirror/state'
import { checkCalls } from '../../../src/core/expression/compile.ts'
import { FUNCTION_GROUPS } from '../../../src/core/expression/functions/index.ts'
import { parseExpression } from '../../../src/core/expression/parse.ts'
import { ExpressionError } from '../../../src/core/expression/tree.ts'
import type { Mark } from './code-editor.tsx'
import { explained } from './marks.ts'

export interface NamedColumn {
  readonly name: string
  readonly type: string
}

/** For colour alone. What an expression means is the parser's to say. */
const COLOURS: readonly [RegExp, string][] = [
  [/^(?:\{\{.*?\}\}|\$\{.*?\})/, 'meta'],
  [/^(['"])(?:\\.|(?!\1).)*\1?/, 'string'],
  [/^`[^`]*`?/, 'variableName'],
  [/^\d[\d.]*/, 'number'],
  [/^(?:and|or|not|in|is|true|false|null|none)\b/i, 'keyword'],
  [/^\w+(?=\()/, 'propertyName'],
  [/^[\p{L}\p{N}_]+/u, 'variableName'],
]

const LANGUAGE = StreamLanguage.define({
  token(stream) {
    const colour = COLOURS.find(([pattern]) => stream.match(pattern))?.[1]
    if (!colour) stream.next()
    return colour ?? null
  },
})

const FUNCTIONS = Object.values(FUNCTION_GROUPS)
  .flatMap((group) => Object.entries(group))
  .map(([name, { parameters }]): Completion => ({ label: name, detail: `(${parameters})`, apply: `${name}(` }))

/** A column as an expression names it: bare if the parser reads it so, and otherwise in backticks. */
function spelled(name: string): string {
  try {
    const parsed = parseExpression(name)
    if (parsed.kind === 'column' && parsed.name === name) return name
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error
  }
  return `\`${name.replaceAll('`', '``')}\``
}

export function expressionLanguage(columns: readonly NamedColumn[]): Extension {
  const options = [
    ...columns.map(({ name, type }): Completion => ({ label: name, detail: type, apply: spelled(name), boost: 50 })),
    ...FUNCTIONS,
  ]
  const autocomplete = (context: CompletionContext): CompletionResult | null => {
    const word = context.matchBefore(/[A-Za-z_\u00c0-\uffff][\w\u00c0-\uffff]*/)
    if (context.tokenBefore(['string', 'keyword', 'meta']) || !(word || context.explicit)) return null
    return { from: word?.from ?? context.pos, options }
  }
  return [LANGUAGE, LANGUAGE.data.of({ autocomplete })]
}

/** The first mistake that shows without knowing the columns. */
export function syntaxMark(text: string): Mark | undefined {
  try {
    if (text.trim() !== '') checkCalls(parseExpression(text))
    return undefined
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error
    const { offset, length } = error.range
    return { severity: 'error', from: offset, to: offset + length, message: explained(error) }
  }
}
