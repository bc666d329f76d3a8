// Well-typed random expressions, each with what it should give, worked out with no help from the product.
import fc from 'fast-check'

/** What the reference throws where a run must fail. */
export const FAILS = Symbol('fails')

const fail = () => {
  throw FAILS
}
let bits = 64
const int = (value) => (BigInt.asIntN(bits, value) === value ? value : fail())

/** The engine may regroup whole-number arithmetic, and reach the exact result past a step that would overflow. */
export function withWideInts(work) {
  bits = 4096
  try {
    return work()
  } finally {
    bits = 64
  }
}

const float = (value) => (Number.isFinite(value) ? value : fail())
const floorDivide = (a, b) => a / b - (a % b !== 0n && a < 0n !== b < 0n ? 1n : 0n)
const floatRemainder = (a, b) => (a % b !== 0 && a < 0 !== b < 0 ? (a % b) + b : a % b)
const characters = (text) => Array.from(text)
const spellsNumber = (text) => /^-?\d+(\.\d+)?$/.test(text)
const DAY = 86_400_000

/** Null in, null out. */
const strict =
  (apply) =>
  (...args) => {
    const values = args.map((arg) => arg())
    return values.includes(null) ? null : apply(...values)
  }
const test =
  (apply, onNull = false) =>
  (...args) =>
    strict(apply)(...args) ?? onNull

function textBelow(a, b) {
  if (spellsNumber(a) && spellsNumber(b)) return Number(a) < Number(b)
  return Buffer.compare(Buffer.from(a), Buffer.from(b)) < 0
}

// Ints are bigints, decimals are bigints of hundredths, and dates are milliseconds.
export const COLUMNS = {
  i: ['int', [null, 0n, -3n, 2n, 7n, 9007199254740993n, -9223372036854775807n]],
  x: ['float', [null, 0, -2.5, 0.1, 3, 9007199254740992, 1e300, -1e-300]],
  m: ['decimal', [null, 0n, -250n, 1999n, 700n]],
  s: ['str', [null, '', 'a', ' a b ', '10', '9', 'É😀,a', '-7']],
  d: ['date', [null, Date.UTC(2024, 0, 31), Date.UTC(1969, 11, 29), Date.UTC(2024, 1, 29)]],
}

const LITERALS = {
  int: { 0: 0n, 1: 1n, 2: 2n, 7: 7n, '9007199254740993': 9007199254740993n },
  float: { '5e-1': 0.5, '2e0': 2, '1e200': 1e200 },
  str: { "''": '', "'a'": 'a', "','": ',', "'10'": '10' },
  bool: { true: true, False: false },
}

const choices = (type) =>
  [
    [9, 'if(bool, T, T)', (when, yes, no) => (when() ? yes() : no())],
    [9, 'coalesce(T, T)', (a, b) => a() ?? b()],
    [9, 'nullif(T, T)', (a, b) => (a() === b() ? null : a())],
  ].map(([level, form, apply]) => [level, form.replaceAll('T', type), apply])

// biome-ignore lint/suspicious/noDoubleEquals: it compares a bigint with a float exactly
const equals = (a, b) => a == b
const comparisons = (pair, isBelow = (a, b) => a < b) => [
  [4, pair.replace('?', '=='), test(equals)],
  [4, pair.replace('?', '!='), test((a, b) => !equals(a, b), true)],
  [4, pair.replace('?', '<'), test(isBelow)],
  [4, pair.replace('?', '>='), test((a, b) => !isBelow(a, b))],
]

