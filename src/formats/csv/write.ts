import { copyFile } from 'node:fs/promises'
import { type ConnectorContext, FormulaFound, type PrintedCell, type PrintedRows } from '../../connectors/connector.ts'
import { problem } from '../../core/diagnostics/diagnostic.ts'
import { quoted } from '../../core/diagnostics/wording.ts'
import { csvReadOptions } from '../../core/endpoints/csv.ts'
import { selectInOrder } from '../../core/relation/order.ts'
import { type Column, type Relation, textIn, valueIn } from '../../core/relation/relation.ts'
import { EMPTY, literal, NULL, Sql, sql } from '../../core/sql/sql.ts'
import { anyCharacter } from '../../core/values/text.ts'
import { byteChunks, type Piece, textChunks, writePieces } from '../../files/text-streams.ts'
import { VERBATIM, writeLines } from '../../files/write-lines.ts'
import { SEPARATORS } from './find-header.ts'
import { canBeFormula, disarmed, disarmedName, refuseFormulaNames, refusingFormulas } from './formulas.ts'
import { readLayout } from './layout.ts'

export interface CsvStyle {
  readonly delimiter: string
  readonly quote: string
  readonly newline: string
  readonly quotesAll: boolean
  readonly encoding: string
  readonly compresses: boolean
  /** What becomes of text that a spreadsheet would run. */
  readonly formulas: 'write' | 'disarm' | 'refuse'
}

export const PLAIN_STYLE: CsvStyle = {
  delimiter: ',',
  quote: '"',
  newline: '\n',
  quotesAll: false,
  encoding: 'utf-8',
  compresses: false,
  formulas: 'write',
}

export const isPlainUtf8 = ({ encoding, compresses }: CsvStyle): boolean =>
  new TextDecoder(encoding).encoding === 'utf-8' && !compresses

/** What a number or a date may hold. The kernel prints those without looking for anything to quote. */
const IN_VALUES = /[\w .+()-]/

/** The quick way to print floats takes time and memory to set up for each column. */
const MOST_PRINTED_QUICKLY = 100

/** A name that holds any likely separator is quoted, so that the separator in use is found again. */
export function headerText(names: readonly string[], { delimiter, quote, quotesAll, formulas }: CsvStyle): string {
  if (formulas === 'refuse') refuseFormulaNames(names)
  const special = [...SEPARATORS, delimiter, quote, '\r', '\n']
  const written = names.map((given) => {
    const name = formulas === 'disarm' ? disarmedName(given) : given
    return quotesAll || special.some((mark) => name.includes(mark))
      ? quote + name.replaceAll(quote, quote + quote) + quote
      : name
  })
  return written.join(delimiter)
}

function cellOf(column: Column | undefined, { formulas }: CsvStyle): PrintedCell {
  return column && formulas === 'disarm' && canBeFormula(column) ? disarmed(textIn(column)) : column
}

function textOf(cell: PrintedCell, isWide: boolean): Sql {
  if (!cell || cell instanceof Sql) return cell ?? NULL
  return isWide && cell.type.kind === 'float' ? valueIn(cell) : textIn(cell)
}

/** A lone cell is also quoted where it would be a blank line, and if it holds one of `separators`. */
function loneCell(text: Sql, { quote, delimiter, quotesAll }: CsvStyle, separators: readonly string[]): Sql {
  const marks = anyCharacter([...separators, delimiter, quote, '\r', '\n'].join(''))
  const inQuotes = sql`${literal(quote)} || replace(${text}, ${literal(quote)}, ${literal(quote + quote)}) || ${literal(quote)}`
  return quotesAll
    ? inQuotes
    : sql`CASE WHEN regexp_matches(${text}, ${literal(`${marks}|^[ \\t]*$`)}) THEN ${inQuotes} ELSE ${text} END`
}

/** How the kernel prints these columns, if it can. */
export function printingOf(
  columns: CsvOutput['columns'],
  style: CsvStyle,
): Pick<PrintedRows, 'cells' | 'style'> | undefined {
  const hasUsualMarks = Buffer.byteLength(style.delimiter) === 1 && !IN_VALUES.test(style.delimiter + style.quote)
  if (columns.length < 2 || !hasUsualMarks) return undefined
  const cells = columns.map((column) => cellOf(column, style))
  return { cells, style: { ...style, refusesFormulas: style.formulas === 'refuse' } }
}

