import fc from 'fast-check'
import { expect, test } from 'vitest'
import { compareValues, MODEL } from '../support/model.ts'
import { holds } from '../support/property.ts'
import { fileSource, lines, Workspace } from '../support/workspace.ts'

const TEXTS = ['a', 'B', 'b', 'é', '2', '10', '-1.5', '007', '7', '1e1', ' x  y ', '', '😀', '\uffee']
const text = fc.option(fc.constantFrom(...TEXTS), { freq: 5 })
const int = fc.option(fc.integer({ min: -2, max: 3 }), { freq: 5 })
// The first column numbers the rows, so that no line is blank and every tie can be told apart.
const table = (names) =>
  fc
    .array(fc.tuple(text, int, text), { maxLength: 12, size: 'max' })
    .map((rows) => ({ names, types: ['int', 'str', 'int', 'str'], rows: rows.map((row, index) => [index, ...row]) }))
const csvOf = ({ names, rows }) =>
  lines(names, ...rows.map((row) => row.map((cell) => (typeof cell === 'string' ? `"${cell}"` : cell))))

/** For each operation: settings that suit the table, from a stream of choices; or undefined if none do. */
function settingsMakers(input, other, choose, fresh) {
  const ofType = (side, type) => side.names.filter((_, place) => side.types[place] === type)
  const some = (names) => names.filter(() => choose([true, false]))
  const several = (names) => [...new Set([choose(names), choose(names)])]
  const [texts, ints] = [ofType(input, 'str'), ofType(input, 'int')]
  const measure = (col) => ({
    col,
    func: choose(['count', 'nunique', 'min', 'max', 'first', 'last', ...(ints.includes(col) ? ['sum'] : [])]),
  })
  const linesUp = other.names.every((name, place) =>
    [undefined, other.types[place]].includes(input.types[input.names.indexOf(name)]),
  )
  const right = { from: 'other', steps: other.steps }
  return {
    select: () => ({ columns: several(input.names) }),
    rename: () => ({ mapping: { [choose(input.names)]: fresh } }),
    fill_null: () => ints[0] && { columns: { [choose(ints)]: 9 } },
    trim: () => texts[0] && { columns: choose(texts) },
    clean: () => texts[0] && { columns: choose(texts), case: 'lower' },
    deduplicate: () => ({ columns: several(input.names), keep: choose(['first', 'last']) }),
    sort() {
      const by = several(input.names)
      return { by, ascending: by.map(() => choose([true, false])) }
    },
    aggregate: () => ({
      by: some(input.names.slice(1, 3)),
      agg: { [fresh]: measure(choose(input.names)), [`${fresh}b`]: measure(choose(input.names)) },
    }),
    pivot() {
      const { col, func } = measure(choose(input.names))
      const [column, index] = [choose(ints), choose(texts)]
      return column && index && { index, column, values: col, aggfunc: func }
    },
    unpivot: () =>
      input.names[1] && {
        id_vars: some(input.names.slice(0, 1)),
        value_vars: several(input.names.slice(1)),
        var_name: fresh,
        value_name: `${fresh}b`,
      },
    transpose: () => ({}),
    join() {
      const type = choose(['str', 'int'])
      const left_key = choose(ofType(input, type))
      return (
        left_key && {
          right,
          left_key,
          right_key: choose(ofType(other, type)),
          how: choose(['inner', 'left', 'right', 'outer']),
        }
      )
    },
    merge() {
      const key = choose(other.names.filter((name) => input.names.includes(name)))
      return linesUp && key && { right, key, delete_unmatched: choose([true, false]) }
    },
    union: () => linesUp && { right, distinct: choose([true, false]) },
  }
}

function nextStep(input, other, choices, fresh) {
  const choose = (options) => options[choices.shift() % options.length]
  const name = choose([...Object.keys(MODEL), 'filter', 'derive'])
  const place = choose([...input.names.keys()])
  const column = `\`${input.names[place]}\``
  const isInt = input.types[place] === 'int'
  if (name === 'filter') {
    const keeps = (cell) => cell !== null && (isInt ? cell > 0 : compareValues(cell, 'a') >= 0)
    const isNegated = choose([true, false])
    return {
      step: { filter: { expr: `${isNegated ? 'not ' : ''}${column} ${isInt ? '> 0' : ">= 'a'"}` } },
      result: { ...input, rows: input.rows.filter((row) => keeps(row[place]) !== isNegated) },
    }
  }
  if (name === 'derive') {
    const value = (cell) => (cell === null ? null : isInt ? Math.floor(cell / 2) + 0 : Array.from(cell).length)
    const result = {
      names: [...input.names, fresh],
      types: [...input.types, 'int'],
      rows: input.rows.map((row) => [...row, value(row[place])]),
    }
    return { step: { derive: { column: fresh, expr: isInt ? `${column} // 2` : `length(${column})` } }, result }
  }
  const settings = settingsMakers(input, other, choose, fresh)[name]()
  const result = settings && MODEL[name](input, settings, other)
  return result && new Set(result.names).size === result.names.length && result.rows.length < 200
    ? { step: { [name]: settings }, result }
    : undefined
}

test('any chain of operations gives the rows of the model, in its order', async () => {
  const workspace = new Workspace()
  const choices = fc.array(fc.array(fc.noBias(fc.nat(1000)), { minLength: 12, maxLength: 12 }), {
    minLength: 1,
    maxLength: 6,
    size: 'max',
  })
  await holds(
    fc.asyncProperty(
      table(['i', 'k', 'n', 's']),
      table(['j', 'k', 'n', 't']),
      fc.boolean(),
      choices,
      async (input, unsorted, sortsRight, stepChoices) => {
        const sort = { by: ['t'], ascending: [false] }
        const other = {
          ...(sortsRight ? MODEL.sort(unsorted, sort) : unsorted),
          steps: [{ cast: { mapping: { j: 'int', n: 'int' } } }, ...(sortsRight ? [{ sort }] : [])],
        }
        const steps = [{ cast: { mapping: { i: 'int', n: 'int' } } }]
        let expected = input
        for (const [index, some] of stepChoices.entries()) {
          const next = nextStep(expected, other, [...some], `new${index}`)
          if (next) steps.push(next.step)
          expected = next?.result ?? expected
        }
        workspace.write({ 'job/in.csv': csvOf(input), 'job/other.csv': csvOf(unsorted) })
        workspace.job({ sources: { main: fileSource('csv', 'in.csv'), other: fileSource('csv', 'other.csv') }, steps })
        const { columns, rows } = await workspace.preview('job', { limit: 1000 })
        expect({ steps, columns, rows }).toEqual({
          steps,
          columns: expected.names.map((name, place) => ({ name, type: expected.types[place] })),
          rows: expected.rows.map((row) => row.map((cell) => (cell === null ? null : String(cell)))),
        })
      },
    ),
    200,
  )
})
