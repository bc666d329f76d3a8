/**
 * The little of the zip format that a workbook uses. Every part is checked against its checksum, or a damaged file
 * could be read as other values, and none is unpacked past the size that it claims.
 */
import { crc32, deflateRawSync, inflateRawSync } from 'node:zlib'

/** A part as it stands in the file. */
export interface Packed {
  readonly bytes: Buffer
  readonly method: number
  readonly checksum: number
  /** Once unpacked. */
  readonly size: number
}

const [STORED, DEFLATED] = [0, 8]
const [LOCAL, CENTRAL, END, END_64] = [0x04034b50, 0x02014b50, 0x06054b50, 0x06064b50]
/** Says that the number is among the part's 64-bit fields. */
const ELSEWHERE = 0xffffffff
const UTF8_NAMES = 1 << 11
/** 1 January 2000, so that the same rows give the same bytes. */
const FIXED_TIME = 0x2821_0000

export function pack(content: Buffer): Packed {
  const bytes = deflateRawSync(content, { level: 1, chunkSize: 1 << 18 })
  return { bytes, method: DEFLATED, checksum: crc32(content), size: content.length }
}

export function unpack({ bytes, method, checksum, size }: Packed): Buffer {
  const room = { maxOutputLength: size || 1, chunkSize: size + 64 }
  const content = method === STORED ? bytes : inflateRawSync(bytes, room)
  if (content.length === size && crc32(content) === checksum) return content
  throw new SyntaxError('a part of it does not match its checksum')
}

/** Little-endian numbers, each given with its length in bytes. */
function record(...fields: readonly (readonly [length: number, value: number])[]): Buffer {
  const bytes = Buffer.alloc(fields.reduce((sum, [length]) => sum + length, 0))
  fields.reduce((at, [length, value]) => bytes.writeUIntLE(value, at, length), 0)
  return bytes
}

function wideFields(extras: Buffer): number[] {
  for (let at = 0; at + 4 <= extras.length; at += 4 + extras.readUInt16LE(at + 2)) {
    if (extras.readUInt16LE(at) !== 1) continue
    return Array.from({ length: extras.readUInt16LE(at + 2) >> 3 }, (_, n) => extras.readUIntLE(at + 4 + n * 8, 6))
  }
  return []
}

/** The parts by name. None is unpacked yet. */
export function readZip(file: Buffer): Map<string, Packed> {
  const end = file.lastIndexOf(record([4, END]))
  if (end < 0) throw new SyntaxError('its list of parts is missing')
  let at = file.readUInt32LE(end + 16)
  if (at === ELSEWHERE) at = file.readUIntLE(file.lastIndexOf(record([4, END_64]), end) + 48, 6)
  const parts = new Map<string, Packed>()
  while (file.readUInt32LE(at) === CENTRAL) {
    const nameEnd = at + 46 + file.readUInt16LE(at + 28)
    const extrasEnd = nameEnd + file.readUInt16LE(at + 30)
    const wide = wideFields(file.subarray(nameEnd, extrasEnd))
    const [size = 0, packedSize = 0, local = 0] = [24, 20, 42]
      .map((offset) => file.readUInt32LE(at + offset))
      .map((value) => (value === ELSEWHERE ? wide.shift() : value))
    const start = local + 30 + file.readUInt16LE(local + 26) + file.readUInt16LE(local + 28)
    const name = file.subarray(at + 46, nameEnd)
    if (!name.equals(file.subarray(local + 30, local + 30 + name.length))) break
    parts.set(String(name), {
      bytes: file.subarray(start, start + packedSize),
      method: file.readUInt16LE(at + 10),
      checksum: file.readUInt32LE(at + 16),
      size,
    })
    at = extrasEnd + file.readUInt16LE(at + 32)
  }
  if ([END, END_64].includes(file.readUInt32LE(at))) return parts
  throw new SyntaxError('its list of parts is broken')
}

export function writeZip(parts: ReadonlyMap<string, Packed>): Buffer {
  const [body, list]: [Buffer[], Buffer[]] = [[], []]
  let offset = 0
  for (const [path, { bytes, method, checksum, size }] of parts) {
    const name = Buffer.from(path)
    const kind = record([2, 20], [2, UTF8_NAMES], [2, method], [4, FIXED_TIME])
    const sizes = record([4, checksum], [4, bytes.length], [4, size], [2, name.length], [2, 0])
    body.push(record([4, LOCAL]), kind, sizes, name, bytes)
    list.push(record([4, CENTRAL], [2, 20]), kind, sizes, record([6, 0], [4, 0], [4, offset]), name)
    offset += 30 + name.length + bytes.length
  }
  const listed = Buffer.concat(list)
  const end = record([4, END], [4, 0], [2, parts.size], [2, parts.size], [4, listed.length], [4, offset], [2, 0])
  return Buffer.concat([...body, listed, end])
}
