// npm run screenshots   Draws docs/images/studio.png from the real Studio, on data that is the same every time.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { duckdb, ordersQuery } from '../bench/harness.ts'
import { Editor } from '../test/studio/editor.ts'
import { launchBrowser, serve } from '../test/studio/launch.ts'

const JOB = {
  sources: `sources:
  orders: {type: csv, connection: {base_path: data}, extract: {table: orders.csv}}
  customers: {type: parquet, connection: {base_path: data}, extract: {table: customers.parquet}}
`,
  transformations: `steps:
  - {name: typed, cast: {mapping: {amount: "decimal(10,2)", order_date: date}}}
  - name: with_customer
    join:
      key: customer_id
      right: {from: customers, steps: [{name: active, filter: {expr: is_active}}]}
  - {name: by_city, aggregate: {by: [city, segment], agg: {revenue: {func: sum, col: amount}}}}
`,
  destinations: `destinations:
  revenue: {type: excel, connection: {base_path: out}, load: {table: revenue.xlsx, mode: replace}}
`,
  pipeline: 'pipeline: {from: orders, to: revenue}\n',
}
const ORDERS = `SELECT * REPLACE (customer_id % 900 AS customer_id, (8 + amount * amount / 900)::DECIMAL(10, 2) AS amount)
  FROM (${ordersQuery(8400)})`
const CUSTOMERS = `SELECT i AS customer_id, ['retail', 'retail', 'business', 'school', NULL][1 + i % 5] AS segment,
  i % 9 > 0 AS is_active FROM range(900) AS t(i)`

const workspace = mkdtempSync(join(tmpdir(), 'screenshots-'))
function path(file: string): string {
  const whole = join(workspace, 'shop', file)
  mkdirSync(dirname(whole), { recursive: true })
  return whole
}

writeFileSync(path('.hydra/project.json'), '{"version": 1}')
for (const job of ['revenue-by-city', 'stock-levels'])
  for (const [manifest, text] of Object.entries(JOB)) writeFileSync(path(`jobs/${job}/${manifest}.yaml`), text)
await duckdb(`COPY (${ORDERS}) TO '${path('data/orders.csv')}'`)
await duckdb(`COPY (${CUSTOMERS}) TO '${path('data/customers.parquet')}'`)

const [server, browser] = await Promise.all([serve(workspace), launchBrowser()])
try {
  const page = await browser.newPage({ viewport: { width: 1600, height: 860 }, deviceScaleFactor: 1.5 })
  const editor = new Editor(page)
  await page.goto(server.link)
  await page.goto(`${server.url}/projects/shop/jobs`)
  await editor.group('Transformations')
  await editor.button('Run Job').click()
  await page.locator('.wire-label').nth(5).waitFor()
  await page.getByRole('separator', { name: 'Panel height' }).focus()
  for (let step = 0; step < 4; step++) await page.keyboard.press('ArrowUp')
  await editor.button('Fit to view').click()
  await editor.node('with_customer').click()
  await page.getByRole('img', { name: 'Histogram' }).first().waitFor()
  await page.screenshot({ path: 'docs/images/studio.png', animations: 'disabled' })
} finally {
  await Promise.all([browser.close(), server.stop()])
  rmSync(workspace, { recursive: true, force: true })
}
