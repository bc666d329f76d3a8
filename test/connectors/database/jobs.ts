import { fileSource, Workspace } from '../../support/workspace.ts'

export const job = (from, to, steps) => new Workspace().job({ sources: { rows: from }, steps, to })

export const loading = (csv, to, steps) => job(fileSource('csv', 'in.csv'), to, steps).write({ 'job/in.csv': csv })

/** A source's rows as CSV, and the run that read them. */
export async function extract(from, steps) {
  const workspace = job(from, undefined, steps)
  const run = await workspace.succeeds()
  return { csv: workspace.read('job/out.csv'), run }
}

/** A source's types in steps, by column. */
export async function typesOf(from) {
  return Object.fromEntries((await job(from).preview()).columns.map(({ name, type }) => [name, type]))
}

export const quotedCell = (value) => (value === null ? '' : `"${value.replaceAll('"', '""')}"`)
