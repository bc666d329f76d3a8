import { nearest } from '../core/diagnostics/nearest.ts'
import { listed, quoted } from '../core/diagnostics/wording.ts'
import type { Abilities, LoadSettings } from '../core/endpoints/endpoint.ts'
import { describeValue, guarded, offenders } from '../core/relation/checks.ts'
import { type ConversionTarget, convertColumns } from '../core/relation/convert-columns.ts'
import { type Column, project, type Relation, textIn, valueIn } from '../core/relation/relation.ts'
import type { StepContext } from '../core/relation/step.ts'
import { newSlot } from '../core/sql/slot.ts'
import { sql } from '../core/sql/sql.ts'
import { type Field, pairByName, sameNativeType } from '../core/values/field.ts'
import { WAS_TEXT } from '../core/values/text.ts'
import type { ValueType } from '../core/values/types.ts'
import { withoutCodes } from './codes.ts'
import { DELETED_AT } from './own-columns.ts'

export interface Matched {
  readonly rows: Relation
  readonly added: readonly Field[]
}

/** The type that a column must take to enter the target's, if it must change at all. */
function typeFor(column: Column, field: Field, typing: Abilities['typing']): ValueType | undefined {
  // A column that is already of the target's own type holds values that fit it, whatever we take them for.
  // But two databases may each have a type of one name, with different decimals.
  const areDecimals = column.type.kind === 'decimal' && field.type.kind === 'decimal'
  if (typing === 'strict')
    return column.native && sameNativeType(column, field) && !areDecimals ? undefined : field.type
  if (column.native && column.native.system === field.native?.system) return undefined
  // Among the texts of such a target, a postcode that looked like a number would be the odd one out.
  if (typing === 'loose' && column.native === WAS_TEXT && field.type.kind === 'str') return field.type
  // Where each value has its own type, only text needs telling what it is, and `json` there may mean a mix.
  const isUntyped = field.type.kind === 'str' || field.type.kind === 'json'
  return typing === 'loose' && column.type.kind === 'str' && !isUntyped ? field.type : undefined
}

/** Lines the rows' columns up with those of an existing target: by name, with its spelling and its types. */
export function matchColumns(
  input: Relation,
  fields: readonly Field[],
  settings: LoadSettings,
  { typing }: Abilities,
  step: StepContext,
): Matched {
  const pairs = pairByName(input.columns, fields)
  const lacking = input.columns.filter((column) => !pairs.has(column))
  // The column that marks a missing row is the load's own, so it needs no permission.
  const extra = lacking.filter(({ name }) => name !== DELETED_AT || settings.on_missing !== 'mark')
  // A target with no columns, such as `[]`, takes any.
  const policy = fields.length === 0 ? 'add' : settings.on_new_column
  if (extra[0] && policy === 'fail') {
    const close = nearest(
      extra[0].name,
      fields.filter((field) => ![...pairs.values()].includes(field)).map(({ name }) => name),
    )
    throw step.error(`the target has no column ${listed(extra.map(({ name }) => name))}`, {
      hint: `${close === undefined ? '' : `It has ${quoted(close)}. `}Rename or drop it in a step, or set load.on_new_column to add or ignore.`,
    })
  }
  if (extra.length > 0 && policy === 'ignore')
    step.note(`left out ${listed(extra.map(({ name }) => name))}, which the target lacks`)
  const added = lacking.filter((column) => policy === 'add' || !extra.includes(column))
  if (pairs.size + added.length === 0) throw step.error('the rows have no column in common with the target')

  const targets = new Map<Column, ConversionTarget>()
  const columns = input.columns.flatMap((column) => {
    const field = pairs.get(column)
    if (!field) return added.includes(column) ? column : []
    const renamed = { ...column, name: field.name }
    const type = typeFor(column, field, 'takesAnyType' in field ? 'loose' : typing)
    if (type) targets.set(renamed, { type, keepsTime: true })
    return renamed
  })
  const lined: Relation = { ...input, columns }
  let rows = convertColumns(settings.on_code === 'fail' ? withoutCodes(lined, targets, step) : lined, targets, step)
  if (typing === 'strict') for (const field of pairs.values()) rows = inNativeType(rows, field, step)
  return { rows, added }
}

/** Keeps the target's own type, such as a 32-bit integer, provided that every value comes back from it unchanged. */
function inNativeType(input: Relation, field: Field, step: StepContext): Relation {
  const column = input.columns.find(({ name }) => name === field.name)
  const { native } = field
  if (!column || !native?.write || sameNativeType(column, field)) return input
  const stored: Column = { ...field, slot: newSlot() }
  const both = project(input, {
    computed: new Map([[stored.slot, native.write(valueIn(column))]]),
    columns: [...input.columns, stored],
  })
  const isBad = sql`${valueIn(stored)} IS DISTINCT FROM ${valueIn(column)}`
  const rows = guarded(both, isBad, function* () {
    const [first] = yield* offenders(both, isBad, [textIn(column)])
    throw step.error(
      `column ${quoted(field.name)}: ${describeValue(first?.values[0])}${first?.place} does not fit the target's ${native.type}`,
    )
  })
  return { ...rows, columns: input.columns.map((one) => (one === column ? stored : one)) }
}
