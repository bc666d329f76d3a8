import { listed } from '../../diagnostics/wording.ts'
import type { Sql } from '../../sql/sql.ts'
import { INT, isDated, type Kind, nullOf, STR, type ValueType } from '../../values/types.ts'
import { ExpressionError, type Range } from '../tree.ts'
import { describe, mismatch, type Scope, type Typed } from '../typed.ts'

/** The arguments of one call, with the checks that functions share. */
export class Call {
  readonly name: string
  readonly args: readonly Typed[]
  readonly range: Range
  readonly scope: Scope

  constructor(name: string, args: readonly Typed[], range: Range, scope: Scope) {
    this.name = `${name}()`
    this.args = args
    this.range = range
    this.scope = scope
  }

  has(index: number): boolean {
    return index < this.args.length
  }

  arg(index: number): Typed {
    return this.args[index] as Typed
  }

  text(index: number): Sql {
    return this.#ofKind(index, STR, (kind) => kind === 'str' || kind === 'json', 'text').sql
  }

  int(index: number): Sql {
    return this.#ofKind(index, INT, (kind) => kind === 'int', 'an int').sql
  }

  dated(index: number, alsoTime = false): Typed {
    return this.#ofKind(
      index,
      { kind: 'date' },
      (kind) => isDated({ kind } as ValueType) || (alsoTime && kind === 'time'),
      'a date',
    )
  }

  /** An argument that must be written out, since it decides the SQL or the result's type. */
  written(index: number, kind: 'str' | 'int', example: string): string {
    const { literal, type, range } = this.arg(index)
    if (literal !== undefined && type.kind === kind) return literal
    throw new ExpressionError(`${this.name} needs this written out, like ${example}`, range)
  }

  choice<Word extends string>(index: number, words: readonly Word[]): Word {
    const word = this.written(index, 'str', `'${words[0]}'`).toLowerCase()
    const found = words.find((one) => one === word || `${one}s` === word)
    if (found) return found
    throw new ExpressionError(
      `${this.name} does not know ${describe(this.arg(index))}`,
      this.arg(index).range,
      `It takes ${listed(words)}.`,
    )
  }

  #ofKind(index: number, type: ValueType, accepts: (kind: Kind) => boolean, wanted: string): Typed {
    const part = this.arg(index)
    if (part.isNull) return { ...part, type, sql: nullOf(type) }
    if (accepts(part.type.kind)) return part
    throw mismatch(`${this.name} needs ${wanted}, not ${describe(part)}`, part.range, [part], type.kind)
  }
}

export interface FunctionDefinition {
  /** As the manual shows it, with optional arguments in brackets and `…` for any number more. */
  readonly parameters: string
  readonly help: string
  compile(call: Call): [Sql, ValueType]
}

export type FunctionGroup = Readonly<Record<string, FunctionDefinition>>

export function arity({ parameters }: FunctionDefinition): { least: number; most: number } {
  const count = (text: string): number => text.match(/\w+/g)?.length ?? 0
  return {
    least: count(parameters.split('[')[0] ?? ''),
    most: parameters.includes('…') ? Number.POSITIVE_INFINITY : count(parameters),
  }
}
