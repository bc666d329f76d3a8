import { copyFile } from 'node:fs/promises'
import { diagnosticsOf, HydraError } from '../../core/diagnostics/diagnostic.ts'
import { quoted } from '../../core/diagnostics/wording.ts'
import type { JsonDestination } from '../../core/endpoints/json.ts'
import { guarded, offenders } from '../../core/relation/checks.ts'
import { selectInOrder } from '../../core/relation/order.ts'
import { type Relation, textIn, valueIn } from '../../core/relation/relation.ts'
import type { StepContext } from '../../core/relation/step.ts'
import { anyOf, joined, literal, NULL, sql } from '../../core/sql/sql.ts'
import { asJson } from '../../core/values/text.ts'
import type { ConnectorContext, Load } from '../connector.ts'
import { columnsNamed, type DataFile, type ExistingFile, type FormatWriter, isGzip } from '../files/format.ts'
import { byteChunks, type Piece, writePieces } from '../files/text-streams.ts'
import { type Framing, VERBATIM, writeLines } from '../files/write-lines.ts'
import { isJsonLines, readJsonFile } from './read.ts'

const ARRAY: Framing = { opening: '[\n', between: ',\n', closing: '\n]\n', empty: '[]\n' }
const LINES: Framing = { opening: '', between: '\n', closing: '\n', empty: '' }

function withFiniteFloats(rows: Relation, step: StepContext): Relation {
  const floats = rows.columns.filter(({ type }) => type.kind === 'float')
  if (floats.length === 0) return rows
  const isBad = anyOf(floats.map((column) => sql`NOT isfinite(${valueIn(column)})`))
  return guarded(rows, isBad, function* () {
    const [first] = yield* offenders(rows, isBad, floats.map(textIn))
    const index = first?.values.findIndex((value) => /inf|nan/.test(value ?? '')) ?? -1
    throw step.error(
      `column ${quoted(floats[index]?.name ?? '')}: JSON has no way to write ${first?.values[index]}${first?.place}`,
      { hint: 'Cast the column to str first.' },
    )
  })
}

/** Each object is put together as text: the engine's own JSON writer would round decimals and merge `id` with `ID`. */
async function writeObjects(
  { rows, step }: Load,
  names: readonly string[],
  path: string,
  framing: Framing,
  context: ConnectorContext,
): Promise<number> {
  const parts = columnsNamed(rows, names).flatMap((column, index) => [
    literal(`${index === 0 ? '' : ','}${JSON.stringify(names[index])}:`),
    sql`coalesce(${column ? asJson(valueIn(column), column.type) : NULL}, 'null')`,
  ])
  const object = sql`concat(${joined([literal('{'), ...parts, literal('}')])})`
  return writeLines(selectInOrder(withFiniteFloats(rows, step), [object]), path, framing, VERBATIM, context)
}

export function jsonWriter({ load: { table } }: JsonDestination, context: ConnectorContext): FormatWriter {
  const { signal, scratch } = context
  const compresses = isGzip(table)
  const namesOf = ({ rows }: Load): string[] => rows.columns.map(({ name }) => name)

  async function writeWhole(load: Load, staged: string, framing: Framing): Promise<number> {
    const plain = compresses ? scratch.file('json') : staged
    const count = await writeObjects(load, namesOf(load), plain, framing, context)
    if (compresses) await writePieces(byteChunks(plain, signal), staged, { compresses, signal })
    return count
  }

  async function inspect(file: DataFile): Promise<ExistingFile> {
    // Nested objects and mixed kinds stay as they are, so that a rewrite gives them back unchanged.
    const old = await readJsonFile(
      file,
      { encoding: 'utf-8', staysWhole: (name) => name !== '', keepsKinds: true },
      context,
    ).catch(aboutTarget)
    return {
      fields: old.fields,
      read: async () => old,
      async write(load, staged) {
        const { length, isArray } = await contentOf(file, signal)
        if (load.mode !== 'append' || (await old.count()) === 0)
          return writeWhole(load, staged, isArray ? ARRAY : LINES)
        const added = scratch.file('json')
        const names = [...old.fields, ...load.added].map(({ name }) => name)
        const count = await writeObjects(
          load,
          names,
          added,
          isArray ? { ...ARRAY, opening: ',\n' } : { ...LINES, opening: '\n' },
          context,
        )
        async function* pieces(): AsyncGenerator<Piece> {
          let left = length
          for await (const bytes of byteChunks(file.path, signal)) {
            if (left > 0) yield bytes.subarray(0, left)
            left -= bytes.length
          }
          yield* byteChunks(added, signal)
        }
        await (count === 0 ? copyFile(file.path, staged) : writePieces(pieces(), staged, { compresses, signal }))
        return count
      },
    }
  }

  return { inspect, create: (load, staged) => writeWhole(load, staged, isJsonLines(table) ? LINES : ARRAY) }
}

/** Where the last object ends, and whether an array closes after it. */
async function contentOf(file: DataFile, signal: AbortSignal): Promise<{ length: number; isArray: boolean }> {
  let [offset, length, lastBracket] = [0, 0, -1]
  for await (const bytes of byteChunks(file.path, signal)) {
    const [brace, bracket] = [bytes.lastIndexOf('}'), bytes.lastIndexOf(']')]
    if (brace >= 0) length = offset + brace + 1
    if (bracket >= 0) lastBracket = offset + bracket
    offset += bytes.length
  }
  return { length, isArray: lastBracket >= length }
}

/** The reader's advice names options that only a source has. */
function aboutTarget(error: unknown): never {
  if (!(error instanceof HydraError)) throw error
  const hint =
    'Rows can be added only to an array of objects, or to one object on each line, in UTF-8. Otherwise use mode: replace.'
  throw new HydraError(diagnosticsOf(error).map((one) => ({ ...one, hint })))
}
