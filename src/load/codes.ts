import { quoted } from '../core/diagnostics/wording.ts'
import { guarded, offenders } from '../core/relation/checks.ts'
import type { ConversionTarget } from '../core/relation/convert-columns.ts'
import { type Column, type Relation, valueIn } from '../core/relation/relation.ts'
import type { StepContext } from '../core/relation/step.ts'
import { anyOf, type Sql, sql } from '../core/sql/sql.ts'
import { CODE } from '../core/values/numbers.ts'
import { matches } from '../core/values/text.ts'
import { isNumeric, typeName } from '../core/values/types.ts'

/** The same rows, provided that no text which is to become a number is a code, such as `01067`. */
export function withoutCodes(
  rows: Relation,
  targets: ReadonlyMap<Column, ConversionTarget>,
  step: StepContext,
): Relation {
  const exposed = [...targets].filter(([column, { type }]) => column.type.kind === 'str' && isNumeric(type))
  if (exposed.length === 0) return rows
  const isCode = (column: Column): Sql => matches(valueIn(column), CODE)
  const isAny = anyOf(exposed.map(([column]) => isCode(column)))
  return guarded(rows, isAny, function* () {
    const codes = exposed.map(([column]) => sql`CASE WHEN ${isCode(column)} THEN ${valueIn(column)} END`)
    const [first] = yield* offenders(rows, isAny, codes)
    const index = first?.values.findIndex((value) => value !== null) ?? -1
    const [column, target] = exposed[index] ?? []
    if (!column || !target) return
    throw step.error(
      `column ${quoted(column.name)}: the target's ${typeName(target.type)} would change ${quoted(first?.values[index] ?? '')}${first?.place}`,
      { hint: 'Make that a column of text in the target. To store the number instead, set on_code to convert.' },
    )
  })
}
