import { duckdb, generated, ordersCsv } from '../harness.ts'
import { customersCsv } from '../workloads.ts'

const ROWS = 1_000_000

/** After `id`, the 1,000 columns of the wide input. Each holds amounts, and one value in twenty is null. */
export const WIDE_COLUMNS: readonly string[] = Array.from({ length: 1000 }, (_, index) => `c${index}`)

const csv = (name: string, query: string) => (): Promise<string> =>
  generated(`operations-${name}.csv`, (path) => duckdb(`COPY (${query}) TO '${path}'`))

const wideCells = WIDE_COLUMNS.map(
  (name, index) => `if(hash(i, ${index}) % 20 > 0, ((hash(${index}, i) >> 9) % 50000) / 100, NULL) AS ${name}`,
)

/** In a case's SQL, `$name` is one of these files. In its steps, the name is a source. */
export const INPUTS = {
  orders: () => ordersCsv(ROWS),
  customers: customersCsv,
  few: () => ordersCsv(1000),
  wide: csv('wide', `SELECT i + 1 AS id, ${wideCells} FROM range(5000) AS t(i)`),
  // One value of `hot` has 95% of the rows, no two rows share a `key`, and `sparse` is null in 98% of them.
  skewed: csv(
    'skewed',
    `SELECT 'k' || hex(hash(i)) AS key, if(hash(i, 1) % 20 > 0, 1, 1 + hash(i, 2) % 200000) AS hot,
      if(hash(i, 3) % 50 = 0, hash(i, 4) % 1000, NULL) AS sparse, (hash(i, 5) % 50000) / 100 AS amount
    FROM range(${ROWS}) AS t(i)`,
  ),
  texts: csv(
    'texts',
    `SELECT i AS id, ['Zoë Ålund', 'Сергей Орлов', '山田 太郎', ' José  Núñez '][1 + (hash(i) % 4)::INT] AS name,
      repeat('Größe 東京 café ', 1 + (hash(i, 1) % 20)::INT) || i AS note,
      'red, green,' || i % 7 AS tags, json_object('user', {'id': i, 'city': 'Köln'}, 'items', [1, 2, 3]) AS payload
    FROM range(200000) AS t(i)`,
  ),
}

export type Input = keyof typeof INPUTS
