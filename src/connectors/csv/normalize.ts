import type { CsvReadOptions } from '../../core/endpoints/csv.ts'
import { type TextFile, writePieces } from '../files/text-streams.ts'
import type { Layout } from './layout.ts'
import { type Row, RowReader } from './rows.ts'
import type { RegularCsv } from './scan.ts'

export interface Normalized {
  /** It has one more column than the layout, always empty, so that no row is a blank line. */
  readonly csv: RegularCsv
  readonly rowCount: number
  readonly blankLines: number
  /** For each column, whether any row has a value in it. */
  readonly isFilled: readonly boolean[]
}

const NEEDS_QUOTES = /[",\r\n]|^\ufeff/
const BYTES_PER_CHARACTER = 3

/** Rewrites any file that can be read at all as a regular one, in flat memory. */
export async function normalize(
  file: TextFile,
  layout: Layout,
  options: CsvReadOptions,
  path: string,
  signal: AbortSignal,
  limit = Number.POSITIVE_INFINITY,
): Promise<Normalized> {
  const reader = new RowReader(file, layout, options)
  const nulls = options.null_values.length > 0 ? new Set(options.null_values) : undefined
  const isFilled = layout.names.map(() => false)
  let [rowCount, longest, hasLineBreaks] = [0, 0, false]

  function lineOf({ fields, quoted }: Row): string {
    let line = ''
    for (let index = 0; index < fields.length; index++) {
      const field = fields[index] as string
      if ((field === '' || nulls?.has(field)) && (layout.quotesAll || !quoted[index])) {
        line += ','
        continue
      }
      if (!isFilled[index] && field.trim() !== '') isFilled[index] = true
      if (field !== '' && !NEEDS_QUOTES.test(field)) line += `${field},`
      else {
        hasLineBreaks ||= /[\r\n]/.test(field)
        line += `"${field.replaceAll('"', '""')}",`
      }
    }
    longest = Math.max(longest, line.length)
    return line
  }

  async function* pieces(): AsyncGenerator<string> {
    if (limit === 0) return
    for await (const rows of reader.batches(signal)) {
      let text = ''
      for (const row of rows) {
        text += `${lineOf(row)}\n`
        if (++rowCount === limit) break
      }
      yield text
      if (rowCount === limit) return
    }
  }

  await writePieces(pieces(), path, { signal })
  const csv = {
    path,
    width: layout.names.length + 1,
    hasHeader: false,
    hasLineBreaks,
    longestRow: longest * BYTES_PER_CHARACTER,
  }
  return { csv, rowCount, blankLines: reader.blankLines, isFilled }
}
