/**
 * Tools spell one value in different ways, such as `month=03` and `month=3`, or a time with and without its zeros. Where
 * a job gives a partition's column a type, folders are therefore matched by the values that their names stand for.
 */
import { type Column, newColumn, project, type Relation, textIn } from '../../core/relation/relation.ts'
import { type Planning, query } from '../../core/relation/request.ts'
import { bound, type Slot } from '../../core/sql/slot.ts'
import { joined, literal, type Sql, sql } from '../../core/sql/sql.ts'
import { readText } from '../../core/values/convert.ts'
import { asText } from '../../core/values/text.ts'
import { isDated, isNumeric, STR, sameType, type ValueType } from '../../core/values/types.ts'
import { type Values, valuesOf } from './folder-names.ts'

const hasSpellings = (type: ValueType): boolean => isNumeric(type) || isDated(type) || type.kind === 'bool'

/** A text as Hydra would spell its value. One that is not of this type stays as it is. */
const respelled = (text: Sql, type: ValueType): Sql =>
  sql`coalesce(${bound(readText(text, type), (value) => asText(value, type))}, ${text})`

/**
 * Adds to the files' columns one for each key, to split the rows by. `types` are those that the job gave the keys, which
 * they may have lost to the folder's own.
 */
export function withKeys(
  rows: Relation,
  given: readonly Column[],
  types: readonly ValueType[],
): { rows: Relation; keys: Column[] } {
  const computed = new Map<Slot, Sql>()
  const keys = given.map((column, level) => {
    const type = types[level] as ValueType
    // A key is a copy, so that its column can also stay among the files' own.
    if (sameType(column.type, type) || !hasSpellings(type)) return { ...column }
    const key = newColumn(column.name, STR)
    computed.set(key.slot, respelled(textIn(column), type))
    return key
  })
  const columns = [...rows.columns, ...keys]
  if (computed.size === 0) return { rows: { ...rows, columns }, keys }
  return { rows: project({ ...rows, columns: [...rows.columns, ...given] }, { computed, columns }), keys }
}

/** The values in each of these paths, as Hydra would spell them. */
export function* valuesByLabel(labels: readonly string[], types: readonly ValueType[]): Planning<Map<string, Values>> {
  const written = labels.map(valuesOf)
  const spellings: Map<unknown, string | null | undefined>[] = []
  for (const [level, type] of types.entries()) {
    const texts = hasSpellings(type) ? [...new Set(written.flatMap((values) => values[level] ?? []))] : []
    const names = sql`unnest([${joined(texts.map(literal))}]) AS names(text)`
    const rows = texts.length > 0 ? yield* query(sql`SELECT text, ${respelled(sql`text`, type)} FROM ${names}`) : []
    spellings.push(new Map(rows.map(([text, ours]) => [text, ours])))
  }
  const ours = (values: Values): Values => values.map((text, level) => spellings[level]?.get(text) ?? text)
  return new Map(labels.map((label, at) => [label, ours(written[at] as Values)]))
}
