import assert from 'node:assert/strict'
import { mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { requestFor, type StoredJob } from '../../src/core/api/routes/index.ts'
import { graphOf, moveNodes, openDocument } from '../../studio/src/job/model/index.ts'
import { centreOf, Editor } from '../../test/studio/editor.ts'
import { CHROMIUM, launchBrowser, serve } from '../../test/studio/launch.ts'
import { dataPath, duckdb, fileSource, fileTarget, generated, ordersCsv } from '../harness.ts'

const ROWS = 5_000_000
const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 7)
const MOVES = 120

const quantile = (values: readonly number[], share: number): number =>
  values.toSorted((one, other) => one - other)[Math.floor(share * (values.length - 1))] as number
const milliseconds = (value: number): string => `${value.toFixed(value < 100 ? 1 : 0).padStart(7)} ms`

function write(file: string, content: object): void {
  mkdirSync(dirname(dataPath(`studio/${file}`)), { recursive: true })
  writeFileSync(dataPath(`studio/${file}`), JSON.stringify(content))
}

function writeJob(name: string, csv: string, steps: readonly object[]): void {
  write(`jobs/${name}/sources.yaml`, { sources: { orders: fileSource('csv', csv) } })
  write(`jobs/${name}/transformations.yaml`, { steps })
  write(`jobs/${name}/destinations.yaml`, { destinations: { out: fileTarget('csv', 'out.csv') } })
  write(`jobs/${name}/pipeline.yaml`, { pipeline: { from: 'orders', to: 'out' } })
}

const chain = (nodes: number): object[] =>
  Array.from({ length: nodes - 2 }, (_, index) => ({ filter: { expr: `city != '${index}'` }, name: `step_${index}` }))

/** From an event to the frame that holds an element, by the page's own clock. */
async function timeTo({ page }: Editor, event: string, selector: string, act: () => Promise<void>): Promise<number> {
  await page.evaluate(`delete window.timed; addEventListener('${event}', ({ timeStamp }) => {
    const look = () => document.querySelector('${selector}') ? setTimeout(() => (window.timed = performance.now() - timeStamp)) : requestAnimationFrame(look)
    requestAnimationFrame(look)
  }, { once: true, capture: true })`)
  await act()
  await page.waitForFunction(() => 'timed' in globalThis)
  return page.evaluate<number>('window.timed')
}

async function timeSelecting(editor: Editor, node: string, selector = '.grid tbody td'): Promise<number> {
  await editor.page.keyboard.press('Escape')
  await editor.sees('Select a node to see its rows')
  return timeTo(editor, 'pointerdown', selector, () => editor.node(node).click())
}

async function firstRows(editor: Editor, csv: string): Promise<void> {
  console.log(`\nFrom selecting a node to its first rows on screen, on ${ROWS.toLocaleString('en')} rows of CSV`)
  await editor.showJob('large')
  const cases = Object.entries({ orders: 'true', typed: 'true', kept: 'amount >= 400' })
  const times = cases.map((): number[] => [])
  // In turns, since a node that is selected twice running shows its last rows at once.
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, [node, kept]] of cases.entries()) {
      const expected = await duckdb(`SELECT order_id FROM '${csv}' WHERE ${kept} LIMIT 3`)
      times[index]?.push(await timeSelecting(editor, node))
      assert.deepEqual(
        (await editor.rows()).slice(0, 3).map((row) => row.slice(0, 1)),
        expected,
      )
    }
  }
  times.forEach((all, index) => {
    const [median, slowest] = [quantile(all, 0.5), quantile(all, 1)]
    const ratio = (median / quantile(times[0] ?? [], 0.5)).toFixed(2)
    console.log(
      `  ${cases[index]?.[0].padEnd(12)}median${milliseconds(median)}   slowest  ${milliseconds(slowest)}${ratio.padStart(8)}×`,
    )
  })
}

const WIDTHS = [10, 1000]

async function writeWideJob(width: number): Promise<void> {
  const names = Array.from({ length: width }, (_, index) => `c${index}`)
  const cells = names.map((name, index) => `(range + 1) * ${index} % 997 AS ${name}`)
  const csv = await generated(`studio-${width}-columns.csv`, (path) =>
    duckdb(`COPY (SELECT ${cells} FROM range(5000)) TO '${path}' (FORMAT csv)`),
  )
  const mapping = Object.fromEntries(names.map((name) => [name, 'int']))
  writeJob(`columns-${width}`, csv, [{ cast: { mapping }, name: 'typed' }])
}

