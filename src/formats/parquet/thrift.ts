/**
 * Thrift's compact protocol, in which a Parquet file's footer and page headers are written. It needs no schema: a
 * struct is its fields by number, and one that is read and written again keeps whatever we know nothing of.
 */

/** A `Buffer` may also stand for a struct that has been written already. */
export type Value = bigint | Buffer | Struct | List | undefined
export interface Field {
  readonly type: number
  readonly value: Value
}
export type Struct = Map<number, Field>
export interface List {
  readonly type: number
  readonly items: Value[]
}

const [TRUE, FALSE, BYTE, I16, I32, I64, DOUBLE, BINARY, LIST, SET, STRUCT] = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12]
const MAX_DEPTH = 32

export const numberAt = (of: Struct | undefined, id: number): number | undefined => {
  const value = of?.get(id)?.value
  return typeof value === 'bigint' ? Number(value) : undefined
}
export const textAt = (of: Struct, id: number): string => String(of.get(id)?.value ?? '')
export const structAt = (of: Struct | undefined, id: number): Struct | undefined => {
  const value = of?.get(id)?.value
  return value instanceof Map ? value : undefined
}
export const structsAt = (of: Struct, id: number): Struct[] => itemsAt(of, id).filter((item) => item instanceof Map)

export function setStructs(of: Struct, id: number, items: (Struct | Buffer)[]): void {
  of.set(id, { type: LIST, value: { type: STRUCT, items } })
}
export function setCount(of: Struct, id: number, count: number): void {
  of.set(id, { type: I64, value: BigInt(count) })
}
export function setText(of: Struct, id: number, text: string): void {
  of.set(id, { type: BINARY, value: Buffer.from(text) })
}
export const itemsAt = (of: Struct | undefined, id: number): Value[] =>
  (of?.get(id)?.value as Partial<List> | undefined)?.items ?? []

/** The struct at the start of `bytes`, and its length. Throws a `RangeError` if they hold no whole one. */
export function readStruct(bytes: Buffer): { struct: Struct; length: number } {
  let at = 0
  const byte = (): number => bytes.readUInt8(at++)
  function varint(): bigint {
    let value = 0n
    for (let shift = 0n; shift < 70n; shift += 7n) {
      const next = byte()
      value |= BigInt(next & 0x7f) << shift
      if (next < 0x80) return value
    }
    throw new RangeError('a number has no end')
  }
  function signed(): bigint {
    const value = varint()
    return (value >> 1n) ^ -(value & 1n)
  }
  function take(length: number): Buffer {
    at += length
    if (at > bytes.length) throw new RangeError('a value has no end')
    return bytes.subarray(at - length, at)
  }
  function value(type: number, depth: number): Value {
    if (depth > MAX_DEPTH) throw new RangeError('it nests too deeply')
    if (type === I16 || type === I32 || type === I64) return signed()
    if (type === TRUE || type === FALSE || type === BYTE) return take(1)
    if (type === DOUBLE) return take(8)
    if (type === BINARY) return take(Number(varint()))
    if (type === STRUCT) return struct(depth)
    if (type !== LIST && type !== SET) throw new RangeError('a value is of no known type')
    const head = byte()
    const items: Value[] = []
    for (let left = head >> 4 === 15 ? Number(varint()) : head >> 4; left > 0; left--)
      items.push(value(head & 15, depth + 1))
    return { type: head & 15, items }
  }
  function struct(depth: number): Struct {
    const fields: Struct = new Map()
    for (let id = 0, head = byte(); head !== 0; head = byte()) {
      const type = head & 15
      id = head >> 4 === 0 ? Number(signed()) : id + (head >> 4)
      // A field's type is all there is to a boolean, unlike an item's in a list.
      fields.set(id, { type, value: type === TRUE || type === FALSE ? undefined : value(type, depth + 1) })
    }
    return fields
  }
  return { struct: struct(0), length: at }
}

export function writeStruct(struct: Struct): Buffer {
  const writer = new StructWriter()
  for (const id of [...struct.keys()].sort((a, b) => a - b)) writer.field(id, struct.get(id) as Field)
  return writer.end()
}

/** Writes a struct's fields, which must come in the order of their numbers. */
export class StructWriter {
  readonly #bytes: number[] = []
  #lastId = 0

  int32(id: number, value: number): this {
    return this.#head(id, I32).#signed(value)
  }

  int64(id: number, value: number): this {
    return this.#head(id, I64).#signed(value)
  }

  binary(id: number, bytes: Buffer): this {
    return this.#head(id, BINARY).#value(BINARY, bytes)
  }

  struct(id: number, written: Buffer): this {
    return this.#head(id, STRUCT).#value(STRUCT, written)
  }

  int32s(id: number, items: readonly number[]): this {
    return this.#head(id, LIST).#list(I32, items)
  }

  binaries(id: number, items: readonly Buffer[]): this {
    return this.#head(id, LIST).#list(BINARY, items)
  }

  structs(id: number, written: readonly Buffer[]): this {
    return this.#head(id, LIST).#list(STRUCT, written)
  }

  field(id: number, { type, value }: Field): this {
    return this.#head(id, type).#value(type, value)
  }

  end(): Buffer {
    this.#bytes.push(0)
    return Buffer.from(this.#bytes)
  }

  #head(id: number, type: number): this {
    const step = id - this.#lastId
    const isNear = step > 0 && step < 16
    this.#lastId = id
    this.#bytes.push(isNear ? (step << 4) | type : type)
    return isNear ? this : this.#signed(id)
  }

  #value(type: number, value: Value | number): this {
    if (value === undefined) return this
    if (typeof value === 'number') return this.#signed(value)
    if (typeof value === 'bigint') return this.#wide((value << 1n) ^ (value >> 63n))
    if (value instanceof Map) return this.#value(type, writeStruct(value))
    if (!Buffer.isBuffer(value)) return this.#list(value.type, value.items)
    if (type === BINARY) this.#varint(value.length)
    for (let at = 0; at < value.length; at++) this.#bytes.push(value[at] as number)
    return this
  }

  #list(type: number, items: readonly (Value | number)[]): this {
    this.#bytes.push((Math.min(items.length, 15) << 4) | type)
    if (items.length >= 15) this.#varint(items.length)
    for (const item of items) this.#value(type, item)
    return this
  }

  #signed(value: number): this {
    return this.#varint(value < 0 ? -2 * value - 1 : 2 * value)
  }

  #varint(whole: number): this {
    let rest = whole
    for (; rest >= 0x80; rest = Math.floor(rest / 0x80)) this.#bytes.push((rest & 0x7f) | 0x80)
    this.#bytes.push(rest)
    return this
  }

  #wide(whole: bigint): this {
    if (whole <= Number.MAX_SAFE_INTEGER) return this.#varint(Number(whole))
    this.#bytes.push(Number(whole & 0x7fn) | 0x80)
    return this.#wide(whole >> 7n)
  }
}
