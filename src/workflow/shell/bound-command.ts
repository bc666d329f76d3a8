import { problem } from '../../core/diagnostics/diagnostic.ts'
import { grouped, quoted } from '../../core/diagnostics/wording.ts'
import { type Bindings, type Placeholder, placeholderAt } from '../../core/placeholders/placeholder.ts'

/** Linux takes no longer argument or variable, once it has its name and its end. */
const MOST_BYTES = 131_000
const DEEPEST = 100

/** A command in which each placeholder has become a variable. No value is ever a part of the script's text. */
export interface BoundCommand {
  readonly script: string
  readonly values: Readonly<Record<string, string>>
}

export interface Variable {
  readonly name: string
  /** Its placeholder, for messages. */
  readonly label: string
  /** Whether it goes on from a digit or another placeholder, as the month does in `2025{{ date:%m }}`. */
  readonly followsDigits: boolean
  value: string
}

interface Shared {
  readonly bindings: Bindings
  readonly variables: Variable[]
  depth: number
}

function requireShort(text: string, subject: string): void {
  if (Buffer.byteLength(text) > MOST_BYTES)
    throw problem(`${subject} is too long: the limit is ${grouped(MOST_BYTES)} bytes`, { hint: 'Put it in a file.' })
}

/** Has `rewrite` walk the command, by the rules of one shell. Throws a `HydraError`. */
export function bindCommand(
  command: string,
  bindings: Bindings,
  rewrite: (scanner: CommandScanner) => string,
): BoundCommand {
  requireShort(command, 'the command')
  const variables: Variable[] = []
  const script = rewrite(new CommandScanner(command, { bindings, variables, depth: 0 }))
  requireShort(script, 'the command')
  return { script, values: Object.fromEntries(variables.map(({ name, value }) => [name, value])) }
}

export class CommandScanner {
  readonly text: string
  readonly #shared: Shared
  at = 0

  constructor(text: string, shared: Shared) {
    this.text = text
    this.#shared = shared
  }

  get isDone(): boolean {
    return this.at >= this.text.length
  }

  /** A scanner for a piece of the same command. */
  over(text: string): CommandScanner {
    return new CommandScanner(text, this.#shared)
  }

  /** For a part that may hold others of its kind. */
  nested<Result>(scan: () => Result): Result {
    if (++this.#shared.depth > DEEPEST) throw problem(`the command nests too deeply: the limit is ${DEEPEST} levels`)
    const result = scan()
    this.#shared.depth--
    return result
  }

  placeholder(offset = 0): Placeholder | undefined {
    return placeholderAt(this.text, this.at + offset)
  }

  /** Consumes what a sticky pattern matches here. */
  take(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.at
    const found = pattern.exec(this.text)?.[0]
    this.at += found?.length ?? 0
    return found
  }

  next(): string {
    return this.text[this.at++] ?? ''
  }

  /** Consumes the placeholder here, if there is one. */
  variable(): Variable | undefined {
    const placeholder = this.placeholder()
    if (!placeholder) return undefined
    const { bindings, variables } = this.#shared
    const [{ text: value }, label] = [bindings.resolve(placeholder), quoted(placeholder.written)]
    if (value.includes('\0')) throw problem(`${label} holds a NUL character, which a command cannot be given`)
    requireShort(value, `the value of ${label}`)
    const followsDigits = /[\d}]["']{0,2}$/.test(this.text.slice(Math.max(0, this.at - 3), this.at))
    this.at += placeholder.written.length
    variables.push({ name: `HYDRA_VALUE_${variables.length + 1}`, label, followsDigits, value })
    return variables.at(-1)
  }
}
