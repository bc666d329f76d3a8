import { randomUUID } from 'node:crypto'
import type { ConnectorContext, SourceRows } from '../../connectors/connector.ts'
import { grouped } from '../../core/diagnostics/wording.ts'
import { type Sql, sql } from '../../core/sql/sql.ts'
import type { TextFile } from '../../files/text-streams.ts'
import { byteText, encoded } from './byte-text.ts'
import { type ColumnOptions, haveLikeNames, type JsonColumn, jsonColumnsAt } from './columns.ts'
import { JsonCursor } from './cursor.ts'
import { Flattener } from './flatten.ts'
import { canScan, scanLines } from './scan.ts'
import { type Batch, splitRows } from './split-rows.ts'
import { JsonSpool } from './spool.ts'
import { Survey } from './survey.ts'

export interface JsonTableOptions extends ColumnOptions {
  readonly limit?: number | undefined
  /** The name of a last column, for the label that rows are added with. */
  readonly labelColumn?: string | undefined
}

export interface JsonRows extends SourceRows {
  readonly hasLikeNames: boolean
}

/** Gathers JSON objects from any number of texts into one table, with the columns and types that all of them have. */
export class JsonTable {
  readonly survey: Survey

  readonly #options: JsonTableOptions
  readonly #context: ConnectorContext
  /** Between them they hold the rows, in order. */
  readonly #files: TextFile[] = []
  /** For each name that messages use, the number of rows before its first. */
  readonly #origins: { name: string; before: number }[] = []
  readonly #labelKey = `"${randomUUID()}"`
  #isLines = true
  #size = 0

  constructor(options: JsonTableOptions, context: ConnectorContext) {
    this.#options = options
    this.#context = context
    this.survey = new Survey(options)
  }

  /** The rows from here on are counted from 1, under this name. */
  begin(name: string): void {
    this.#origins.push({ name, before: this.survey.rowCount })
  }

  /** Takes rows that the survey has seen. */
  async add(rows: Batch, label?: string): Promise<void> {
    const last = this.#files.at(-1)
    const spool = last instanceof JsonSpool ? last : new JsonSpool(this.#context.scratch.file('jsonl'))
    if (spool !== last) this.#files.push(spool)
    const opening = label === undefined ? '' : `{${this.#labelKey}:${encoded(JSON.stringify(label))}`
    const labelled = opening ? rows.map((row) => opening + (row.includes(':') ? ',' : '') + row.slice(1)) : rows
    const lines = `${labelled.join('\n')}\n`
    this.#size += lines.length
    await spool.add(lines)
  }

  /** Takes a UTF-8 file whose rows the survey has seen, for the engine to read where it is. */
  addFile(file: TextFile & { size: number }, isLines: boolean): void {
    this.#files.push(file)
    this.#isLines &&= isLines
    this.#size += file.size
  }

  async finish(): Promise<JsonRows> {
    for (const file of this.#files) if (file instanceof JsonSpool) await file.finish()
    const { root, rowCount, hasEmptyArray } = this.survey
    const { labelColumn, limit } = this.#options
    const isBlank = root.children.size === 0 && (rowCount > 0 || !(hasEmptyArray || limit === 0))
    const label = labelColumn !== undefined && root.child(this.#labelKey)
    if (label) label.kinds.add('string')
    root.kinds.add('object')
    const columns = jsonColumnsAt(root, this.#options)
    const scan = await this.#scan(columns)
    return {
      fields: columns.map(({ name, type, isAllNull, place }) => ({
        name: place === label ? (labelColumn as string) : name,
        type,
        isAllNull,
      })),
      hasLikeNames: haveLikeNames(columns),
      isBlank,
      size: this.#size,
      scan: () => scan,
      count: async () => rowCount,
      locate: async (row) => {
        const origin = this.#origins.findLast(({ before }) => before < row)
        return `${origin?.name}, row ${grouped(row - (origin?.before ?? 0))}`
      },
    }
  }

  async #scan(columns: readonly JsonColumn[]): Promise<Sql> {
    const { root, rowCount, longestRow } = this.survey
    const { scratch, signal } = this.#context
    if (columns.length === 0 || rowCount === 0) return sql`(SELECT '' FROM range(${rowCount}))`
    const members = columns.map(({ place, type }) => ({ keys: place.keys, type }))
    const paths = this.#files.map(({ path }) => path)
    if (this.#isLines && !columns.some(({ isVerbatim }) => isVerbatim) && canScan(members))
      return scanLines(paths, members, longestRow)

    const [flattener, flat] = [new Flattener(root, columns), new JsonSpool(scratch.file('jsonl'))]
    for (const file of this.#files) {
      const cursor = new JsonCursor(file.name, byteText(file, 'utf-8', signal), flattener)
      for await (const _ of splitRows(cursor, [])) await flat.add(flattener.drain())
    }
    await flat.finish()
    return scanLines([flat.path], flattener.members, flattener.longestRow)
  }
}
