import { readFile } from 'node:fs/promises'
import { posix } from 'node:path'
import { crc32, createInflateRaw } from 'node:zlib'
import Zip from 'adm-zip'
import { HydraError, problem } from '../../core/diagnostics/diagnostic.ts'
import type { TextFile } from '../../files/text-streams.ts'
import { refuseBomb } from '../../files/zip-bombs.ts'
import {
  attribute,
  DoctypeFound,
  type Element,
  element,
  elements,
  escaped,
  plainXml,
  textOf,
  withAttributes,
  withChild,
  withEach,
} from './xml.ts'

/** Of a workbook that is written, unpacked. A sheet must fit in one string. */
export const MAX_WORKBOOK_BYTES = 400_000_000
const PIECE_BYTES = 1 << 16
const CONTENT_TYPES = '[Content_Types].xml'

export const SCHEMAS = 'http://schemas.openxmlformats.org'
export const MAIN_NAMESPACE = `${SCHEMAS}/spreadsheetml/2006/main`
export const RELATIONS = `${SCHEMAS}/officeDocument/2006/relationships`
export const CONTENT = 'application/vnd.openxmlformats-officedocument.spreadsheetml'
export const DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'

const ZIP = '504b'
/** The container of `.xls` files, and of any workbook that has a password. */
const COMPOUND_FILE = 'd0cf'
/** The same rows give the same bytes. A zip file's times have no zone. */
const FIXED_TIME = new Date(2000, 0, 1, 12)