/** By result type: a form's precedence, its text with a type for each operand, and its meaning. */
const FORMS = {
  int: [
    [5, 'int + int', strict((a, b) => int(a + b))],
    [5, 'int - int', strict((a, b) => int(a - b))],
    [6, 'int * int', strict((a, b) => int(a * b))],
    [6, 'int // int', strict((a, b) => (b ? floorDivide(a, b) : null))],
    [6, 'int % int', strict((a, b) => (b ? a - floorDivide(a, b) * b : null))],
    [7, '-int', strict((a) => int(-a))],
    [9, 'abs(int)', strict((a) => int(a < 0n ? -a : a))],
    [9, 'length(str)', strict((text) => BigInt(characters(text).length))],
    [9, 'Int(float)', strict((a) => (Number.isInteger(a) ? int(BigInt(a)) : fail()))],
    [9, 'Int(decimal)', strict((a) => (a % 100n ? fail() : int(a / 100n)))],
    [9, 'weekday(date)', strict((at) => BigInt((new Date(at).getUTCDay() + 6) % 7))],
    [9, "date_diff('day', date, date)", strict((from, to) => BigInt((to - from) / DAY))],
    ...choices('int'),
  ],
  float: [
    [5, 'float + float', strict((a, b) => float(a + b))],
    [5, 'int - float', strict((a, b) => float(Number(a) - b))],
    [6, 'float * float', strict((a, b) => float(a * b))],
    [6, 'float / float', strict((a, b) => (b ? float(a / b) : null))],
    [6, 'int / int', strict((a, b) => (b ? Number(a) / Number(b) : null))],
    [6, 'float % float', strict((a, b) => (b ? floatRemainder(a, b) : null))],
    [7, '-float', strict((a) => -a)],
    [9, 'floor(float)', strict(Math.floor)],
    [9, 'sqrt(float)', strict((a) => (a < 0 ? null : Math.sqrt(a)))],
    ...choices('float'),
  ],
  decimal: [
    [5, 'decimal - decimal', strict((a, b) => a - b)],
    [5, 'decimal + int', strict((a, b) => a + b * 100n)],
    [6, 'decimal % decimal', strict((a, b) => (b ? a - floorDivide(a, b) * b : null))],
    [9, 'floor(decimal)', strict((a) => floorDivide(a, 100n) * 100n)],
    [9, 'round(decimal, 1)', strict((a) => ((a + (a < 0n ? -5n : 5n)) / 10n) * 10n)],
    ...choices('decimal'),
  ],
  str: [
    [9, 'concat(str, int)', (a, b) => `${a() ?? ''}${b() ?? ''}`],
    [9, 'lower(str)', strict((text) => text.toLowerCase())],
    [9, 'trim(str)', strict((text) => text.trim())],
    [9, 'substr(str, 2, 2)', strict((text) => characters(text).slice(1, 3).join(''))],
    [9, 'substr(str, -2)', strict((text) => characters(text).slice(-2).join(''))],
    [9, 'replace(str, str, str)', strict((text, old, fresh) => (old ? text.split(old).join(fresh) : text))],
    [9, "split_part(str, ',', -2)", strict((text) => text.split(',').at(-2) ?? null)],
    [9, "regex_extract(str, '\\d+')", strict((text) => /\d+/.exec(text)?.[0] ?? null)],
    [9, "strftime(date, '%Y-%m-%d')", strict((at) => new Date(at).toJSON().slice(0, 10))],
    ...choices('str'),
  ],
  date: [
    [9, "date_add(date, -2, 'weeks')", strict((at) => at - 14 * DAY)],
    [9, "date_trunc('month', date)", strict((at) => new Date(at).setUTCDate(1))],
    ...choices('date'),
  ],
  bool: [
    [1, 'bool or bool', (a, b) => a() || b()],
    [2, 'bool & bool', (a, b) => a() && b()],
    [3, 'not bool', (a) => !a()],
    [4, 'float is null', (a) => a() === null],
    [4, 'int in [2, 3, 4, 5, 6, 7, 8]', test((a) => a >= 2n && a <= 8n)],
    [4, 'int not in [5e-1, 9007199254740992]', test((a) => a !== 9007199254740992n, true)],
    [9, 'contains(str, str)', test((text, part) => text.includes(part))],
    ...['int ? int', 'int ? float', 'float ? float', 'decimal ? decimal', 'date ? date'].flatMap((one) =>
      comparisons(one),
    ),
    ...comparisons('str ? str', textBelow),
  ],
}

const OPERAND = /\b(int|float|decimal|str|date|bool)\b/g

/** With as few brackets as precedence allows, so that the parser is tested too. */
function applied([level, form, apply], operands) {
  let index = 0
  const text = form.replace(OPERAND, () => {
    const least = level === 9 ? 0 : level === 4 ? 5 : level + Math.min(index, 1)
    const { text, level: own } = operands[index++]
    return own >= least ? text : `(${text})`
  })
  const parts = operands.flatMap((operand) => [operand, ...operand.parts])
  return { level, text, parts, value: (row) => apply(...operands.map((operand) => () => operand.value(row))) }
}

function leavesOf(type) {
  const leaf = (text, value) => ({ level: 9, text, parts: [], value })
  const columns = Object.keys(COLUMNS).filter((name) => COLUMNS[name][0] === type)
  const literals = Object.entries(LITERALS[type] ?? {}).map(([text, value]) => leaf(text, () => value))
  return [...columns.flatMap((name) => Array(literals.length + 1).fill(leaf(name, (row) => row[name]))), ...literals]
}

const ofType = (type, depth) =>
  fc.noBias(fc.nat(Math.floor(FORMS[type].length * 1.25))).chain((pick) => {
    const form = depth > 0 && FORMS[type][pick]
    if (!form) return fc.constantFrom(...leavesOf(type))
    const operands = form[1].match(OPERAND).map((one) => ofType(one, depth - 1))
    return fc.tuple(...operands).map((parts) => applied(form, parts))
  })

export const wellTyped = fc.noShrink(
  fc
    .constantFrom(...Object.keys(FORMS))
    .chain((type) => ofType(type, 4).map((expression) => ({ ...expression, type, toString: () => expression.text }))),
)
