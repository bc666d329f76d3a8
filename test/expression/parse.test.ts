import fc from 'fast-check'
import { expect, test } from 'vitest'
import { parseExpression } from '../../src/core/expression/parse.ts'
import { ExpressionError } from '../../src/core/expression/tree.ts'
import { holds } from '../support/property.ts'

const PIECES = [
  'a',
  'é',
  '1',
  '.5',
  '1e',
  '.',
  'str',
  'isin',
  'not',
  'in',
  'is',
  'null',
  'and',
  '|',
  '(',
  ')',
  '[',
  ']',
  ',',
  "'",
  '"',
  '`',
  '\\',
  '-',
  '**',
  '<',
  '=',
  ' ',
  '{{',
  '}}',
  '${ENV:',
  'date',
  '}',
  '😀',
  '\0',
]

test('any text either parses, or is refused at a place inside it', () =>
  holds(
    fc.property(fc.array(fc.constantFrom(...PIECES), { maxLength: 12 }), (pieces) => {
      const source = pieces.join('')
      try {
        const { offset, length } = parseExpression(source).range
        expect(offset + length).toBeLessThanOrEqual(source.length)
      } catch (error) {
        expect(error).toBeInstanceOf(ExpressionError)
        expect(error.range.offset).toBeLessThanOrEqual(source.length)
      }
    }),
    5000,
  ))

test('any name can be written in backticks', () =>
  holds(
    fc.property(fc.string({ unit: 'binary' }), (name) => {
      expect(parseExpression(`\`${name.replaceAll('`', '``')}\``)).toMatchObject({ kind: 'column', name })
    }),
  ))

test.each(['(', '-', 'not ', '[', 'f(', '2 ** '])(
  '%j repeated past the limit is refused, not a stack overflow',
  (opening) => {
    expect(() => parseExpression(`${opening.repeat(15_000)}1`)).toThrow('nests too deeply')
  },
)

test('a long run of "or" is flat', () => {
  expect(parseExpression(Array(5000).fill('a == 1').join(' or ')).depth).toBe(3)
})

test('chains of comparisons, which use their middle twice, cannot multiply without end', () => {
  const nested = (depth) => Array.from({ length: depth }).reduce((inner) => `a < (${inner}) < b`, 'x')
  expect(parseExpression(nested(2)).kind).toBe('logic')
  expect(() => parseExpression(nested(40))).toThrow('too many chains')
})
