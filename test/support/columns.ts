import { fileSource, lines, Workspace } from './workspace.ts'

const cell = (value) => (value === null ? '' : `"${String(value).replaceAll('"', '""')}"`)

/** A job over a CSV whose columns are given as lists, with a row number in front. */
export function columnsJob(columns, steps, workspace = new Workspace()) {
  const lists = Object.values(columns)
  const rows = lists[0].map((_, row) => [row, ...lists.map((list) => cell(list[row]))])
  return workspace
    .write({ 'job/in.csv': lines(['row', ...Object.keys(columns)], rows.join('\n')) })
    .job({ sources: { main: fileSource('csv', 'in.csv') }, steps })
}

/** The type and the values, as text, of the job's last column. */
export async function lastColumn(workspace) {
  const { columns, rows } = await workspace.preview('job', { limit: 1_000_000 })
  return { type: columns.at(-1).type, values: rows.map((row) => row.at(-1)) }
}
