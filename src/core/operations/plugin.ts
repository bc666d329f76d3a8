import * as z from 'zod'
import { grouped } from '../diagnostics/wording.ts'
import { offenders } from '../relation/checks.ts'
import { numbered, storedWithOrigin } from '../relation/order.ts'
import { scanned } from '../relation/relation.ts'
import { ask, whenDataIsThere } from '../relation/request.ts'
import { requireColumn } from '../relation/step.ts'
import { fieldsOf, shapeOf, typeNamed } from '../settings/fields.ts'
import { labelOf, type PluginDescription, settingsShape } from '../settings/plugin.ts'
import { sql } from '../sql/sql.ts'
import { withResults } from './added-columns.ts'
import type { Operation } from './operation.ts'

/** The operation that a plug-in's step stands for. */
export function pluginOperation(plugin: PluginDescription): Operation<Record<string, unknown>> {
  const { name, label = labelOf(name), summary, edition } = plugin
  const settings = z.object(settingsShape(plugin.settings))
  const adds = (plugin.columns ?? []).map(([column, type]) => ({ name: column, type: typeNamed(type) }))
  const columnKeys = Array.from(fieldsOf(settings)).flatMap(([key, shape]) =>
    (shape.schema instanceof z.ZodArray ? shapeOf(shape.schema.element) : shape).widget === 'column' ? key : [],
  )
  return {
    name,
    label,
    summary,
    edition,
    settings,
    family: 'Advanced',
    example: { input: '', steps: [], output: '' },
    reach: 'row',
    runsUserCode: true,
    *plan(input, written, step) {
      // A column may be named loosely, and the plug-in needs the very key that its rows have.
      const exact = (value: unknown): unknown =>
        Array.isArray(value) ? value.map(exact) : value && requireColumn(input, value as string, step).name
      const given = { ...written, ...Object.fromEntries(columnKeys.map((key) => [key, exact(written[key])])) }
      // Text that no step has touched is quicker read twice than stored.
      const isText = input.node.kind === 'scan' && input.node.source.select && input.order === 'flow'
      const rows = isText ? numbered(input) : storedWithOrigin(input)
      const answer = yield* whenDataIsThere(
        ask<'plugin'>({ kind: 'plugin', plugin, settings: given, rows: { ...rows, order: 'flow' } }),
      )
      if (answer && 'failure' in answer) {
        const { message, hint, row } = answer.failure
        const stored = isText ? storedWithOrigin(input) : rows
        const [found] = row ? yield* offenders(stored, sql`${stored.rowNumber} = ${row - 1}`, []) : []
        const where = row ? ` at row ${grouped(row)}${found?.place ?? ''}` : ''
        throw step.error(`the plug-in ${name} failed${where}: ${message}`, { hint })
      }
      const results = scanned(answer?.table ?? { fields: adds, size: 0, scan: () => sql`plugin_results` })
      const types = adds.map(({ type }) => type)
      // In the source's order, the other cells can be printed straight from its text.
      return withResults(rows, results, types, step, isText ? rows.order : 'flow')
    },
  }
}
