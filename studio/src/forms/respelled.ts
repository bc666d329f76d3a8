import * as z from 'zod'
import { entriesOf, isSame, itemsOf, plainValue, spelling } from '../../../src/core/manifest/edit/index.ts'
import { type Document, type FieldShape, fieldsOf, shapeOf } from '../../../src/core/settings/fields.ts'

export function fieldIn(schema: z.ZodType | undefined, key: string): FieldShape | undefined {
  return schema instanceof z.ZodObject ? fieldsOf(schema).get(key) : undefined
}

export const takesMap = ({ schema, widget }: FieldShape): boolean =>
  schema instanceof z.ZodObject || schema instanceof z.ZodMap || widget === 'document'

/** A form's value in the spelling that the manifest has for it: its order of keys, its short forms and its quotes. */
export function respelled(value: Document, old: Document | undefined, shape: FieldShape | undefined): Document {
  if (!shape || shape.widget === 'document') return value
  const { schema, shorthand } = shape
  if (schema instanceof z.ZodUnion) {
    const options = schema.options.map(shapeOf)
    return respelled(value, old, options.find((one) => takesMap(one) === value instanceof Map) ?? options[0])
  }
  if (value instanceof Map) {
    const entries = entriesOf(value)
    const before = entriesOf(old)
    if (old === null && entries.size === 0) return null
    if (shorthand !== undefined && entries.size === 1 && entries.has(shorthand) && spelling(old) !== undefined)
      return respelled(entries.get(shorthand) ?? null, old, fieldIn(schema, shorthand))
    // The order of a map of columns is the user's to change. That of settings means nothing, and stays.
    const isOpen = schema instanceof z.ZodMap
    const keys = new Set([...(isOpen ? [] : before.keys()), ...entries.keys()].filter((key) => entries.has(key)))
    const inner = (key: string): FieldShape | undefined => (isOpen ? shapeOf(schema.valueType) : fieldIn(schema, key))
    return new Map(Array.from(keys, (key) => [key, respelled(entries.get(key) ?? null, before.get(key), inner(key))]))
  }
  const element = schema instanceof z.ZodArray ? shapeOf(schema.element) : undefined
  if (Array.isArray(value)) {
    const [only] = itemsOf(value)
    if (element && value.length === 1 && spelling(only) !== undefined && spelling(old) !== undefined)
      return respelled(only ?? null, old, element)
    const before = Array.isArray(old) ? itemsOf(old) : [old]
    return itemsOf(value).map((item, index) =>
      respelled(item, before.find((one) => isSpelledAs(one, item)) ?? before[index], element),
    )
  }
  if (old !== undefined && isSpelledAs(old, value)) return old
  const inner = element?.schema ?? schema
  const isBare = inner instanceof z.ZodNumber || inner instanceof z.ZodBoolean
  return isBare && typeof value === 'string' ? plainValue(value) : value
}

function isSpelledAs(one: Document | undefined, other: Document): boolean {
  return isSame(spelling(one) ?? one, spelling(other) ?? other)
}
