import { failure } from '../../sql/failure.ts'
import { once } from '../../sql/slot.ts'
import { joined, literal, type Sql, sql } from '../../sql/sql.ts'
import { jsonPointer, parseJsonPath, unmarked, withLongNumbersMarked } from '../../values/json.ts'
import { asText, trimmed, upperCase } from '../../values/text.ts'
import { BOOL, INT, STR, sqlType, type ValueType } from '../../values/types.ts'
import { ExpressionError } from '../tree.ts'
import { describe } from '../typed.ts'
import type { Call, FunctionDefinition, FunctionGroup } from './function.ts'

function ofText(help: string, apply: (text: Sql) => Sql, type: ValueType = STR): FunctionDefinition {
  return { parameters: 's', help, compile: (call) => [apply(call.text(0)), type] }
}

function textTest(name: Sql, help: string): FunctionDefinition {
  return {
    parameters: 's, part',
    help,
    compile: (call) => [sql`coalesce(${name}(${call.text(0)}, ${call.text(1)}), false)`, BOOL],
  }
}

function pattern(call: Call): Sql {
  const written = literal(call.written(1, 'str', "'^[A-Z]+'"))
  const message = `${describe(call.arg(1))} is not a valid regular expression`
  call.scope.confirm(
    sql`regexp_matches('', ${written}) IS NOT NULL`,
    new ExpressionError(
      message,
      call.arg(1).range,
      "The syntax is RE2's, which has no look-around and no back-references.",
    ),
  )
  return written
}

/** Each match of the last alternative is the opening of a capturing group. */
function countGroups(expression: string): number {
  const tokens = expression.matchAll(/\\Q.*?(?:\\E|$)|\\.|\[\^?\]?(?:\\.|\[:\w+:\]|[^\]\\])*|(\((?!\?(?!P?<)))/gs)
  return Array.from(tokens).filter(([, opening]) => opening).length
}

function requireGroup(call: Call, group: number): void {
  if (group >= 0 && group <= Math.min(9, countGroups(call.arg(1).literal ?? ''))) return
  throw new ExpressionError(
    `the regular expression has no group ${group}`,
    call.arg(2).range,
    'Groups are numbered from 1 to 9 by their opening brackets; 0 is the whole match.',
  )
}

/** A place that counts from 1. The engine would take 0 for the place before the first, and come up one short. */
function position(call: Call, index: number): Sql {
  const [value, { literal: written, range }] = [call.int(index), call.arg(index)]
  const message = `${call.name} counts from 1, so there is no position 0`
  if (Number(written) === 0) throw new ExpressionError(message, range)
  if (written !== undefined) return value
  call.scope.mayFail()
  return once(value, (value) => sql`CASE WHEN ${value} = 0 THEN ${failure(message, sqlType(INT))} ELSE ${value} END`)
}

function jsonPath(call: Call): Sql {
  const keys = parseJsonPath(call.written(1, 'str', "'a.b[0]'"))
  if (keys) return literal(jsonPointer(keys))
  throw new ExpressionError(`${describe(call.arg(1))} is not a path`, call.arg(1).range, "Write it like 'a.b[0]'.")
}

export const TEXT_FUNCTIONS: FunctionGroup = {
  lower: ofText('In lower case.', (text) => sql`lower(${text})`),
  upper: ofText('In upper case.', upperCase),
  trim: ofText('Without white space at either end.', trimmed),
  length: ofText('The number of characters.', (text) => sql`length(${text})`, INT),
  concat: {
    parameters: 'a, …',
    help: 'Values of any type as one text. Nulls are left out.',
    compile: ({ args }) => [sql`concat(${joined(args.map(({ sql: value, type }) => asText(value, type)))})`, STR],
  },
  substr: {
    parameters: 's, start[, n]',
    help: '`n` characters from `start`, which counts from 1, or from the end if negative. Empty where a computed `n` is below 0.',
    compile(call) {
      call.scope.mayFail()
      // Given less than zero, the engine would take the characters before the start.
      const count = call.has(2) ? [once(call.int(2), (n) => sql`CASE WHEN ${n} < 0 THEN 0 ELSE ${n} END`)] : []
      if (call.has(2) && Number(call.arg(2).literal) < 0) {
        const hint = 'To leave the end off, write substr(s, 1, length(s) - 2).'
        throw new ExpressionError('substr() cannot take fewer than 0 characters', call.arg(2).range, hint)
      }
      return [sql`substr(${joined([call.text(0), position(call, 1), ...count])})`, STR]
    },
  },
  replace: {
    parameters: 's, old, new',
    help: 'With every `old` replaced.',
    compile: (call) => [sql`replace(${call.text(0)}, ${call.text(1)}, ${call.text(2)})`, STR],
  },
  contains: textTest(sql`contains`, 'Whether `part` occurs in `s`, as plain text.'),
  startswith: textTest(sql`starts_with`, 'Whether `s` begins with `part`.'),
  endswith: textTest(sql`ends_with`, 'Whether `s` ends with `part`.'),
  split_part: {
    parameters: 's, sep, n',
    help: 'The `n`th piece, from 1, or from the end if negative; null if there is none.',
    compile: (call) => [sql`string_split(${call.text(0)}, ${call.text(1)})[${position(call, 2)}]`, STR],
  },
  regex_match: {
    parameters: 's, re',
    help: 'Whether the regular expression matches anywhere in `s`.',
    compile: (call) => [sql`coalesce(regexp_matches(${call.text(0)}, ${pattern(call)}), false)`, BOOL],
  },
  regex_extract: {
    parameters: 's, re[, group]',
    help: 'The first match, or that group of it; null if nothing matches.',
    compile(call) {
      const written = pattern(call)
      const group = call.has(2) ? Number(call.written(2, 'int', '1')) : 0
      requireGroup(call, group)
      return [
        once(
          call.text(0),
          (text) =>
            sql`CASE WHEN regexp_matches(${text}, ${written}) THEN regexp_extract(${text}, ${written}, ${group}) END`,
        ),
        STR,
      ]
    },
  },
  regex_replace: {
    parameters: 's, re, with',
    help: 'With every match replaced. In a `with` that is written out, `\\1` is the first group.',
    compile(call) {
      const written = pattern(call)
      // The engine leaves the text as it is when the replacement has a backslash that it cannot use.
      const replacement = call.arg(2).literal?.replace(/\\(\d?)/g, (_, group: string) => {
        if (group) requireGroup(call, Number(group))
        return group ? `\\${group}` : '\\\\'
      })
      const text = call.text(2)
      return [
        sql`regexp_replace(${call.text(0)}, ${written}, ${replacement === undefined ? sql`replace(${text}, '\\', '\\\\')` : literal(replacement)}, 'g')`,
        STR,
      ]
    },
  },
  md5: ofText('The MD5 digest, in hexadecimal.', (text) => sql`md5(${text})`),
  sha256: ofText('The SHA-256 digest, in hexadecimal.', (text) => sql`sha256(${text})`),
  json_get: {
    parameters: 'j, path',
    help: "The value at a path such as `'a.b[0]'`, as text; null if there is none.",
    compile(call) {
      call.scope.mayFail()
      return [unmarked(sql`json_extract_string(${once(call.text(0), withLongNumbersMarked)}, ${jsonPath(call)})`), STR]
    },
  },
}
