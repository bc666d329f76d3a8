import { isUtf8 } from 'node:buffer'
import type { CsvReadOptions } from '../../core/endpoints/csv.ts'
import { byteChunks } from '../files/text-streams.ts'
import type { Layout } from './layout.ts'
import { ENGINE_LINE_LIMIT } from './scan.ts'

/** Lines are matched in runs, since each call into the pattern costs as much as a short line. */
const RUN = 32
/** Past this, the pattern would take longer to compile than the file to tokenize. */
const WIDEST_UNROLLED = 64

/** Whether the top of a file allows the engine to read it directly. `countRegularRows` judges the rest. */
export function mayBeRegular(layout: Layout, options: CsvReadOptions): boolean {
  const { names, delimiter, quote, headerText, preamble, skipsSpace } = layout
  return (
    new TextDecoder(options.encoding).encoding === 'utf-8' &&
    preamble === '' &&
    !skipsSpace &&
    !options.skip_footer &&
    /^[\t!-~]?$/.test(delimiter) &&
    !/[\r\n]/.test(headerText) &&
    (!options.header || names.every(Boolean)) &&
    options.null_values.every((value) => !value.includes(delimiter || ',') && !value.includes(quote || '"'))
  )
}

const escaped = (character: string): string =>
  character ? `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}` : ''

/** A line that is not blank, has the right number of fields, and has quotes only around a whole field on one line. */
function linePattern({ names, delimiter, quote, newline }: Layout, allowsQuotes: boolean): string {
  const [d, q, end] = [escaped(delimiter || ','), escaped(quote), Array.from(newline, escaped).join('')]
  const bare = `[^${d}${q}\\r\\n]*`
  const field = allowsQuotes ? `(?:${q}[^${q}\\r\\n]*(?:${q}${q}[^${q}\\r\\n]*)*${q}|${bare})` : bare
  const others =
    names.length <= WIDEST_UNROLLED ? `${d}${field}`.repeat(names.length - 1) : `(?:${d}${field}){${names.length - 1}}`
  return `(?![${d}${q} \\t]*${end})${field}${others}${end}`
}

class LineCounter {
  count = 0
  readonly #patterns = new Map<boolean, [RegExp, RegExp]>()
  readonly #layout: Layout

  constructor(layout: Layout) {
    this.#layout = layout
  }

  /** Counts the regular lines at the start of `text`, and gives where they end. */
  take(text: string): number {
    const hasQuotes = this.#layout.quote !== '' && text.includes(this.#layout.quote)
    const [run, single] = this.#patternsFor(hasQuotes)
    let at = 0
    for (run.lastIndex = at; run.test(text); at = run.lastIndex) this.count += RUN
    for (single.lastIndex = at; single.test(text); at = single.lastIndex) this.count++
    return at
  }

  #patternsFor(hasQuotes: boolean): [RegExp, RegExp] {
    const line = linePattern(this.#layout, hasQuotes)
    const patterns = this.#patterns.get(hasQuotes) ?? [new RegExp(`(?:${line}){${RUN}}`, 'y'), new RegExp(line, 'y')]
    this.#patterns.set(hasQuotes, patterns)
    return patterns
  }
}

/**
 * The number of rows, if every line is one that the engine is known to read rightly; otherwise undefined.
 * The engine can drop the rest of a file at a malformed line, with no error, so it is trusted with no other.
 */
export async function countRegularRows(
  path: string,
  layout: Layout,
  options: CsvReadOptions,
  signal: AbortSignal,
): Promise<number | undefined> {
  const counter = new LineCounter(layout)
  // Each byte is one character here. No mark of the format can be part of a longer UTF-8 sequence.
  let rest = ''
  let lastLine = ''
  let isFirst = true
  for await (const bytes of byteChunks(path, signal)) {
    const chunk = bytes.toString(
      'latin1',
      isFirst && bytes.readUIntBE(0, Math.min(3, bytes.length)) === 0xefbbbf ? 3 : 0,
    )
    isFirst = false
    const [firstEnd, lastEnd] = [
      chunk.indexOf(layout.newline.slice(-1)) + 1,
      chunk.lastIndexOf(layout.newline.slice(-1)) + 1,
    ]
    // The line that straddles two chunks is taken by itself, which saves copying the chunk.
    rest += chunk.slice(0, firstEnd || undefined)
    if (rest.length > ENGINE_LINE_LIMIT / 2) return undefined
    if (firstEnd === 0) continue
    if (
      !isUtf8(Buffer.from(rest, 'latin1')) ||
      !isUtf8(bytes.subarray(bytes.length - chunk.length + firstEnd, bytes.length - chunk.length + lastEnd))
    )
      return undefined
    for (const lines of [rest, chunk.slice(firstEnd, lastEnd)]) {
      const end = counter.take(lines)
      if (end > 0) lastLine = lines.slice(lines.lastIndexOf(layout.newline.slice(-1), end - 2) + 1, end)
      if (end < lines.length) return undefined
    }
    rest = chunk.slice(lastEnd)
  }
  if (rest) {
    lastLine = rest + layout.newline
    if (!isUtf8(Buffer.from(rest, 'latin1')) || counter.take(lastLine) < lastLine.length) return undefined
  }
  const mayBeTotal = options.skip_footer === undefined && /^\W*(?:grand\W+)?total/i.test(lastLine)
  return mayBeTotal ? undefined : counter.count - (options.header ? 1 : 0)
}