async function timeWideJob(editor: Editor, width: number): Promise<Record<string, number>> {
  await editor.showJob(`columns-${width}`)
  const times: Record<string, number> = {}
  times.profiles = await timeSelecting(editor, 'orders', '.profile-chart')
  times['rows, all cast'] = await timeSelecting(editor, 'typed')
  assert.deepEqual((await editor.rows())[1]?.slice(0, 3), ['0', '2', '4'])
  times['first rows'] = await timeSelecting(editor, 'orders')
  times["Cast's form"] = await timeTo(editor, 'dblclick', '.rows-entry', () => editor.node('typed').dblclick())
  const type = editor.field('Column type 1 value')
  await type.focus()
  times['a key in it'] = await timeTo(editor, 'keydown', '.rows-entry', () => type.press('Backspace'))
  await editor.field('Step name').click()
  await editor.submit('Cancel')
  return times
}

async function wideTables(editor: Editor): Promise<void> {
  console.log(`\nFrom a click or a key to the screen, on ${WIDTHS.join(' and on ')} columns: the medians`)
  const rounds = WIDTHS.map((): Record<string, number>[] => [])
  for (let round = 0; round < Math.min(ROUNDS, 3); round++)
    for (const [index, width] of WIDTHS.entries()) rounds[index]?.push(await timeWideJob(editor, width))
  for (const what of Object.keys(rounds[0]?.[0] ?? {})) {
    const [narrow = 0, wide = 0] = rounds.map((all) =>
      quantile(
        all.map((times) => times[what] ?? 0),
        0.5,
      ),
    )
    console.log(
      `  ${what.padEnd(16)}${milliseconds(narrow)}${milliseconds(wide)}${(wide / narrow).toFixed(2).padStart(8)}×`,
    )
  }
}

/** Lays a job out in rows of ten, so that all of its nodes are drawn. */
async function foldIntoRows({ page }: Editor, job: string): Promise<void> {
  const url = new URL(requestFor('readJob', { project: 'studio', job }).url, page.url()).href
  const { texts, version }: StoredJob = await (await page.request.get(url)).json()
  const document = openDocument(texts)
  const places = graphOf(document).nodes.map(
    ({ id }, index) => [id, { x: 300 * (index % 10), y: 120 * Math.floor(index / 10) }] as const,
  )
  const { layout } = moveNodes(document, new Map(places))
  await page.request.put(url, { data: { texts, layout, version }, failOnStatusCode: true })
}

async function dragging(editor: Editor): Promise<void> {
  console.log('\nDragging a node, with the whole job in view: the time from frame to frame, drawn without a GPU')
  const { page } = editor
  let first: number | undefined
  for (const nodes of [4, 100]) {
    await foldIntoRows(editor, `nodes-${nodes}`)
    await editor.showJob(`nodes-${nodes}`)
    await editor.sees(`${nodes} nodes · ${nodes - 1} edges`)
    await page.keyboard.press('f')
    await page.waitForTimeout(2000)
    const name = `step_${(nodes >> 1) - 1}`
    const from = await centreOf(editor.node(name))
    await page.mouse.move(from.x, from.y)
    await page.mouse.down()
    await page.evaluate(
      'window.ticks = []; requestAnimationFrame(function tick(at) { window.ticks && requestAnimationFrame(tick, window.ticks.push(at)) })',
    )
    await page.mouse.move(from.x + MOVES, from.y + MOVES / 2, { steps: MOVES })
    const ticks = await page.evaluate<number[]>('[window.ticks, window.ticks = undefined][0]')
    await page.mouse.up()
    assert.ok((await centreOf(editor.node(name))).x > from.x + MOVES - 10, 'the node did not follow the pointer')
    const frames = ticks.slice(1).map((at, index) => at - (ticks[index] as number))
    const mean = frames.reduce((sum, frame) => sum + frame) / frames.length
    first ??= mean
    console.log(
      `  ${`${nodes} nodes`.padEnd(12)}mean  ${milliseconds(mean)}   95 in 100${milliseconds(quantile(frames, 0.95))}${(mean / first).toFixed(2).padStart(8)}×`,
    )
  }
}

export default async function studio(): Promise<void> {
  if (!CHROMIUM) return console.log('Skipped: there is no Chromium.')
  const csv = await ordersCsv(ROWS)
  rmSync(dataPath('studio'), { recursive: true, force: true })
  write('.hydra/project.json', { version: 1 })
  writeJob('large', csv, [
    { cast: { mapping: { amount: 'float' } }, name: 'typed' },
    { filter: { expr: 'amount >= 400' }, name: 'kept' },
  ])
  for (const nodes of [4, 100]) writeJob(`nodes-${nodes}`, csv, chain(nodes))
  for (const width of WIDTHS) await writeWideJob(width)
  const [server, browser] = await Promise.all([serve(dataPath('studio')), launchBrowser()])
  try {
    const editor = new Editor(await browser.newPage({ viewport: { width: 1440, height: 900 } }))
    await editor.page.goto(server.link)
    await editor.page.getByRole('link', { name: 'Jobs configuration' }).click()
    await firstRows(editor, csv)
    await wideTables(editor)
    await dragging(editor)
  } finally {
    await Promise.all([browser.close(), server.stop()])
  }
}
