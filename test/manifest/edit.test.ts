import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import {
  fragmentAt,
  insertItems,
  parseFragment,
  readValue,
  removeItems,
  removeValue,
  renameKey,
  setValue,
  valueIn,
} from '../../src/core/manifest/edit/index.ts'
import { withValue } from '../../src/core/manifest/edit/values.ts'
import { holds } from '../support/property.ts'
import { changedLines, commentsIn, plain, styles, written } from './edit-texts.ts'

const value = (yaml) => readValue(yaml)
const moveItem = (text, path, from, to) =>
  insertItems(removeItems(text, path, from, 1), path, to, [fragmentAt(text, [...path, from])])

describe('setting a value', () => {
  test.each([
    ['keeps a comment beside it', 'a: 1 # one\nb: 2\n', ['a'], '5', 'a: 5 # one\nb: 2\n'],
    ['keeps single quotes', "a: 'x'\n", ['a'], "it's", "a: 'it''s'\n"],
    ['keeps double quotes', 'a: "x"\n', ['a'], 'y', 'a: "y"\n'],
    ['stays plain where it can', 'a: x > 0\n', ['a'], 'x > 1', 'a: x > 1\n'],
    ['quotes what needs it', 'a: x\n', ['a'], '"x: y"', 'a: "x: y"\n'],
    ['leaves spellings alone', '2025: 007\n2024: 1.10\nb: x\n', ['b'], 'z', '2025: 007\n2024: 1.10\nb: z\n'],
    ['fills an empty value', 'a: # later\nb: 1\n', ['a'], 'x', 'a: x # later\nb: 1\n'],
    ['makes the maps above it', '# top\n', ['a', 'b'], '[p, q]', '# top\na:\n  b: [p, q]\n'],
    ['follows the indentation', 'a:\n    b: 1\n', ['a', 'c', 'd'], '2', 'a:\n    b: 1\n    c:\n        d: 2\n'],
    ['opens an empty map', 'a: {} # none\n', ['a', 'b'], '1', 'a: # none\n  b: 1\n'],
    ['stays in flow style', 'a: { b: 1 }\n', ['a', 'c'], '{d: 2}', 'a: { b: 1, c: { d: 2 } }\n'],
    ['stays JSON', '{\n  "a": 1\n}', ['b'], '[x]', '{\n  "a": 1,\n  "b": ["x"]\n}'],
    ['keeps CRLF and a byte-order mark', '\uFEFFa: 1\r\n', ['b', 'c'], '2', '\uFEFFa: 1\r\nb:\r\n  c: 2\r\n'],
    ['writes lines as lines', 'a: x # c\nb: 1\n', ['a'], '"p\\n  q\\n"', 'a: | # c\n  p\n    q\nb: 1\n'],
    [
      'touches only what differs',
      'a:\n  b: 1 # b\n  c: 2 # c\n',
      ['a'],
      '{b: 1, d: 3}',
      'a:\n  b: 1 # b\n  d: 3 # c\n',
    ],
    [
      'moves a key with its comment',
      'm:\n  a: 1 # a\n  b: 2 # b\n',
      ['m'],
      '{b: 2, a: 1}',
      'm:\n  b: 2 # b\n  a: 1 # a\n',
    ],
    [
      'keeps the comments of a map that it has to write again',
      'a: &x {k: 1}\nb:\n  <<: *x # shared\n  m: 2\n',
      ['b'],
      '{m: 2}',
      'a: &x {k: 1}\nb:\n  # shared\n  m: 2\n',
    ],
    [
      'leaves the comments of a list with their items',
      'l:\n  - a # a\n  - b # b\n  - c # c\n  - d # d\n',
      ['l'],
      '[d, b, c, e]',
      'l:\n  - d # d\n  - b # b\n  - c # c\n  - e\n',
    ],
    ['keeps an anchor that it does not touch', 'a: &x [1]\nb: *x\nc: 1\n', ['c'], '2', 'a: &x [1]\nb: *x\nc: 2\n'],
    ['leaves an alias its old value', 'a: &x {k: 1}\nb: *x\n', ['a', 'k'], '2', 'a: &x {k: 2}\nb: {k: 1}\n'],
    ['writes out an alias to change it', 'a: &x {k: 1}\nb: *x\n', ['b', 'k'], '2', 'a: &x {k: 1}\nb:\n  k: 2\n'],
    ['overrides a merge', 'a: &x {k: 1}\nb:\n  <<: *x\n', ['b', 'k'], '2', 'a: &x {k: 1}\nb:\n  <<: *x\n  k: 2\n'],
  ])('%s', (_, text, path, given, expected) => {
    expect(setValue(text, path, value(given))).toBe(expected)
  })

  test('changes many entries, with comments or without', () => {
    const text = (type, note) =>
      `m:\n${Array.from({ length: 60 }, (_, index) => `  c${index}: ${type}${note}\n`).join('')}`
    for (const note of ['', ' # why'])
      expect(setValue(text('str', note), [], value(text('int', '')))).toBe(text('int', note))
  })

  test('refuses a text that does not parse', () => {
    expect(() => setValue('a: [', ['a'], 'x')).toThrow('not valid YAML')
  })
})

