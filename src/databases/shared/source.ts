import { createReadStream } from 'node:fs'
import type { ConnectorContext, SourceRows } from '../../connectors/connector.ts'
import { type TextField, textRows } from '../../connectors/text-rows.ts'
import { grouped, quoted } from '../../core/diagnostics/wording.ts'
import { type Column, scanned, valueIn } from '../../core/relation/relation.ts'
import { firstRow } from '../../core/relation/request.ts'
import { joined, sql } from '../../core/sql/sql.ts'
import { STR } from '../../core/values/types.ts'
import type { Fetch } from './dialect.ts'
import { type Mapping, type ServerColumn, sourceField } from './server-type.ts'
import { type SpooledRows, spool, wholeLines } from './spool.ts'
import { CHUNK_BYTES } from './tabbed-text.ts'

/** A source's lines as its server wrote them, if they mean just the same to these columns. */
export function linesFor(
  { text }: SourceRows,
  targets: readonly ServerColumn[],
  signal: AbortSignal,
): AsyncGenerator<Buffer> | undefined {
  const [part] = text?.table.parts ?? []
  const fits = targets.every(({ server: { form } }, index) => form && form === text?.fields[index]?.spelling)
  if (!fits || part?.width !== targets.length) return undefined
  // The file is opened only if the lines are read.
  return wholeLines({
    [Symbol.asyncIterator]: () =>
      createReadStream(part.source, { highWaterMark: CHUNK_BYTES, signal })[Symbol.asyncIterator](),
  })
}

/** Streams tabbed text into a temporary file, which the engine can scan as often as it must. */
export async function receiveRows(
  chunks: AsyncIterable<Buffer>,
  fetch: Fetch,
  context: ConnectorContext,
): Promise<SourceRows> {
  const { label, columns, request, select, isSorted } = fetch
  const sought = new Set(
    select.columns.flatMap(({ server }) => [server.review?.onlyIfSeen ?? [], server.printed?.unlessSeen ?? []].flat()),
  )
  const rows = await spool(chunks, select.columns.length, sought, context)
  const settled = await reviewValues(select.columns, rows, context)
  const places = new Map(select.columns.map((column, index) => [column, index]))
  const fields = columns.map((column): TextField => {
    const mapping = settled.get(column) ?? column.server
    const spelling = places.has(column) ? column.server.form : undefined
    const { decode, isPlain, printed } = mapping
    const isPrinted = printed && !(printed.unlessSeen && rows.seen.has(printed.unlessSeen))
    return { ...sourceField(column, mapping), decode, isPlain, isPrinted, spelling }
  })
  const { rowCount } = rows
  const part = { ...rows.part, columns: columns.map((column) => places.get(column) ?? null) }
  // A row's number is then not its place in the table.
  const among = request.filter || request.isUnordered ? ' of those fetched' : ''
  return {
    ...textRows([part], fields, context),
    ...(rowCount !== undefined && { count: async () => rowCount }),
    isSorted,
    locate: async (row) => `${label}, row ${grouped(row)}${among}`,
  }
}

/** The columns whose values call for another mapping than their declared type gave. */
async function reviewValues(
  columns: readonly ServerColumn[],
  rows: SpooledRows,
  context: ConnectorContext,
): Promise<Map<ServerColumn, Mapping>> {
  const cells = scanned(
    textRows(
      [rows.part],
      columns.map(({ name }) => ({ name, type: STR })),
      context,
    ),
  )
  const doubts = columns.flatMap((column, index) => {
    const { review } = column.server
    const isDue = review && (review.onlyIfSeen === undefined || rows.seen.has(review.onlyIfSeen))
    return isDue ? { column, review, measures: review.measures(valueIn(cells.columns[index] as Column)) } : []
  })
  const settled = new Map<ServerColumn, Mapping>()
  if (doubts.length === 0) return settled
  const query = sql`SELECT ${joined(doubts.flatMap(({ measures }) => measures))} FROM ${cells.node}`
  const measured = (await context.drive(firstRow(query))).map(Number)
  for (const { column, review, measures } of doubts) {
    const { mapping, notice } = review.judge(measured.splice(0, measures.length))
    if (mapping) settled.set(column, mapping)
    if (notice) context.emit({ kind: 'notice', level: 'warning', message: `column ${quoted(column.name)}: ${notice}` })
  }
  return settled
}