/** Writes the opening, and then one line for each row, as UTF-8. */
async function writeRows(output: CsvOutput, path: string, style: CsvStyle, context: ConnectorContext): Promise<number> {
  const { rows, columns, opening } = output
  const printing = printingOf(columns, style)
  if (printing && context.canSplice(rows)) {
    try {
      return await context.print({ ...printing, rows, opening }, path)
    } catch (error) {
      if (!(error instanceof FormulaFound)) throw error
    }
  }
  return copyRows(
    { ...output, rows: style.formulas === 'refuse' ? refusingFormulas(rows) : rows },
    path,
    style,
    context,
  )
}

/** Has the engine write the file, on all its threads. */
async function copyRows(
  { rows, columns, opening, after }: CsvOutput,
  path: string,
  style: CsvStyle,
  context: ConnectorContext,
): Promise<number> {
  const { delimiter, quote, newline, quotesAll } = style
  const write = (cells: readonly Sql[], options: Sql): Promise<number> =>
    writeLines(
      selectInOrder(rows, cells),
      path,
      { opening, between: newline, closing: newline, empty: opening },
      options,
      context,
    )
  const cells = columns.map((column) => textOf(cellOf(column, style), columns.length > MOST_PRINTED_QUICKLY))
  const [only] = cells
  if (!only || cells.length > 1) {
    return write(
      cells,
      sql`DELIMITER ${literal(delimiter)}, QUOTE ${literal(quote)}, ESCAPE ${literal(quote)}${quotesAll ? sql`, FORCE_QUOTE *` : EMPTY}`,
    )
  }
  // No header shows the separator here, so lines such as `a;b` could be read back as a table under a title.
  if (after === undefined) {
    const count = await write([loneCell(only, style, [])], VERBATIM)
    const layout = await readLayout(
      { path, name: path },
      csvReadOptions.parse({ quotechar: quote, header: true }),
      context.signal,
    ).catch(() => undefined)
    if (layout?.names.length === 1) return count
  }
  return write([loneCell(only, style, SEPARATORS)], VERBATIM)
}

export interface CsvOutput {
  readonly rows: Relation
  /** One for each field of a line; undefined leaves it empty. */
  readonly columns: readonly (Column | undefined)[]
  /** What comes before the first row. */
  readonly opening: string
  /** A file whose bytes come before that. */
  readonly after?: string
}

export async function writeCsv(
  output: CsvOutput,
  path: string,
  style: CsvStyle,
  context: ConnectorContext,
): Promise<number> {
  const { opening, after } = output
  const { signal, scratch } = context
  const { encoding } = new TextDecoder(style.encoding)
  if (after === undefined && isPlainUtf8(style)) return writeRows(output, path, style, context)
  const lines = scratch.file('csv')
  const count = await writeRows(output, lines, style, context)
  if (after !== undefined) await copyFile(after, path)
  const pieces =
    encoding === 'utf-8' ? byteChunks(lines, signal) : encoded(lines, encoding, opening.startsWith('\ufeff'), signal)
  await writePieces(pieces, path, { compresses: style.compresses, appends: after !== undefined, signal })
  return count
}

async function* encoded(path: string, encoding: string, hasMark: boolean, signal: AbortSignal): AsyncGenerator<Piece> {
  const { default: iconv } = await import('iconv-lite')
  const survives = (text: string): boolean =>
    iconv.decode(iconv.encode(text, encoding), encoding, { stripBOM: false }) === text
  if (hasMark && survives('\ufeff')) yield iconv.encode('\ufeff', encoding)
  for await (const text of textChunks({ path, name: path }, 'utf-8', signal)) {
    const lost = survives(text) ? undefined : Array.from(text).find((character) => !survives(character))
    if (lost)
      throw problem(`${quoted(lost)} cannot be written in ${encoding}`, {
        hint: 'Write the file as utf-8, which holds every character.',
      })
    yield iconv.encode(text, encoding)
  }
}
