import type { Span } from '../diagnostics/diagnostic.ts'
import { MASKED } from '../placeholders/secrets.ts'
import { LOOKS_SECRET, withReplaced, writtenSecrets } from './written-secrets.ts'

const LONGEST_EXCERPT = 2000

/** Padding keeps the columns after a secret where they are. */
const masked = (secret: string): string => secret.replace(/[^\r\n]+/g, (part) => MASKED.padEnd(part.length))

const FILE_QUERY = /(\b(?:table|base_path)["']?\s*:\s*["']?https?:\/\/[^\s"'?]{1,2000}\?)([^\s"']+)/gi

/** The query of a file's address is often its signature. A placeholder in it stays, since an error may be about that. */
const withoutQueries = (text: string): string =>
  text.replace(
    FILE_QUERY,
    (_, start: string, query: string) =>
      start +
      query
        .split('&')
        .map((part) => (/\$\{|\{\{/.test(part) ? part : '*'.repeat(part.length)))
        .join('&'),
  )

/** A manifest's name and text, which turns offsets into places. */
export class SourceText {
  readonly file: string
  readonly text: string
  #lineStarts: number[] | undefined
  #shownLines: string[] | undefined

  constructor(file: string, text: string) {
    this.file = file
    this.text = text
  }

  span(offset: number, length: number): Span {
    const index = this.#lineAt(offset)
    const column = offset - (this.#lineStarts?.[index] ?? 0) + 1
    this.#shownLines ??= this.#masked().split('\n')
    const lineText = (this.#shownLines[index] ?? '').slice(0, column + LONGEST_EXCERPT).trimEnd()
    return { file: this.file, line: index + 1, column, length, lineText }
  }

  #lineAt(offset: number): number {
    this.#lineStarts ??= [0, ...Array.from(this.text.matchAll(/\n/g), ({ index }) => index + 1)]
    let [low, high] = [0, this.#lineStarts.length]
    while (high - low > 1) {
      const middle = (low + high) >> 1
      if ((this.#lineStarts[middle] ?? 0) <= offset) low = middle
      else high = middle
    }
    return low
  }

  #masked(): string {
    const { text } = this
    const edits = writtenSecrets(text).map(({ from, to }) => ({ from, to, text: masked(text.slice(from, to)) }))
    // On a line that is too broken to parse, only its look tells a secret.
    return withoutQueries(withReplaced(text, edits).replace(LOOKS_SECRET, masked))
  }
}
