/**
 * Tools spell one value in different ways, such as `month=03` and `month=3`, or a time with and without its zeros. Where
 * a partition's column has a type, folders are therefore matched by the values that their names stand for.
 */
import type { Column } from '../../core/relation/relation.ts'
import { type Planning, query } from '../../core/relation/request.ts'
import { joined, literal, sql } from '../../core/sql/sql.ts'
import { readText } from '../../core/values/convert.ts'
import { asText } from '../../core/values/text.ts'
import { isDated, isNumeric, type ValueType } from '../../core/values/types.ts'
import { type Values, valuesOf } from './folder-names.ts'

const hasSpellings = (type: ValueType): boolean => isNumeric(type) || isDated(type) || type.kind === 'bool'

/** Gives the values in each of these paths as Hydra would spell them. One that is not of its column's type stays as it is. */
export function* valuesByLabel(labels: readonly string[], keys: readonly Column[]): Planning<Map<string, Values>> {
  const written = labels.map(valuesOf)
  const spellings: Map<unknown, string | null | undefined>[] = []
  for (const [level, { type }] of keys.entries()) {
    const texts = hasSpellings(type) ? [...new Set(written.flatMap((values) => values[level] ?? []))] : []
    const rows =
      texts.length === 0
        ? []
        : yield* query(
            sql`SELECT text, ${asText(sql`value`, type)} FROM (SELECT text, ${readText(sql`text`, type)} AS value FROM unnest([${joined(texts.map(literal))}]) AS names(text))`,
          )
    spellings.push(new Map(rows.map(([text, ours]) => [text, ours])))
  }
  return new Map(
    labels.map((label, at) => [
      label,
      (written[at] as Values).map((text, level) => spellings[level]?.get(text) ?? text),
    ]),
  )
}
