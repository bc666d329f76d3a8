// Bash evaluates the text of a value in arithmetic: it would run a command hidden there, and read 010 as eight.
import { problem } from '../../core/diagnostics/diagnostic.ts'
import { quoted } from '../../core/diagnostics/wording.ts'
import type { Variable } from './bound-command.ts'

/** Stands in an outline for a quoted text or an expansion. */
const BLANK = '_'
const COMMAND_START = String.raw`(?:^|[\n;&|()])[ \t]*(?:(?:do|then|else|elif|if|while|until|time|for|[!{])[ \t]*){0,9}`
const AT_COMMAND = new RegExp(`${COMMAND_START}$`)
const INTEGER_COMMAND = new RegExp(
  String.raw`${COMMAND_START}(?:let|(?:declare|local|typeset)[ \t]+-[a-zA-Z]{0,9}i\w*)[ \t][^;&|\n]*`,
  'g',
)
const TEST = new RegExp(String.raw`${COMMAND_START}\[\[\s.*?(?:\s\]\]|$)`, 'gs')
const OPERAND = /(?<!\S)(?:\S+(?=\s+-(?:eq|ne|[lg][te])\s)|-(?:eq|ne|[lg][te])\s+\S+)/g
const ASSIGNED_ELEMENT = /\[[^[\]\n]*\]\+?=/g

/** Makes the variable fit for arithmetic, or throws. After other digits, its leading zeros count, and so stay. */
export function requireInteger(variable: Variable): void {
  const { label, value, followsDigits } = variable
  if (!/^-?\d{1,40}$/.test(value) || BigInt.asIntN(64, BigInt(value)) !== BigInt(value))
    throw problem(`${label} stands in shell arithmetic, so it must be a whole number, and ${quoted(value)} is not`)
  if (!followsDigits) variable.value = String(BigInt(value))
}

/** The same between an array's brackets, where `010` is either the tenth element or a key of its own. */
export function requireIndex(variable: Variable): void {
  const { label, value } = variable
  requireInteger(variable)
  if (variable.value !== value)
    throw problem(`${label} is an array's index, so it cannot have a leading zero, as ${quoted(value)} has`, {
      hint: 'For the number, write it inside $(( )).',
    })
}

/** The commands of one level as far as they have been read, with all that is quoted or expanded left blank. */
export class Outline {
  readonly #characters: string[] = []
  readonly #variables = new Map<number, readonly Variable[]>()

  get isAtWord(): boolean {
    return /[ \t\n;&|()<>]/.test(this.#characters.at(-1) ?? ' ')
  }

  get isAtCommand(): boolean {
    return AT_COMMAND.test(this.#characters.slice(-200).join(''))
  }

  add(code: string): void {
    for (const character of code.split('')) this.#characters.push(character)
  }

  /** `variables` are those whose values are a part of it. */
  addBlank(variables: readonly Variable[]): void {
    this.#variables.set(this.#characters.length, variables)
    this.add(BLANK)
  }

  /** Finds the arithmetic that has no brackets of its own. */
  requireIntegers(): void {
    const text = this.#characters.join('')
    const within = (pattern: RegExp, part = text, start = 0): Variable[] =>
      [...part.matchAll(pattern)].flatMap(({ index, 0: found }) =>
        found.split('').flatMap((_, at) => this.#variables.get(start + index + at) ?? []),
      )
    const operands = [...text.matchAll(TEST)].flatMap(({ index, 0: test }) => within(OPERAND, test, index))
    for (const variable of within(ASSIGNED_ELEMENT)) requireIndex(variable)
    for (const variable of [...within(INTEGER_COMMAND), ...operands]) requireInteger(variable)
  }
}
