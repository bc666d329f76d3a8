import { problem } from '../../core/diagnostics/diagnostic.ts'
import { grouped, quoted } from '../../core/diagnostics/wording.ts'
import { type JsonValues, jsonColumns } from '../../core/relation/json-columns.ts'
import { joined, type Sql, sql } from '../../core/sql/sql.ts'
import { withLongNumbersMarked } from '../../core/values/json.ts'
import { EngineError } from '../../engine/engine.ts'
import type { ConnectorContext, SourceRows } from '../connector.ts'
import { scanCsv } from '../csv/scan.ts'
import { writePieces } from '../files/text-streams.ts'
import { RepeatedKey, Shapes } from './shapes.ts'
import type { JsonRow } from './split-rows.ts'

export interface JsonTableOptions extends Pick<JsonValues, 'staysWhole' | 'declared'> {
  /** How messages name where the rows came from. */
  readonly name: string
  readonly limit?: number | undefined
  /** Asked once all the rows have been taken. */
  hasLongNumbers(): boolean
}

// JSON text cannot hold this character, so it needs no quoting.
const SEPARATOR = '\x01'
const BYTES_PER_CHARACTER = 3

/** Makes a table of JSON objects, each on one line, with the columns and types that all of them together have. */
export async function jsonTable(
  batches: AsyncIterable<readonly JsonRow[]>,
  options: JsonTableOptions,
  context: ConnectorContext,
): Promise<SourceRows> {
  const { name, limit = Number.POSITIVE_INFINITY } = options
  const path = context.scratch.file('lines')
  let [rowCount, size, longest] = [0, 0, 0]
  const shapes = new Shapes()
  function isKnown(text: string, line: number): boolean {
    try {
      return shapes.isKnown(text)
    } catch (error) {
      if (!(error instanceof RepeatedKey)) throw error
      throw problem(
        `${placeOf(name, rowCount, line)}, has the key ${quoted(error.message)} twice, and one value would be lost`,
      )
    }
  }
  async function* lines(): AsyncGenerator<string> {
    for await (const rows of batches) {
      let piece = ''
      for (const { text, line } of rows.slice(0, limit - rowCount)) {
        rowCount++
        // Only a row of a new shape can be at fault, or add a column, so only it needs a number and a line.
        piece += isKnown(text, line)
          ? `${SEPARATOR}${SEPARATOR}${text}\n`
          : `${rowCount}${SEPARATOR}${line}${SEPARATOR}${text}\n`
        longest = Math.max(longest, text.length)
      }
      size += piece.length
      yield piece
      if (rowCount >= limit) return
    }
  }
  await writePieces(lines(), path, { signal: context.signal })

  const from = scanCsv({
    path,
    width: 3,
    hasHeader: false,
    delimiter: SEPARATOR,
    quote: '',
    longestRow: longest * BYTES_PER_CHARACTER + 40,
  })
  const hasMarks = options.hasLongNumbers()
  const json = hasMarks ? withLongNumbersMarked(sql`f2`) : sql`f2`
  const { columns: found, extracted } = await context
    .drive(
      jsonColumns({ ...options, from, json, order: sql`CAST(f0 AS BIGINT)`, isTelling: sql`f0 IS NOT NULL`, hasMarks }),
    )
    .catch((error: unknown) => explainBadRow(error, from, name, context))
  const columns = rowCount > 0 ? found : []
  const values = columns.map(({ value }) => value(sql`cells`))
  return {
    fields: columns.map(({ value, ...field }) => field),
    size,
    scan: () =>
      sql`(SELECT ${values.length > 0 ? joined(values) : sql`1`} FROM (SELECT ${extracted} AS cells, f2 FROM ${from}))`,
    count: async () => rowCount,
    locate: async (row) => `${name}, row ${grouped(row)}`,
  }
}

const placeOf = (name: string, row: number, line: number): string =>
  `${name}, row ${grouped(row)}, which starts on line ${grouped(line)}`

async function explainBadRow(
  error: unknown,
  from: Sql,
  name: string,
  { engine, signal }: ConnectorContext,
): Promise<never> {
  if (!(error instanceof EngineError && error.isAboutData)) throw error
  const query = sql`SELECT f0, f1, f2 FROM ${from} WHERE f0 IS NOT NULL AND TRY(json_structure(f2)) IS NULL ORDER BY CAST(f0 AS BIGINT) LIMIT 1`
  const [row, line, text = ''] = ((await engine.rows(query.render(), { signal }))[0] ?? []).map(String)
  if (row === undefined) throw error
  const own = await engine
    .rows(sql`SELECT json_structure(f2) FROM ${from} WHERE f0 = CAST(${Number(row)} AS VARCHAR)`.render(), { signal })
    .then(
      () => error,
      (cause: Error) => cause,
    )
  const cause = /(?<=of input: ).*?(?=\.\s+Input:)/s.exec(own.message)?.[0] ?? 'it cannot be parsed'
  const hint = /^\{\s*['\w]/.test(text) ? 'Keys and strings are written in "double quotes".' : undefined
  throw problem(`${placeOf(name, Number(row), Number(line))}, is not valid JSON: ${cause}`, { hint }, { cause: error })
}
