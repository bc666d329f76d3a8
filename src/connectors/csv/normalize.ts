import type { CsvReadOptions } from '../../core/endpoints/csv.ts'
import { type TextFile, writePieces } from '../files/text-streams.ts'
import type { Layout } from './layout.ts'
import { RegularLines } from './regular-lines.ts'
import { type Row, RowReader } from './rows.ts'
import type { RegularCsv } from './scan.ts'

export interface Normalized {
  readonly csv: RegularCsv
  readonly rowCount: number
  readonly blankLines: number
  /** For each column, whether any row has a value in it. */
  readonly isFilled: readonly boolean[]
}

/** Rewrites any file that can be read at all as a regular one, in flat memory. */
export async function normalize(
  file: TextFile,
  layout: Layout,
  options: CsvReadOptions,
  path: string,
  signal: AbortSignal,
  limit?: number,
): Promise<Normalized> {
  const reader = new RowReader(file, layout, options, limit)
  const lines = new RegularLines(path, layout.names.length)
  const nulls = options.null_values.length > 0 ? new Set(options.null_values) : undefined
  const isFilled = layout.names.map(() => false)

  const valuesOf = ({ fields, quoted }: Row): (string | null)[] =>
    fields.map((field, index) => {
      if ((field === '' || nulls?.has(field)) && (layout.quotesAll || !quoted[index])) return null
      isFilled[index] ||= field.trim() !== ''
      return field
    })

  async function* pieces(): AsyncGenerator<string> {
    for await (const rows of reader.batches(signal)) yield rows.map((row) => lines.lineOf(valuesOf(row))).join('')
  }

  await writePieces(pieces(), path, { signal })
  return { csv: lines.csv, rowCount: reader.rowCount, blankLines: reader.blankLines, isFilled }
}
