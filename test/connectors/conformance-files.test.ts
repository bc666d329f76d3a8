import { fileSource, fileTarget } from '../support/workspace.ts'
import { conforms } from './conformance.ts'

const UNTYPED = { 'text takes the type of a typed column': 'every column is text' }

for (const [type, name, except] of [
  ['csv', 'target.csv', UNTYPED],
  ['json', 'target.json'],
  ['json', 'target.jsonl.gz'],
  ['parquet', 'target.parquet'],
  ['excel', 'target.xlsx'],
]) {
  conforms(name, {
    except,
    fresh: (workspace) => ({
      source: (extract) => fileSource(type, workspace.path(name), {}, extract),
      destination: (load) => fileTarget(type, workspace.path(name), load),
    }),
  })
}