/** The names of parts ignore letter case, and some programs on Windows write them with backslashes. */
const plainName = (part: string): string => part.replaceAll('\\', '/').replace(/^\//, '').toLowerCase()

const relationsOf = (part: string): string =>
  posix.join(posix.dirname(`/${part}`), '_rels', `${posix.basename(part)}.rels`).slice(1)

const targetOf = (part: string, relation: Element): string =>
  posix.resolve(posix.dirname(`/${part}`), attribute(relation, 'Target')?.replaceAll('\\', '/') ?? '').slice(1)

export const looksLikeWorkbook = (bytes: Buffer): boolean => [ZIP, COMPOUND_FILE].includes(bytes.toString('hex', 0, 2))

export function tooLarge(name: string): Error {
  return problem(
    `${name} is too large: a workbook that is written is held in memory, up to ${MAX_WORKBOOK_BYTES / 1e6} MB unpacked`,
    {
      hint: 'Use CSV or Parquet for this many rows.',
    },
  )
}

export interface SheetEntry {
  readonly name: string
  readonly part: string
  readonly isHidden: boolean
}

/** An `.xlsx` file: a zip of XML parts. */
export class Workbook {
  readonly name: string
  readonly sheets: SheetEntry[]
  readonly mainPart: string
  /** Whether its days count from 1904, as on older Macs. */
  readonly is1904: boolean
  /** Set by programs that write formulas and leave it to the next reader to calculate them. */
  readonly asksForCalculation: boolean
  readonly stylesPart: string
  readonly stringsPart: string
  readonly #zip: Zip
  readonly #entries = new Map<string, Zip.IZipEntry>()

  /** From a file's bytes, or from the text of each part. */
  constructor(name: string, content: Buffer | ReadonlyMap<string, string>) {
    this.name = name
    this.#zip = new Zip(Buffer.isBuffer(content) ? content : undefined, { noSort: true })
    for (const entry of this.#zip.getEntries()) this.#entries.set(plainName(entry.entryName), entry)
    if (!Buffer.isBuffer(content)) for (const [part, xml] of content) this.write(part, xml)
    else refuseBomb(name, content.length, this.#unpackedSize())
    const main = this.related('', 'officeDocument')[0]?.part ?? ''
    this.mainPart = main
    const xml = /\.xml$/i.test(main) ? this.read(main) : ''
    if (!element(xml, 'workbook'))
      throw problem(`${name} is not an .xlsx workbook`, { hint: 'Open it, and save it as "Excel Workbook (.xlsx)".' })
    const related = this.related(main, '')
    this.sheets = Array.from(elements(xml, 'sheet'), (sheet) => ({
      name: textOf(attribute(sheet, 'name') ?? ''),
      part: related.find(({ id }) => id === attribute(sheet, 'id'))?.part ?? '',
      isHidden: /hidden/i.test(attribute(sheet, 'state') ?? ''),
    }))
    this.is1904 = /^(?:1|true)$/.test(attribute(element(xml, 'workbookPr'), 'date1904') ?? '')
    this.asksForCalculation = /^(?:1|true)$/.test(attribute(element(xml, 'calcPr'), 'fullCalcOnLoad') ?? '')
    this.stylesPart = this.related(main, 'styles')[0]?.part ?? ''
    this.stringsPart = this.related(main, 'sharedStrings')[0]?.part ?? ''
    // Without its styles, a date would be read as a number.
    if (this.stylesPart && !this.#entries.has(plainName(this.stylesPart)))
      throw new SyntaxError('its styles are missing')
  }

  static async open({ path, name }: TextFile): Promise<Workbook> {
    const bytes = await readFile(path)
    if (bytes.toString('hex', 0, 2) === COMPOUND_FILE) {
      throw problem(`${name} is in the old .xls format, or has a password`, {
        hint: 'Open it, and save it as "Excel Workbook (.xlsx)" with no password.',
      })
    }
    if (!looksLikeWorkbook(bytes))
      throw problem(`${name} is not an .xlsx workbook`, { hint: 'If it is text, set type to csv.' })
    return unlessDamaged(name, () => new Workbook(name, bytes))
  }

  /** Empty for a part that is not there. */
  read(part: string): string {
    const entry = this.#entries.get(plainName(part))
    if (!entry) return ''
    if (entry.header.size > MAX_WORKBOOK_BYTES) throw tooLarge(this.name)
    const bytes = entry.getData()
    if (bytes.length !== entry.header.size) throw new SyntaxError('its sizes do not add up')
    return plainXml(new TextDecoder('utf-8', { fatal: true }).decode(bytes))
  }

  /** The text of a part that may be too long to hold at once. */
  async *pieces(part: string): AsyncGenerator<string> {
    const entry = this.#entries.get(plainName(part))
    if (!entry) return
    const { size, method, crc, encrypted } = entry.header as Zip.IZipEntryHeader & { encrypted: boolean }
    if (size <= PIECE_BYTES || encrypted) return yield this.read(part)
    const packed = entry.getCompressedData()
    const chunks = method === 0 ? slices(packed) : createInflateRaw({ chunkSize: PIECE_BYTES }).end(packed)
    const decoder = new TextDecoder('utf-8', { fatal: true })
    let [length, sum] = [0, 0]
    for await (const bytes of chunks) {
      length += bytes.length
      if (length > size) break
      sum = crc32(bytes, sum)
      yield decoder.decode(bytes, { stream: true })
    }
    if (length !== size) throw new SyntaxError('its sizes do not add up')
    if (sum !== crc >>> 0) throw new SyntaxError('it fails its checksum')
    yield decoder.decode()
  }

  /** The names of sheets ignore letter case. */
  sheetNamed(name: string): SheetEntry | undefined {
    return this.sheets.find((sheet) => sheet.name.toLowerCase() === name.toLowerCase())
  }

  /** The text of a new part. A strict workbook has other namespaces than the usual ones. */
  document(root: string, body: string, attributes = ''): string {
    const strict = 'http://purl.oclc.org/ooxml'
    const isStrict = this.read(this.mainPart).includes(`"${strict}/spreadsheetml/main"`)
    const [main, relations] = isStrict
      ? [`${strict}/spreadsheetml/main`, `${strict}/officeDocument/relationships`]
      : [MAIN_NAMESPACE, RELATIONS]
    return `${DECLARATION}<${root} xmlns="${main}" xmlns:r="${relations}"${attributes}>${body}</${root}>`
  }

  /** Lists a new last sheet, whose part is still to be written. */
  addSheet(name: string): SheetEntry {
    const [main, relations] = [this.read(this.mainPart), this.read(relationsOf(this.mainPart))]
    const listed = [...elements(main, 'sheet')]
    const folder = posix.dirname(this.mainPart)
    let number = 1 + Math.max(0, ...listed.map((one) => Number(attribute(one, 'sheetId')) || 0))
    const partOf = (): string => posix.join(folder, `worksheets/sheet${number}.xml`)
    while (this.#entries.has(plainName(partOf())) || relations.includes(`rIdSheet${number}`)) number++
    const [id, part] = [`rIdSheet${number}`, partOf()]
    // Taken from those that are there, for their prefixes and their namespace.
    const attributes = withAttributes(listed.at(-1)?.attributes ?? '', {
      name,
      sheetId: String(number),
      id,
      state: undefined,
    })
    const kinds = Array.from(elements(relations, 'Relationship'), (one) => attribute(one, 'Type') ?? '')
    const kind = kinds.find((one) => one.endsWith('/worksheet')) ?? `${RELATIONS}/worksheet`
    const relation = `<Relationship Id="${id}" Type="${escaped(kind)}" Target="worksheets/sheet${number}.xml"/>`
    const override = `<Override PartName="/${escaped(part)}" ContentType="${CONTENT}.worksheet+xml"/>`
    this.write(this.mainPart, withChild(main, ['sheet'], `<sheet${attributes}/>`))
    this.write(relationsOf(this.mainPart), withChild(relations, ['Relationship'], relation))
    this.write(CONTENT_TYPES, withChild(this.read(CONTENT_TYPES), ['Default', 'Override'], override))
    const sheet = { name, part, isHidden: false }
    this.sheets.push(sheet)
    return sheet
  }

  /** Removes the parts of some kinds that `part` refers to. A picture may be shared, so it only loses the link. */
  unlink(part: string, isUnwanted: (kind: string) => boolean): void {
    const old = this.read(relationsOf(part))
    const relations = withEach(old, 'Relationship', (relation) => {
      const kind = attribute(relation, 'Type') ?? ''
      if (!isUnwanted(kind)) return undefined
      if (!kind.endsWith('/image') && attribute(relation, 'TargetMode') !== 'External')
        this.#remove(targetOf(part, relation))
      return null
    })
    if (relations !== old) this.write(relationsOf(part), relations)
  }

  write(part: string, xml: string): void {
    const entry = this.#entries.get(plainName(part)) ?? this.#zip.addFile(part, Buffer.alloc(0))
    entry.setData(Buffer.from(xml))
    entry.header.time = FIXED_TIME
    this.#entries.set(plainName(part), entry)
  }

  /** The parts that `part` refers to, whose kind ends in `kind`. */
  related(part: string, kind: string): { id: string | undefined; part: string }[] {
    return [...elements(this.read(relationsOf(part)), 'Relationship')]
      .filter((one) => attribute(one, 'Type')?.endsWith(kind))
      .map((one) => ({ id: attribute(one, 'Id'), part: targetOf(part, one) }))
  }

  zipped(): Buffer {
    if (this.#unpackedSize() > MAX_WORKBOOK_BYTES) throw tooLarge(this.name)
    return this.#zip.toBuffer()
  }

  #unpackedSize(): number {
    return this.#zip.getEntries().reduce((sum, { header }) => sum + header.size, 0)
  }

  #remove(part: string): void {
    for (const name of [part, relationsOf(part)].map(plainName)) {
      const entry = this.#entries.get(name)
      if (entry) this.#zip.deleteFile(entry)
      this.#entries.delete(name)
    }
    const isOwn = (override: Element): boolean => plainName(attribute(override, 'PartName') ?? '') === plainName(part)
    this.write(
      CONTENT_TYPES,
      withEach(this.read(CONTENT_TYPES), 'Override', (one) => (isOwn(one) ? null : undefined)),
    )
  }
}

function* slices(bytes: Buffer): Generator<Buffer> {
  for (let at = 0; at < bytes.length; at += PIECE_BYTES) yield bytes.subarray(at, at + PIECE_BYTES)
}

export function unlessDamaged<Result>(name: string, parse: () => Result): Result {
  try {
    return parse()
  } catch (error) {
    throw damaged(name, error)
  }
}

export function damaged(name: string, error: unknown): HydraError {
  if (error instanceof HydraError) return error
  const hint =
    error instanceof DoctypeFound
      ? 'If you trust it, open it in a spreadsheet and save it again.'
      : 'It may be cut short, or still being written.'
  const cause =
    error instanceof RangeError ? 'its sizes do not add up' : (error as Error).message.replace('ADM-ZIP: ', '')
  return problem(`${name} is damaged: ${cause}`, { hint }, { cause: error })
}
