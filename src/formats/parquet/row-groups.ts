import manifest from '../../../package.json' with { type: 'json' }
import type { Assembler } from '../../connectors/connector.ts'
import { ownKernel } from '../../text/kernel.ts'
import type { PrintResult } from '../../text/tasks.ts'
import { type ChunkColumn, ColumnChunk, lengthOf } from './column-chunk.ts'
import { FILE, footerBytes, MAGIC, ROW_GROUP } from './metadata.ts'
import { type Struct, StructWriter, setCount, setStructs, setText } from './thrift.ts'

/** As many as the engine puts in a row group. */
const GROUP_ROWS = 122_880
const GROUP_BYTES = 1 << 26
/** Each block gives a page, however few rows a filter has left of it, and their headers add up. */
const GROUP_PAGES = 1000
/** Some readers trust a file's statistics only if its writer is named in this form. */
const CREATED_BY = `Hydra version ${manifest.version} (build ${manifest.version})`

/** Makes a Parquet file of the pages of blocks. `footer` is that of a file with the same columns and no rows. */
export class RowGroups implements Assembler {
  readonly #footer: Struct
  readonly #columns: readonly ChunkColumn[]
  readonly #groups: Buffer[] = []
  #chunks: ColumnChunk[] = []
  #offset = MAGIC.length
  #rows = 0
  #group = { rows: 0, pages: 0 }

  constructor(footer: Struct, columns: readonly ChunkColumn[]) {
    this.#footer = footer
    this.#columns = columns
  }

  add({ rows, columns }: PrintResult, buffer: ArrayBuffer): Uint8Array[] {
    if (!columns) return []
    if (this.#group.rows === 0) {
      this.release()
      this.#chunks = this.#columns.map((column) => new ColumnChunk(column))
    }
    for (const [index, column] of columns.entries()) this.#chunks[index]?.add(column, rows, buffer)
    this.#group.rows += rows
    const isFull = this.#group.rows >= GROUP_ROWS || ++this.#group.pages >= GROUP_PAGES || this.#size >= GROUP_BYTES
    return isFull ? this.#endGroup() : []
  }

  finish(): Uint8Array[] {
    const last = this.#group.rows > 0 ? this.#endGroup() : []
    const footer = new Map(this.#footer)
    setCount(footer, FILE.rowCount, this.#rows)
    setStructs(footer, FILE.rowGroups, this.#groups)
    setText(footer, FILE.createdBy, CREATED_BY)
    return [...last, footerBytes(footer)]
  }

  release(): void {
    for (const chunk of this.#chunks.splice(0)) chunk.release()
  }

  get #size(): number {
    return this.#chunks.reduce((sum, { plainSize }) => sum + plainSize, 0)
  }

  #endGroup(): Buffer[] {
    const start = this.#offset
    const chunks = this.#chunks.map((chunk) => {
      const finished = chunk.finish(this.#offset)
      this.#offset += lengthOf(finished.bytes)
      return finished
    })
    const descriptions = chunks.map(({ description }) => description)
    const group = new StructWriter()
      .structs(ROW_GROUP.columns, descriptions)
      .int64(ROW_GROUP.plainSize, this.#size)
      .int64(ROW_GROUP.rowCount, this.#group.rows)
      .int64(ROW_GROUP.offset, start)
      .int64(ROW_GROUP.size, this.#offset - start)
    this.#groups.push(group.end())
    this.#rows += this.#group.rows
    this.#group = { rows: 0, pages: 0 }
    return chunks.flatMap(({ bytes }) => bytes.map(({ start, end }) => ownKernel().bytes.subarray(start, end)))
  }
}
