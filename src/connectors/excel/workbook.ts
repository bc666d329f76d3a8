import { readFile } from 'node:fs/promises'
import { posix } from 'node:path'
import { HydraError, problem } from '../../core/diagnostics/diagnostic.ts'
import type { TextFile } from '../files/text-streams.ts'
import { attribute, element, elements, plainXml, textOf } from './xml.ts'
import { type Packed, pack, readZip, unpack, writeZip } from './zip.ts'

/** Of a whole workbook, unpacked. A sheet must fit in one string. */
export const MAX_WORKBOOK_BYTES = 400_000_000

const ZIP = '504b'
/** The container of `.xls` files, and of any workbook that has a password. */
const COMPOUND_FILE = 'd0cf'

export const looksLikeWorkbook = (bytes: Buffer): boolean => [ZIP, COMPOUND_FILE].includes(bytes.toString('hex', 0, 2))

export function tooLarge(name: string): Error {
  return problem(`${name} is too large: a workbook is held in memory, up to ${MAX_WORKBOOK_BYTES / 1e6} MB unpacked`, {
    hint: 'Use CSV or Parquet for this many rows.',
  })
}

export interface SheetEntry {
  readonly name: string
  readonly part: string
  readonly isHidden: boolean
}

/** An `.xlsx` file: a zip of XML parts. */
export class Workbook {
  readonly name: string
  readonly sheets: readonly SheetEntry[]
  /** Whether its days count from 1904, as on older Macs. */
  readonly is1904: boolean
  readonly stylesPart: string
  readonly stringsPart: string
  readonly #parts: Map<string, Packed>

  constructor(name: string, parts: Map<string, Packed>) {
    this.name = name
    this.#parts = parts
    this.#requireRoom()
    const main = this.related('', 'officeDocument')[0]?.part ?? ''
    const xml = main.endsWith('.xml') ? this.read(main) : ''
    if (!element(xml, 'workbook'))
      throw problem(`${name} is not an .xlsx workbook`, { hint: 'Open it, and save it as "Excel Workbook (.xlsx)".' })
    const related = this.related(main, '')
    this.sheets = Array.from(elements(xml, 'sheet'), (sheet) => ({
      name: textOf(attribute(sheet, 'name') ?? ''),
      part: related.find(({ id }) => id === attribute(sheet, 'id'))?.part ?? '',
      isHidden: /hidden/i.test(attribute(sheet, 'state') ?? ''),
    }))
    this.is1904 = /^(?:1|true)$/.test(attribute(element(xml, 'workbookPr'), 'date1904') ?? '')
    this.stylesPart = this.related(main, 'styles')[0]?.part ?? ''
    this.stringsPart = this.related(main, 'sharedStrings')[0]?.part ?? ''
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
    return unlessDamaged(name, () => new Workbook(name, readZip(bytes)))
  }

  /** Empty for a part that is not there. */
  read(part: string): string {
    const packed = this.#parts.get(part)
    if (!packed) return ''
    return plainXml(new TextDecoder('utf-8', { fatal: true }).decode(unpack(packed)))
  }

  write(part: string, xml: string): void {
    this.#parts.set(part, pack(Buffer.from(xml)))
  }

  /** The parts that `part` refers to, whose kind ends in `kind`. */
  related(part: string, kind: string): { id: string | undefined; part: string }[] {
    const folder = posix.dirname(`/${part}`)
    const list = this.read(posix.join(folder, '_rels', `${posix.basename(part)}.rels`).slice(1))
    return [...elements(list, 'Relationship')]
      .filter((one) => attribute(one, 'Type')?.endsWith(kind))
      .map((one) => ({
        id: attribute(one, 'Id'),
        part: posix.resolve(folder, attribute(one, 'Target') ?? '').slice(1),
      }))
  }

  zipped(): Buffer {
    this.#requireRoom()
    return writeZip(this.#parts)
  }

  #requireRoom(): void {
    if ([...this.#parts.values()].reduce((sum, { size }) => sum + size, 0) > MAX_WORKBOOK_BYTES)
      throw tooLarge(this.name)
  }
}

export function unlessDamaged<Result>(name: string, parse: () => Result): Result {
  try {
    return parse()
  } catch (error) {
    if (error instanceof HydraError) throw error
    const hint = 'It may be cut short, or still being written.'
    const cause = error instanceof RangeError ? 'its sizes do not add up' : (error as Error).message
    throw problem(`${name} is damaged: ${cause}`, { hint }, { cause: error })
  }
}