describe('removing', () => {
  test.each([
    ['an item with its comments', 's:\n  - a\n  # why\n  - b: 1\n    # c: 2\n  - c\n', ['s', 1], 's:\n  - a\n  - c\n'],
    ['the last item', 's: # all\n  - a\nt: 1\n', ['s', 0], 's: [] # all\nt: 1\n'],
    ['the key after a dash', '- a: 1\n  b: 2\n', [0, 'a'], '- b: 2\n'],
    ['a setting, but not the comment above', 'm:\n  # x: 0\n  a: 1\n  b: 2\n', ['m', 'a'], 'm:\n  # x: 0\n  b: 2\n'],
    ['the first of a flow', 'a: { b: 1, c: 2 }', ['a', 'b'], 'a: { c: 2 }'],
    ['the last of a flow', 'a: { b: 1, c: 2 }', ['a', 'c'], 'a: { b: 1 }'],
    ['the last of JSON', '{\n  "a": 1,\n  "b": 2\n}', ['b'], '{\n  "a": 1\n}'],
    ['an anchor that is in use', 'a: &x 1\nb: *x\n', ['a'], 'b: 1\n'],
  ])('%s', (_, text, path, expected) => {
    expect(removeValue(text, path)).toBe(expected)
  })
})

test('an item moves with its comments', () => {
  const text = 's:\n  # one\n  - a: 1 # a\n\n  - b: |\n      x\n\n  - {c: 1}\n'
  expect(moveItem(text, ['s'], 0, 2)).toBe('s:\n  - b: |\n      x\n\n  - {c: 1}\n\n  # one\n  - a: 1 # a\n')
})

test('a fragment can go into another text, at another depth', () => {
  const { text } = fragmentAt("s:\n- x\n# why\n- a:\n    b: '1' # b\n", ['s', 1])
  expect(insertItems('t:\n  u: []\n', ['t', 'u'], 0, [parseFragment(text)])).toBe(
    "t:\n  u:\n    # why\n    - a:\n        b: '1' # b\n",
  )
})

const texts = fc.oneof(
  fc.constantFrom(
    '007',
    '1.10',
    '2025',
    'no',
    'null',
    '',
    ' ',
    'a b',
    'a: b',
    '#x',
    'x #y',
    "it's",
    '"',
    'é€😀',
    '- x',
    '${ENV:A}',
    '{{ date }}',
    'a\nb',
    'a\n  b\n',
    'decimal(10,2)',
    '__proto__',
    '[',
    '\t',
  ),
  fc.string({ maxLength: 8 }),
  fc.stringMatching(/^[a-z]{1,6}$/),
)
const keys = texts.filter((key) => key !== '<<' && key !== '__proto__')
const { data } = fc.letrec((tie) => ({
  item: fc.oneof(
    { maxDepth: 3 },
    texts,
    fc.nat(),
    fc.boolean(),
    fc.constant(null),
    fc.array(tie('item'), { maxLength: 4 }),
    tie('data'),
  ),
  data: fc.dictionary(keys, tie('item'), { minKeys: 1, maxKeys: 4, noNullPrototype: true }),
}))
const values = data.map((item) => [...readValue(JSON.stringify(item)).values()][0])

function pathsIn(item, path = []) {
  const children = item instanceof Map ? [...item] : Array.isArray(item) ? [...item.entries()] : []
  return children.flatMap(([key, child]) => [[...path, key], ...pathsIn(child, [...path, key])])
}

