/**
 * The one way to build SQL. Only text written in our own source, numbers, and the output of `literal` and
 * `identifier` can enter a fragment, so no value or name goes in unescaped.
 */

/** Stands for something that gets its SQL name when a statement is rendered: a column, a table or a check. */
export interface Reference {
  readonly kind: string
}

type Part = string | Sql | Reference | (() => Sql)
export type Fragment = Sql | Reference | number

export class Sql {
  /** Roughly the length of the rendered text. */
  readonly size: number
  readonly #parts: readonly Part[]

  private constructor(parts: readonly Part[]) {
    this.#parts = parts
    this.size = parts.reduce(
      (size: number, part) => size + (typeof part === 'string' ? part.length : part instanceof Sql ? part.size : 4),
      0,
    )
  }

  /** For this module's own builders. */
  static of(key: typeof PRIVATE, parts: readonly Part[]): Sql {
    if (key !== PRIVATE) throw new TypeError('SQL is built with the sql tag')
    return new Sql(parts)
  }

  render(nameOf: (reference: Reference) => string = unnamed): string {
    let text = ''
    for (const part of this.#parts) {
      if (typeof part === 'string') text += part
      else if (typeof part === 'function') text += part().render(nameOf)
      else text += part instanceof Sql ? part.render(nameOf) : nameOf(part)
    }
    return text
  }
}

const PRIVATE = Symbol('sql')

function unnamed(reference: Reference): never {
  throw new TypeError(`A ${reference.kind} can only be rendered as part of a plan`)
}

function toPart(fragment: Fragment): Part {
  if (typeof fragment !== 'number') return fragment
  if (!Number.isFinite(fragment)) throw new RangeError(`${fragment} cannot be written in SQL`)
  return fragment < 0 ? `(${fragment})` : String(fragment)
}

export function sql(strings: TemplateStringsArray, ...fragments: Fragment[]): Sql {
  const parts: Part[] = []
  strings.forEach((text, index) => {
    parts.push(text)
    const fragment = fragments[index]
    if (fragment !== undefined) parts.push(toPart(fragment))
  })
  return Sql.of(PRIVATE, parts)
}

export const EMPTY = sql``
export const NULL = sql`NULL`

export function literal(text: string): Sql {
  const pieces = text.split('\0').map((piece) => `'${piece.replaceAll("'", "''")}'`)
  // A NUL would end the statement's text.
  return Sql.of(PRIVATE, [pieces.length === 1 ? pieces.join() : `(${pieces.join(' || chr(0) || ')})`])
}

export function identifier(name: string): Sql {
  return Sql.of(PRIVATE, [`"${name.replaceAll('"', '""').replaceAll('\0', '\ufffd')}"`])
}

/** The name of a type, exactly as the engine itself reported it. */
export function engineType(reported: string): Sql {
  return Sql.of(PRIVATE, [reported])
}

export function joined(fragments: readonly Fragment[], separator: Sql = sql`, `): Sql {
  return Sql.of(
    PRIVATE,
    fragments.flatMap((fragment, index) => (index === 0 ? [toPart(fragment)] : [separator, toPart(fragment)])),
  )
}

export function allOf(conditions: readonly Fragment[]): Sql {
  return conditions.length === 0 ? sql`true` : sql`(${joined(conditions, sql` AND `)})`
}

export function anyOf(conditions: readonly Fragment[]): Sql {
  return conditions.length === 0 ? sql`false` : sql`(${joined(conditions, sql` OR `)})`
}

/** SQL that is chosen each time the statement is rendered, so that a retry can use what a failure taught. */
export function deferred(choose: () => Sql): Sql {
  return Sql.of(PRIVATE, [choose])
}
