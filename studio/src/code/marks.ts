import type { Diagnostic } from '../../../src/core/diagnostics/diagnostic.ts'
import type { Mark } from './code-editor.tsx'

const capitalised = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1)

/** A problem and its hint, as sentences. */
export function explained({ message, hint }: Pick<Diagnostic, 'message' | 'hint'>): string {
  // One that opens with a key or a name keeps its spelling.
  const opened = message.replace(/^(?:the|there|this|an?|no|cannot|could|unknown|column|on|it|only)\b/, capitalised)
  const sentence = /[.?!]$/.test(opened) ? opened : `${opened}.`
  return hint ? `${sentence} ${hint}` : sentence
}

/** Where the problems of a file stand in its text. */
export function marksInFile(text: string, problems: readonly Diagnostic[]): Mark[] {
  const lines = text.split(/\r?\n/)
  return problems.flatMap((problem) => {
    const { span, severity } = problem
    if (!span) return []
    const from = lines.slice(0, span.line - 1).reduce((offset, line) => offset + line.length + 1, span.column - 1)
    return [{ severity, from, to: from + span.length, message: explained(problem) }]
  })
}

/** Where they stand in one value, for those that point into it. */
export function marksInValue(value: string, problems: readonly Diagnostic[]): Mark[] {
  return problems.flatMap((problem) => {
    const { span } = problem
    const start = value ? (span?.lineText.lastIndexOf(value) ?? -1) : -1
    if (!span || start < 0 || span.column - 1 < start) return []
    const from = span.column - 1 - start
    return [{ severity: 'warning', from, to: from + span.length, message: explained(problem) }]
  })
}
