import { problem } from '../../core/diagnostics/diagnostic.ts'
import { quoted } from '../../core/diagnostics/wording.ts'
import { type Bindings, type Placeholder, placeholderAt } from '../../core/placeholders/placeholder.ts'

/** A command in which each placeholder has become a variable. No value is ever a part of the script's text. */
export interface BoundCommand {
  readonly script: string
  readonly values: Readonly<Record<string, string>>
}

/** Walks a command's text, for a shell's own rules to rewrite it. */
export class CommandScanner {
  readonly text: string
  readonly values: Record<string, string>
  readonly #bindings: Bindings
  at = 0

  constructor(text: string, bindings: Bindings, values: Record<string, string> = {}) {
    this.text = text
    this.#bindings = bindings
    this.values = values
  }

  get isDone(): boolean {
    return this.at >= this.text.length
  }

  /** A scanner for a piece of the same command. */
  over(text: string): CommandScanner {
    return new CommandScanner(text, this.#bindings, this.values)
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

  /** Consumes the placeholder here, if there is one, and gives the name of its variable. */
  variable(mustBeInteger = false): string | undefined {
    const placeholder = this.placeholder()
    if (!placeholder) return undefined
    const { text } = this.#bindings.resolve(placeholder)
    const name = quoted(placeholder.written)
    if (text.includes('\0')) throw problem(`${name} holds a NUL character, which a command cannot be given`)
    if (mustBeInteger && !/^-?\d+$/.test(text))
      throw problem(`${name} stands in shell arithmetic, so it must be a whole number, and ${quoted(text)} is not`)
    this.at += placeholder.written.length
    const variable = `HYDRA_VALUE_${Object.keys(this.values).length + 1}`
    this.values[variable] = text
    return variable
  }
}
