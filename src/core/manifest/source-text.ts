import type { Span } from '../diagnostics/diagnostic.ts'
import { MASKED } from '../placeholders/secrets.ts'

// The value of a password, token or secret key unless it is a placeholder, and the password within a URL.
const WRITTEN_SECRET =
  /(?<=(?:password|secret|token|authorization|api[-_]?key)\w*["']?\s*:\s*)(?!\s|["']?(?:\$\{|\{\{))(?:"(?:[^"\\]|\\.)*"?|'(?:[^']|'')*'?|(?:(?!,\s*\w+:|\s*\}+\s*$).)+)|(?<=:\/\/[^\s:/@]*:)(?!\$\{|\{\{)\S+(?=@)/gi
const LONGEST_EXCERPT = 2000

/** A manifest's name and text, which turns offsets into places. */
export class SourceText {
  readonly file: string
  readonly text: string
  #lineStarts: number[] | undefined

  constructor(file: string, text: string) {
    this.file = file
    this.text = text
  }

  span(offset: number, length: number): Span {
    this.#lineStarts ??= [0, ...Array.from(this.text.matchAll(/\n/g), ({ index }) => index + 1)]
    const index = this.#lineStarts.findLastIndex((start) => start <= offset)
    const start = this.#lineStarts[index] ?? 0
    const end = Math.min(this.#lineStarts[index + 1] ?? this.text.length, offset + LONGEST_EXCERPT)
    // Padding keeps the columns after a masked secret where they are.
    const lineText = this.text
      .slice(start, end)
      .trimEnd()
      .replace(WRITTEN_SECRET, (secret) => MASKED.padEnd(secret.length))
    return { file: this.file, line: index + 1, column: offset - start + 1, length, lineText }
  }
}
