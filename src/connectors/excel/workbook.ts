import { readFile } from 'node:fs/promises'
import { posix } from 'node:path'
import { unzipSync, zipSync } from 'fflate'
import { HydraError, problem } from '../../core/diagnostics/diagnostic.ts'
import type { TextFile } from '../files/text-streams.ts'
import { attribute, element, elements, plainXml, textOf } from './xml.ts'

/** Of a whole workbook, unpacked. A sheet must fit in one string. */
export const MAX_WORKBOOK_BYTES = 400_000_000

const ZIP = '504b'
/** The container of `.xls` files, and of any workbook that has a password. */
const COMPOUND_FILE = 'd0cf'
/** The same rows give the same bytes. A zip file's times have no zone. */
const FIXED_TIME = new Date(2000, 0, 1, 12)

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
  readonly #parts: Record<string, Uint8Array>

  constructor(name: string, parts: Record<string, Uint8Array>) {
    this.name = name
    this.#parts = parts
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
    let size = 0
    const filter = ({ originalSize }: { originalSize: number }): boolean => {
      size += originalSize
      if (size > MAX_WORKBOOK_BYTES) throw tooLarge(name)
      return true
    }
    return unlessDamaged(name, () => new Workbook(name, unzipSync(bytes, { filter })))
  }

  /** Empty for a part that is not there. */
  read(part: string): string {
    return plainXml(new TextDecoder('utf-8', { fatal: true }).decode(this.#parts[part]))
  }

  write(part: string, xml: string): void {
    this.#parts[part] = Buffer.from(xml)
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

  zipped(): Uint8Array {
    const size = Object.values(this.#parts).reduce((sum, { length }) => sum + length, 0)
    if (size > MAX_WORKBOOK_BYTES) throw tooLarge(this.name)
    return zipSync(this.#parts, { level: 1, mtime: FIXED_TIME })
  }
}

export function unlessDamaged<Result>(name: string, parse: () => Result): Result {
  try {
    return parse()
  } catch (error) {
    if (error instanceof HydraError) throw error
    const hint = 'It may be cut short, or still being written.'
    throw problem(`${name} is damaged: ${(error as Error).message}`, { hint }, { cause: error })
  }
}
