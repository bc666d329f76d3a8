/**
 * The format in which rows pass between the engine and a server: the default of both `COPY` and `LOAD DATA`. Cells
 * are separated by tabs, `\N` is null, and a backslash escapes. No cell holds a raw line break or needs quotes, so
 * the engine can split a file anywhere and read it on all its threads.
 */
import { createWriteStream } from 'node:fs'
import { pipeline } from 'node:stream/promises'
import { newSlot } from '../../core/sql/slot.ts'
import { EMPTY, joined, literal, type Sql, sql } from '../../core/sql/sql.ts'
import { errorCode, fileError } from '../../storage/file-errors.ts'
import type { ConnectorContext } from '../connector.ts'
import { ENGINE_LINE_LIMIT } from '../csv/scan.ts'
import { exactPath } from '../files/format.ts'

export const NULL_CELL = '\\N'
export const [TAB, NEWLINE, BACKSLASH, CAPITAL_N] = [9, 10, 92, 78]
export const CHUNK_BYTES = 1 << 20

/** What must be escaped besides the backslash, and the letter that stands for it. */
const ESCAPES = Object.entries({ '\t': 't', '\n': 'n', '\r': 'r' })
/** PostgreSQL writes three more. */
const WRITTEN_ESCAPES = [...ESCAPES, ...Object.entries({ '\b': 'b', '\f': 'f', '\v': 'v' })]

/** For each byte that must be escaped, its letter. Not a NUL: PostgreSQL would read `\0` and a digit as octal. */
export const ESCAPE_LETTERS = new Uint8Array(256)
for (const [character, letter] of [...ESCAPES, ['\\', '\\'] as const])
  ESCAPE_LETTERS[character.charCodeAt(0)] = letter.charCodeAt(0)

export function unescaped(cell: Sql): Sql {
  // Split at escaped backslashes first, so that `\\n` stays a backslash and an n.
  const [piece, backslash] = [newSlot(), literal('\\')]
  let plain = sql`${piece}`
  for (const [character, letter] of WRITTEN_ESCAPES)
    plain = sql`replace(${plain}, ${literal(`\\${letter}`)}, ${literal(character)})`
  const pieces = sql`list_transform(string_split(${cell}, ${literal('\\\\')}), lambda ${piece}: ${plain})`
  return sql`CASE WHEN contains(${cell}, ${backslash}) THEN list_aggregate(${pieces}, 'string_agg', ${backslash}) ELSE ${cell} END`
}

/** Rows from a server, in a temporary file. */
export interface Spool {
  readonly rowCount: number
  readonly size: number
  /** Those of the sought texts that are somewhere in it. */
  readonly seen: ReadonlySet<string>
  /** Something to select from, with the columns that `cellAt` names. */
  readonly scan: Sql
}

export const cellAt = (index: number): Sql => sql`f${index}`

/** Writes lines of `width` cells to a file. The sought texts are three characters long at most. */
export async function spool(
  chunks: AsyncIterable<Buffer>,
  width: number,
  sought: ReadonlySet<string>,
  { scratch, signal }: ConnectorContext,
): Promise<Spool> {
  const path = scratch.file('tsv')
  const seen = new Set<string>()
  let [size, rowCount, lineStart, longestLine] = [0, 0, 0, 0]
  let tail = ''
  // The engine would skip an empty line, so a lone cell gets an empty one after it.
  const cellCount = Math.max(2, width)
  async function* measured(): AsyncGenerator<Buffer | string> {
    // The engine would take the start of the first value for a byte-order mark, if it looked like one.
    yield `${Array.from({ length: cellCount }, () => '-').join('\t')}\n`
    for await (const chunk of chunks) {
      const seam = tail + chunk.toString('latin1', 0, 2)
      for (const text of sought) if (seam.includes(text) || chunk.includes(text)) seen.add(text)
      tail = (tail + chunk.toString('latin1', Math.max(0, chunk.length - 2))).slice(-2)
      for (let at = chunk.indexOf(NEWLINE); at >= 0; at = chunk.indexOf(NEWLINE, at + 1)) {
        longestLine = Math.max(longestLine, size + at - lineStart)
        lineStart = size + at
        rowCount++
      }
      size += chunk.length
      yield width > 1 ? chunk : Buffer.from(chunk.toString('latin1').replaceAll('\n', '\t\n'), 'latin1')
    }
  }
  await pipeline(measured(), createWriteStream(path, { highWaterMark: CHUNK_BYTES }), { signal }).catch(
    (error: unknown) => Promise.reject(errorCode(error) && !signal.aborted ? fileError(error, 'write', path) : error),
  )
  return { rowCount, size, seen, scan: scanTabbed(path, cellCount, longestLine + 16) }
}

function scanTabbed(path: string, width: number, longestLine: number): Sql {
  const columns = Array.from({ length: width }, (_, index) => sql`${cellAt(index)}: 'VARCHAR'`)
  const room =
    longestLine > ENGINE_LINE_LIMIT ? sql`, max_line_size = ${longestLine}, buffer_size = ${longestLine * 2}` : EMPTY
  const layout = sql`delim = ${literal('\t')}, quote = '', escape = '', new_line = '\\n', nullstr = ${literal(NULL_CELL)}`
  return sql`read_csv(${exactPath(path)}, auto_detect = false, hive_partitioning = false, compression = 'none', header = true, columns = {${joined(columns)}}, ${layout}${room})`
}
