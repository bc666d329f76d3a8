import { createReadStream } from 'node:fs'
import type { ConnectorContext, SourceRows } from '../../connectors/connector.ts'
import { type CsvDestination, csvReadOptions } from '../../core/endpoints/csv.ts'
import type { Column } from '../../core/relation/relation.ts'
import { aboutTarget } from '../../files/about-target.ts'
import { columnsNamed, type DataFile, type ExistingFile, type FormatWriter, isGzip } from '../../files/format.ts'
import { AS_TARGET } from '../../files/table/options.ts'
import { byteChunks } from '../../files/text-streams.ts'
import { CsvFile } from './csv-file.ts'
import { rearmed } from './formulas.ts'
import { delimiterSetting } from './layout.ts'
import { spoolWriter } from './spool-writer.ts'
import { type CsvStyle, headerText, writeCsv } from './write.ts'

export function csvWriter({ connection, load }: CsvDestination, context: ConnectorContext): FormatWriter {
  const style: CsvStyle = {
    delimiter: delimiterSetting(connection) ?? (/\.tsv(\.gz)?$/i.test(load.table) ? '\t' : ','),
    quote: connection.quotechar,
    newline: '\n',
    quotesAll: false,
    encoding: connection.encoding,
    compresses: isGzip(load.table),
    formulas: connection.for_spreadsheet === undefined ? 'refuse' : connection.for_spreadsheet ? 'disarm' : 'write',
  }
  const mark = connection.for_spreadsheet || /^utf-16/.test(new TextDecoder(style.encoding).encoding) ? '\ufeff' : ''

  async function inspect(file: DataFile): Promise<ExistingFile> {
    // Its title and blank lines are no news to a job that adds to it.
    const csv = await CsvFile.open(
      file,
      { ...csvReadOptions.parse(connection), ...AS_TARGET },
      { ...context, emit: () => undefined },
    )
    const { layout } = csv
    const names = await csv.names()
    const own: CsvStyle = {
      ...style,
      delimiter: layout.marks.delimiter || style.delimiter,
      encoding: layout.encoding,
      newline: layout.newline,
      quotesAll: layout.quotesAll || Boolean(layout.marks.skipsSpace),
    }
    const read = (): Promise<SourceRows> =>
      csv.read().then((old) => (style.formulas === 'disarm' ? rearmed(old) : old), aboutTarget)
    return {
      fields: (await csv.describe()).fields,
      read,
      async write({ rows, mode, added }, staged) {
        // Rows added inside a quote that never closes would not be read back.
        await read()
          .then((old) => old.count())
          .catch(aboutTarget)
        const columns = columnsNamed(rows, [...names, ...added.map(({ name }) => name)])
        if (mode === 'append') {
          return writeCsv(
            {
              rows,
              columns,
              opening: (await endsWithNewline(file, context.signal)) ? '' : own.newline,
              after: file.path,
            },
            staged,
            own,
            context,
          )
        }
        const moreNames = added.map(
          ({ name }) =>
            `${own.delimiter}${layout.marks.skipsSpace ? ' ' : ''}${headerText([name], { ...own, quotesAll: layout.quotesAll })}`,
        )
        const opening = `${layout.hasMark ? '\ufeff' : mark}${layout.preamble}${layout.headerText}${moreNames.join('')}${own.newline}`
        return writeCsv({ rows, columns, opening }, staged, own, context)
      },
    }
  }

  const withHeader = (columns: readonly Column[]) => {
    const names = columns.map(({ name }) => name)
    return { columns, opening: `${mark}${headerText(names, style)}\n` }
  }

  return {
    inspect: (file) => inspect(file).catch(aboutTarget),
    create: ({ rows }, staged) => writeCsv({ rows, ...withHeader(rows.columns) }, staged, style, context),
    spoolWriter: async (columns) => spoolWriter(withHeader(columns), style, context),
  }
}

async function endsWithNewline({ path, size }: DataFile, signal: AbortSignal): Promise<boolean> {
  let tail = ''
  const chunks = isGzip(path) ? byteChunks(path, signal) : createReadStream(path, { start: Math.max(0, size - 2) })
  for await (const bytes of chunks) tail = (tail + bytes.toString('latin1', Math.max(0, bytes.length - 2))).slice(-2)
  // In UTF-16 a line end has a zero byte on one side.
  return /[\r\n]\0?$/.test(tail)
}
