import fc from 'fast-check'
import { MODEL } from './model.ts'
import { fileSource, lines } from './workspace.ts'

const text = fc.option(fc.constantFrom('a', 'B', 'é', '2', '10', '007', '7', '', 'x, y,,', ' ,\u00a0z '), { freq: 4 })
const int = fc.option(fc.integer({ min: -2, max: 3 }), { freq: 4 })

/**
 * A small table for the model, and the steps that bring a job to the same rows. Half of them are sorted first, since
 * a plan keeps the order of sorted rows in another way.
 */
export const anyTable = fc
  .tuple(fc.array(fc.tuple(text, int, text), { maxLength: 14, size: 'max' }), fc.boolean())
  .map(([rows, isSorted]) => {
    const names = ['i', 'k', 'n', 's']
    const written = { names, types: ['int', 'str', 'int', 'str'], rows: rows.map((row, index) => [index, ...row]) }
    const sort = { by: ['s'], ascending: [false] }
    const cell = (value) => (typeof value === 'string' ? `"${value}"` : value)
    return {
      ...(isSorted ? MODEL.sort(written, sort) : written),
      csv: lines(names, ...written.rows.map((row) => row.map(cell))),
      steps: [{ cast: { mapping: { i: 'int', n: 'int' } } }, ...(isSorted ? [{ sort }] : [])],
    }
  })

export const asText = (rows) => rows.map((row) => row.map((cell) => (cell === null ? null : String(cell))))

export const tableJob = (workspace, table, ...steps) =>
  workspace
    .write({ 'job/in.csv': table.csv })
    .job({ sources: { main: fileSource('csv', 'in.csv') }, steps: [...table.steps, ...steps] })

export const rowsOf = async (workspace) => (await workspace.preview('job', { limit: 1_000_000 })).rows
