import { problem } from '../../core/diagnostics/diagnostic.ts'
import { grouped, quoted } from '../../core/diagnostics/wording.ts'

export const MAX_VALUE_LENGTH = 200_000_000
export const MAX_JSON_DEPTH = 200

const [LF, CR, TAB, SPACE, QUOTE, BACKSLASH, COMMA] = [10, 13, 9, 32, 34, 92, 44]
const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [91, 93, 123, 125]

/**
 * Moves through JSON text value by value, holding only the current one. It finds where values end, and leaves what
 * is inside them to the engine. A method that returns undefined needs `more()` first.
 */
export class JsonCursor {
  /** The line of the next character. */
  line = 1
  /** Whether any value so far has a number with 16 digits or more, or a long exponent. */
  hasLongNumbers = false

  readonly #name: string
  readonly #chunks: AsyncIterator<string>
  #text = ''
  #at = 0

  constructor(name: string, chunks: AsyncIterable<string>) {
    this.#name = name
    this.#chunks = chunks[Symbol.asyncIterator]()
  }

  error(message: string, hint?: string): Error {
    return problem(`${this.#name}, line ${grouped(this.line)}: ${message}`, { hint })
  }

  /** At least doubles the text at hand, so that a long value is not scanned over and over. False at the end. */
  async more(): Promise<boolean> {
    const held = this.#text.length - this.#at
    if (held > MAX_VALUE_LENGTH) {
      throw this.error(
        `one value is longer than the limit of ${grouped(MAX_VALUE_LENGTH)} characters`,
        'If the rows are inside it, point at them with extract.json_path.',
      )
    }
    const pieces = [this.#text.slice(this.#at)]
    for (let added = 0; added <= held && held + added <= MAX_VALUE_LENGTH; ) {
      const { done, value } = await this.#chunks.next()
      if (done) break
      pieces.push(value)
      added += value.length
    }
    this.#text = pieces.join('')
    this.#at = 0
    return this.#text.length > held
  }

  async close(): Promise<void> {
    await this.#chunks.return?.()
  }

  /** The next character that is not white space. */
  peek(): string | undefined {
    const text = this.#text
    for (; this.#at < text.length; this.#at++) {
      const code = text.charCodeAt(this.#at)
      if (code === LF) this.line++
      else if (code !== SPACE && code !== CR && code !== TAB) return text[this.#at]
    }
    return undefined
  }

  /** As `peek`, reading on as needed. Empty at the end of the text. */
  async next(): Promise<string> {
    while (this.peek() === undefined) if (!(await this.more())) return ''
    return this.peek() ?? ''
  }

  skip(): void {
    this.#at++
  }

  async expect(...characters: string[]): Promise<string> {
    const found = await this.next()
    if (found === '') throw this.cutShort()
    if (!characters.includes(found))
      throw this.error(`expected ${characters.map(quoted).join(' or ')}, but found ${quoted(found)}`)
    this.skip()
    return found
  }

  cutShort(): Error {
    return this.error('the JSON ends too soon', 'It may be cut short, or a quote or a bracket never closes.')
  }

  /** The text of the value that starts here, on one line. */
  value(): string | undefined {
    const text = this.#text
    let [depth, lines, digits, hasBreaks] = [0, 0, 0, false]
    for (let at = this.#at; at < text.length; at++) {
      let code = text.charCodeAt(at)
      let end = -1
      if (code === QUOTE) {
        for (at++; at < text.length; at++) {
          code = text.charCodeAt(at)
          if (code === QUOTE) break
          if (code === BACKSLASH) at++
          else if (code < SPACE)
            throw this.#within(lines, 'a string holds a line break or another control character, or never closes')
        }
        if (depth === 0 && at < text.length) end = at + 1
      } else if (code >= 48 && code <= 57) {
        if (++digits >= 16) this.hasLongNumbers = true
      } else if (code === OPEN_OBJECT || code === OPEN_LIST) {
        if (++depth > MAX_JSON_DEPTH)
          throw this.#within(lines, `this nests too deeply: the limit is ${MAX_JSON_DEPTH} levels`)
      } else if (code === CLOSE_OBJECT || code === CLOSE_LIST) {
        if (--depth <= 0) end = at + 1 + depth
      } else if (code <= SPACE || code === COMMA) {
        digits = 0
        if (depth === 0) end = at
        else if (code === LF) lines++
        else if (code < SPACE && code !== CR && code !== TAB)
          throw this.#within(lines, 'there is a control character here')
        hasBreaks ||= code === LF || code === CR
      } else if (digits > 0 && (code === 69 || code === 101)) digits = 13
      if (end < 0) continue
      const value = text.slice(this.#at, end)
      if (value === '') throw this.error(`expected a value, but found ${quoted(text.charAt(at))}`)
      this.#at = end
      this.line += lines
      return hasBreaks ? value.replace(/[\r\n]\s*/g, ' ') : value
    }
    return undefined
  }

  /** As `value`, reading on as needed. */
  async wholeValue(): Promise<string> {
    await this.next()
    for (;;) {
      const value = this.value()
      if (value !== undefined) return value
      if (!(await this.more())) throw this.cutShort()
    }
  }

  #within(lines: number, message: string): Error {
    this.line += lines
    return this.error(message)
  }
}
