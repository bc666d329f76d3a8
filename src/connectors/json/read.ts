import { Readable } from 'node:stream'
import { parseJsonPath } from '../../core/values/json.ts'
import type { ConnectorContext, SourceRows } from '../connector.ts'
import { type TextFile, textChunks } from '../files/text-streams.ts'
import { JsonCursor } from './cursor.ts'
import { type JsonTableOptions, jsonTable } from './json-table.ts'
import { type JsonRow, splitRows } from './split-rows.ts'

export const isJsonLines = (path: string): boolean => /\.(?:jsonl|ndjson)(?:\.gz)?$/i.test(path)

export interface JsonReadOptions extends Pick<JsonTableOptions, 'limit' | 'staysWhole' | 'declared'> {
  readonly encoding: string
  readonly jsonPath?: string | undefined
}

export async function splitFile(
  file: TextFile,
  { encoding, jsonPath }: JsonReadOptions,
  signal: AbortSignal,
): Promise<{ rows: AsyncIterable<JsonRow[]>; cursor: JsonCursor }> {
  const cursor = new JsonCursor(file.name, textChunks(file, encoding, signal))
  // The name says that a lone object is a row, whatever arrays it holds.
  const path = jsonPath === undefined ? (isJsonLines(file.path) ? [] : undefined) : parseJsonPath(jsonPath)
  const hasNoLines = isJsonLines(file.path) && (await cursor.next()) === ''
  return { rows: hasNoLines ? Readable.from([]) : splitRows(cursor, path), cursor }
}

export async function readJsonFile(
  file: TextFile,
  options: JsonReadOptions,
  context: ConnectorContext,
): Promise<SourceRows> {
  const { rows, cursor } = await splitFile(file, options, context.signal)
  return jsonTable(rows, { ...options, name: file.name, hasLongNumbers: () => cursor.hasLongNumbers }, context)
}
