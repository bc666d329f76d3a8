import { JSON_STRING, LONG_NUMBER } from '../../core/values/json.ts'

// Each of these matches only what is valid, and what the engine takes for that one kind.
const ESCAPE = String.raw`\\(?:["\\/bfnrt]|u(?![dD][89a-fA-F])[\da-fA-F]{4}|u[dD][89abAB][\da-fA-F]{2}\\u[dD][c-fC-F][\da-fA-F]{2})`
const STRING = String.raw`"[^"\\\0-\x1f]*(?:${ESCAPE}[^"\\\0-\x1f]*)*"`
const NUMBER = String.raw`-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?`
const SCALAR = `${STRING}|${NUMBER}|true|false|null`
const list = (open: string, item: string, close: string): string =>
  `${open} *(?:${item} *(?:, *(?![ ${close}])|(?=${close})))*${close}`
const nested = (depth: number): string =>
  depth === 0
    ? `(?:${SCALAR})`
    : `(?:${SCALAR}|${list('\\[', nested(depth - 1), '\\]')}|${list('\\{', `${STRING} *: *${nested(depth - 1)}`, '\\}')})`

const KINDS = [
  STRING,
  'null',
  'true|false',
  `(?!${LONG_NUMBER})(?:0|-?[1-9]\\d*)`,
  `(?!${LONG_NUMBER})(?=-?\\d+[.eE])${NUMBER}`,
  `(?=${LONG_NUMBER})${NUMBER}`,
  list('\\[', nested(2), '\\]'),
]
const WHOLE_KINDS = KINDS.map((kind) => new RegExp(`^(?:${kind})$`))
const WHOLE_STRING = new RegExp(`^${STRING}$`)
const TOKEN = new RegExp(String.raw`(${JSON_STRING})(\s*:)?|[[\]{}]|[^\s,:[\]{}"]+`, 'g')

/** Rows that are longer, wider or more varied than this are all left to the engine. */
const LONGEST_ROW = 50_000
const MOST_VALUES = 200
const MOST_PATTERNS = 300
const RECENT_PATTERNS = 6

export class RepeatedKey extends Error {}

/** A row taken apart: the text around its values, and those values. An array is one value. */
function outline(row: string): { frame: string[]; values: string[] } {
  const [frame, values]: [string[], string[]] = [[], []]
  const keys: Set<string>[] = []
  let [copied, start, arrayDepth] = [0, 0, 0]
  TOKEN.lastIndex = 0
  for (let match = TOKEN.exec(row); match; match = TOKEN.exec(row)) {
    const [token, key = '', colon] = match
    if (arrayDepth === 0) start = match.index
    arrayDepth += token === '[' ? 1 : token === ']' ? -1 : 0
    if (arrayDepth > 0) continue
    if (token === '{') keys.push(new Set())
    else if (token === '}') keys.pop()
    else if (colon) {
      const name = key.includes('\\') && WHOLE_STRING.test(key) ? (JSON.parse(key) as string) : key.slice(1, -1)
      if (keys.at(-1)?.has(name)) throw new RepeatedKey(name)
      keys.at(-1)?.add(name)
    } else {
      frame.push(row.slice(copied, start))
      copied = TOKEN.lastIndex
      values.push(row.slice(start, copied))
    }
  }
  frame.push(row.slice(copied))
  return { frame, values }
}

interface Shape {
  /** For each value, the patterns of the kinds that it has had. */
  readonly kinds: Set<string>[]
  pattern?: RegExp
}

/**
 * Finding a row's keys and kinds is the slowest thing that the engine does with JSON, and most rows have the same as
 * those before. So the shapes seen so far are made into patterns, and a row that matches one needs no further look.
 */
export class Shapes {
  readonly #byFrame = new Map<string, Shape>()
  #recent: RegExp[] = []
  #patternCount = 0

  /** True only for valid JSON whose every key and kind was in a row for which this was false. Throws `RepeatedKey`. */
  isKnown(row: string): boolean {
    const isShort = row.length <= LONGEST_ROW
    if (isShort) for (const pattern of this.#recent) if (pattern.test(row)) return true
    const { frame, values } = outline(row)
    if (!isShort || values.length > MOST_VALUES) return false
    const name = frame.join('\0')
    const known = this.#byFrame.get(name)
    if (known?.pattern?.test(row)) {
      this.#recent = [known.pattern, ...this.#recent].slice(0, RECENT_PATTERNS)
      return true
    }
    if (this.#patternCount === MOST_PATTERNS) return false
    this.#patternCount++
    const shape = known ?? { kinds: values.map(() => new Set<string>()) }
    this.#byFrame.set(name, shape)
    values.forEach((value, index) => {
      const kind = KINDS[WHOLE_KINDS.findIndex((pattern) => pattern.test(value))]
      if (kind) shape.kinds[index]?.add(kind)
    })
    this.#recent = this.#recent.filter((pattern) => pattern !== shape.pattern)
    shape.pattern = patternOf(frame, shape)
    return false
  }
}

function patternOf(frame: readonly string[], { kinds }: Shape): RegExp {
  const parts = frame.map((text, index) => {
    const value = kinds[index] ? `(?:${[...kinds[index]].join('|') || '(?!)'})` : ''
    return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&') + value
  })
  return new RegExp(`^${parts.join('')}$`)
}
