import type { Span } from '../diagnostics/diagnostic.ts'
import { MASKED } from '../placeholders/secrets.ts'
import { type Stretch, writtenSecrets } from './written-secrets.ts'

// Finds by its look what `writtenSecrets` cannot: a secret in a comment, or on a line too broken to parse.
const WRITTEN_SECRET =
  /(?<=(?:password|secret|token|authorization|api[-_]?key)\w*["']?\s*:\s*)(?!\s|["']?(?:\$\{|\{\{))(?:"(?:[^"\\]|\\.)*"?|'(?:[^']|'')*'?|(?:(?!,\s*\w+:|\s*\}+\s*$).)+)|(?<=:\/\/[^\s:/@]*:)(?!\$\{|\{\{)\S+(?=@)/gi
const LONGEST_EXCERPT = 2000

/** Padding keeps the columns after a secret where they are. */
const masked = (secret: string): string => MASKED.padEnd(secret.length)

/** A manifest's name and text, which turns offsets into places. */
export class SourceText {
  readonly file: string
  readonly text: string
  #lineStarts: number[] | undefined
  #secrets: Stretch[] | undefined

  constructor(file: string, text: string) {
    this.file = file
    this.text = text
  }

  span(offset: number, length: number): Span {
    this.#lineStarts ??= [0, ...Array.from(this.text.matchAll(/\n/g), ({ index }) => index + 1)]
    const index = this.#lineStarts.findLastIndex((start) => start <= offset)
    const start = this.#lineStarts[index] ?? 0
    const end = Math.min(this.#lineStarts[index + 1] ?? this.text.length, offset + LONGEST_EXCERPT)
    this.#secrets ??= writtenSecrets(this.text)
    // From the right, since a mask may be longer than its secret.
    const lineText = this.#secrets
      .filter(({ from, to }) => from < end && to > start)
      .reduceRight(
        (line, { from, to }) => {
          const at = Math.max(from - start, 0)
          return line.slice(0, at) + masked(line.slice(at, to - start)) + line.slice(to - start)
        },
        this.text.slice(start, end),
      )
      .replace(WRITTEN_SECRET, masked)
      .trimEnd()
    return { file: this.file, line: index + 1, column: offset - start + 1, length, lineText }
  }
}
