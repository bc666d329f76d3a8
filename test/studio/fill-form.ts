import type { Locator } from 'playwright-core'
import * as z from 'zod'
import { type FieldShape, fieldsOf, shapeOf } from '../../src/core/settings/fields.ts'

const isPlainMap = (value) => typeof value === 'object' && !Array.isArray(value)
const exactly = (name: string) => ({ name, exact: true })
const control = (within: Locator, label: string) =>
  within.getByLabel(label, { exact: true }).and(within.page().locator('input, select, .cm-content'))

/** Enters a map of settings, as a manifest would spell it, into the controls that its schema's labels name. */
export async function fillSettings(within: Locator, schema: z.ZodObject, settings: object): Promise<void> {
  for (const [key, value] of Object.entries(settings)) {
    const shape = fieldsOf(schema).get(key) as FieldShape
    // A section such as `connection` has no label, and its fields stand among the others.
    if (shape.label === undefined) await fillSettings(within, shape.schema as z.ZodObject, value)
    else await fill(within, shape.label === 'Types (JSON)' ? 'Column type' : shape.label, shape, value)
  }
}

async function fill(within: Locator, label: string, { schema, widget, shorthand }: FieldShape, value): Promise<void> {
  const options = schema instanceof z.ZodUnion ? schema.options.map(shapeOf) : []
  if (widget === 'document' || options.some((option) => option.widget === 'document'))
    return control(within, label).fill(JSON.stringify(value))
  if (options.length > 0) {
    const index = options.findIndex((option) => ['object', 'map'].includes(option.schema.type) === isPlainMap(value))
    const choices = within.getByRole('radiogroup', exactly(`Form of ${label}`)).getByRole('radio')
    if ((await choices.count()) > 0) await choices.nth(index).click()
    return fill(within, label, options[index], value)
  }
  if (schema instanceof z.ZodObject && shorthand) {
    const settings = isPlainMap(value) ? value : { [shorthand]: value }
    const toggle = within.getByRole('button', exactly(`Options for ${label}`))
    if ((await toggle.count()) === 0) return fillSettings(within, schema, settings)
    const { [shorthand]: main, ...rest } = settings
    await fill(within, label, fieldsOf(schema).get(shorthand), main)
    if (Object.keys(rest).length > 0) await toggle.click()
    return fillSettings(within, schema, rest)
  }
  if (schema instanceof z.ZodObject) return fillSettings(within.getByRole('group', exactly(label)), schema, value)
  if (schema instanceof z.ZodArray && shapeOf(schema.element).schema instanceof z.ZodString) {
    for (const item of [value].flat()) {
      await control(within, label).fill(item)
      await control(within, label).press('Enter')
    }
    return
  }
  if (label === 'Ascending') return within.getByRole('checkbox').first().setChecked(value)
  if (schema instanceof z.ZodArray || schema instanceof z.ZodMap) {
    const isMap = schema instanceof z.ZodMap
    for (const [index, [key, item]] of Object.entries(isMap ? value : [value].flat()).entries()) {
      if (index > 0) await within.getByRole('button', exactly(`Add to ${label}`)).click()
      const name = `${label} ${index + 1}`
      const row = within.getByRole('group', exactly(name)).first()
      if (isMap) await row.locator('input').first().fill(key)
      if (isMap) await row.locator('input').first().press('Tab')
      await fill(row, isMap ? `${name} value` : name, shapeOf(isMap ? schema.valueType : schema.element), item)
    }
    return
  }
  const input = control(within, label)
  const kind = await input.evaluate((element) => (element as HTMLInputElement).type)
  if (kind === 'checkbox') return input.setChecked(value)
  if (kind === 'select-one') return void (await input.selectOption(String(value)))
  await input.fill(String(value))
  await input.blur()
}
