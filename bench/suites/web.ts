import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { fileURLToPath } from 'node:url'
import { compare, dataPath, duckdb, fileTarget, generated, hydra, ordersQuery, pandasPython } from '../harness.ts'

const SERVER = fileURLToPath(new URL('../peers/paged-api.mjs', import.meta.url))
const WITH_PANDAS = `
import http.client, json, sys
import pandas as pd
server, rows, path = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1])), [], "/"
while path:
    server.request("GET", path)
    page = json.load(server.getresponse())
    rows += page["data"]
    path = page["next"] and f"/?cursor={page['next']}"
pd.DataFrame(rows).to_parquet(sys.argv[2], index=False)`

async function requireSameRows(expected: string, paths: readonly string[]): Promise<void> {
  const digest = 'count(*), sum(hash(order_id, customer_id::BIGINT, city, amount::DOUBLE, status, order_date::VARCHAR))'
  const [first, ...others] = await Promise.all(
    [expected, ...paths].map((path) => duckdb(`SELECT ${digest} FROM '${path}'`)),
  )
  if (others.some((other) => String(other) !== String(first)))
    throw new Error('the outputs differ from what was served')
}

async function pagedRead(rows: number, pageSize: number): Promise<void> {
  const orders = await generated(`api-orders-${rows}.jsonl`, (path) =>
    duckdb(`COPY (${ordersQuery(rows)}) TO '${path}' (FORMAT json)`),
  )
  // In a process of its own, since this one is blocked while it times a command.
  const server = spawn(process.execPath, [SERVER, orders, String(pageSize)], { stdio: ['ignore', 'pipe', 'inherit'] })
  try {
    const port = Number.parseInt(String(await once(server.stdout, 'data')), 10)
    const [ours, theirs, python] = [dataPath('out-api.parquet'), dataPath('out-api-pandas.parquet'), pandasPython()]
    const api = {
      type: 'web_api',
      connection: { url: `http://127.0.0.1:${port}/` },
      extract: { json_path: 'data' },
      pagination: { type: 'cursor', cursor_field: 'next' },
    }
    await compare(
      `A web API to Parquet: ${rows.toLocaleString('en')} rows in pages of ${pageSize.toLocaleString('en')}`,
      [
        { name: 'Hydra', command: hydra('api', { sources: { api }, to: fileTarget('parquet', ours) }) },
        ...(python ? [{ name: 'pandas', command: [python, '-c', WITH_PANDAS, String(port), theirs] }] : []),
      ],
      () => requireSameRows(orders, python ? [ours, theirs] : [ours]),
    )
  } finally {
    server.kill()
  }
}

export default async function web(): Promise<void> {
  await pagedRead(100_000, 100)
  await pagedRead(1_000_000, 5000)
}
