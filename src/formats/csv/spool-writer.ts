import { appendFileSync, statSync } from 'node:fs'
import { setImmediate } from 'node:timers/promises'
import type { ConnectorContext } from '../../connectors/connector.ts'
import { ownPart, type TextField, textRows } from '../../connectors/text-rows.ts'
import type { Column } from '../../core/relation/relation.ts'
import { sql } from '../../core/sql/sql.ts'
import { STR, sqlType } from '../../core/values/types.ts'
import type { SpoolWriter } from '../../files/format.ts'
import type { Spool } from '../../files/spool.ts'
import { OWN_CSV } from '../../text/dialect.ts'
import { canBeFormula } from './formulas.ts'
import { type CsvStyle, isPlainUtf8, printingOf } from './write.ts'

/** A value such as `-inf` keeps its type, since as a text it would be taken for a formula. */
function fieldOf(column: Column): TextField {
  const { name, type } = column
  if (canBeFormula(column)) return { name, type: STR }
  return { name, type, isPrinted: true, decode: (cell) => sql`CAST(${cell} AS ${sqlType(type)})` }
}

/** A spool's lines are the file's own, as long as that is plain UTF-8. */
export function spoolWriter(
  { columns, opening }: { columns: readonly Column[]; opening: string },
  style: CsvStyle,
  context: ConnectorContext,
): SpoolWriter | undefined {
  const printing = printingOf(columns, style)
  if (!printing || !isPlainUtf8(style)) return undefined

  let spare = new ArrayBuffer(0)
  function bufferOf(length: number): ArrayBuffer {
    if (spare.byteLength < length) spare = new ArrayBuffer(2 * length)
    return spare
  }

  async function write(spool: Spool, path: string): Promise<void> {
    appendFileSync(path, opening)
    for (const { buffer, length } of spool.read(bufferOf)) {
      appendFileSync(path, new Uint8Array(buffer, 0, length))
      await setImmediate()
      context.signal.throwIfAborted()
    }
  }

  return {
    ...printing,
    write,
    // Read as a user's file is, it would lose its blank rows.
    async read(spool, path) {
      await write(spool, path)
      const dialect = { ...OWN_CSV, delimiter: style.delimiter, quote: style.quote }
      const part = { ...ownPart(path, statSync(path).size, columns.length, dialect), start: Buffer.byteLength(opening) }
      return textRows([part], columns.map(fieldOf), context)
    },
  }
}
