import { type Diagnostic, headline, type Span } from './diagnostic.ts'

const EXCERPT_WIDTH = 110

/** A diagnostic as plain lines: what is wrong, the manifest's line with a mark under the place, and what to change. */
export function formatDiagnostic(diagnostic: Diagnostic): string {
  const lines = [`${diagnostic.severity}: ${headline(diagnostic)}`]
  if (diagnostic.span) lines.push(...excerpt(diagnostic.span))
  if (diagnostic.hint) lines.push(`  ${diagnostic.hint}`)
  return lines.join('\n')
}

function excerpt({ file, line, column, length, lineText }: Span): string[] {
  const from = Math.max(0, column - 1 - (EXCERPT_WIDTH - 30))
  const shown = lineText.slice(from, from + EXCERPT_WIDTH).replace(/\p{Cc}/gu, ' ')
  const indent = column - 1 - from
  const mark = '^'.repeat(Math.max(1, Math.min(length, shown.length - indent)))
  const gutter = ' '.repeat(String(line).length)
  return [`  --> ${file}:${line}:${column}`, `  ${line} | ${shown}`, `  ${gutter} | ${' '.repeat(indent)}${mark}`]
}