const placed = fc.tuple(data, styles, fc.nat(), fc.boolean()).map(([item, style, choice, isShared]) => {
  const text = written(isShared ? { first: item, second: item } : item, style)
  const root = readValue(text)
  const paths = pathsIn(root)
  return { text, root, style, isShared, path: paths[choice % paths.length] }
})

function expectSameHabits({ text, style }, edited) {
  expect(edited.startsWith('\uFEFF')).toBe(style.bom !== '')
  if (text.includes('\r\n')) expect(edited).not.toMatch(/(?<!\r)\n/)
  if (style.isJson) JSON.parse(edited.replace('\uFEFF', ''))
}

/** Comments go only with the value that they are in, or the entry that they stand by. */
function expectOtherCommentsKept({ text, path }, edited) {
  const own = commentsIn(fragmentAt(text, path).text)
  const lost = commentsIn(text).filter((comment) => !edited.includes(comment) && !own.includes(comment))
  expect(lost.length).toBeLessThanOrEqual(2)
}

describe('in any style', () => {
  test('setting a value to itself changes no byte', () =>
    holds(
      fc.property(placed, ({ text, root, path }) => {
        expect(setValue(text, [], root)).toBe(text)
        expect(setValue(text, path, valueIn(root, path))).toBe(text)
      }),
      200,
    ))

  test('a value that is set reads back, and all else is as it was', () =>
    holds(
      fc.property(placed, values, (given, item) => {
        const edited = setValue(given.text, given.path, item)
        expect(plain(readValue(edited))).toEqual(plain(withValue(given.root, given.path, item)))
        expectSameHabits(given, edited)
        expectOtherCommentsKept(given, edited)
      }),
      400,
    ))

  test('one list becomes any other', () => {
    const lists = fc.array(fc.constantFrom('a', 'b', 'c', 'd', 'e'), { maxLength: 7 })
    return holds(
      fc.property(lists, lists, styles, (old, list, style) => {
        expect(readValue(setValue(written({ list: old }, style), ['list'], list), ['list'])).toEqual(list)
      }),
      200,
    )
  })

  test('one word in place of another changes one line, and no comment', () =>
    holds(
      fc.property(placed, ({ text, root, path, isShared }) => {
        fc.pre(!isShared && typeof valueIn(root, path) === 'string' && /^\w+$/.test(valueIn(root, path)))
        const edited = setValue(text, path, 'other_word')
        const { old, fresh } = changedLines(text, edited)
        expect([old.length, fresh.length]).toEqual([1, 1])
        expect(commentsIn(edited)).toEqual(commentsIn(text))
      }),
      200,
    ))

  test('removing takes just that', () =>
    holds(
      fc.property(placed, (given) => {
        const { text, root, path } = given
        const [parent, key] = [valueIn(root, path.slice(0, -1)), path.at(-1)]
        const rest = Array.isArray(parent)
          ? parent.toSpliced(key, 1)
          : new Map([...parent].filter(([name]) => name !== key))
        const edited = removeValue(text, path)
        expect(plain(readValue(edited))).toEqual(plain(withValue(root, path.slice(0, -1), rest)))
        expectSameHabits(given, edited)
        expectOtherCommentsKept(given, edited)
      }),
      400,
    ))

  test('inserting and renaming lose no comment, and moving keeps the values', () =>
    holds(
      fc.property(placed, values, (given, item) => {
        const { text, root, path } = given
        const [place, key] = [path.slice(0, -1), path.at(-1)]
        const parent = valueIn(root, place)
        const outcomes = Array.isArray(parent)
          ? [
              [insertItems(text, place, key, [item]), parent.toSpliced(key, 0, item)],
              [insertItems(text, place, parent.length, [item]), [...parent, item]],
            ]
          : [
              [setValue(text, [...place, 'a new key'], item), new Map([...parent, ['a new key', item]])],
              [
                renameKey(text, path, 'a new key'),
                new Map([...parent].map(([name, one]) => [name === key ? 'a new key' : name, one])),
              ],
            ]
        for (const [edited, expected] of outcomes) {
          expect(plain(readValue(edited))).toEqual(plain(withValue(root, place, expected)))
          expect(commentsIn(edited)).toEqual(commentsIn(text))
          expectSameHabits(given, edited)
        }
        if (Array.isArray(parent)) {
          const moved = withValue(root, place, [parent[key], ...parent.toSpliced(key, 1)])
          expect(plain(readValue(moveItem(text, place, key, 0)))).toEqual(plain(moved))
        }
      }),
      400,
    ))
})
