/** To search further: FUZZ_SEED=7 FUZZ_SCALE=20. That also takes in the other databases, and a bucket. */
import { once } from 'node:events'
import { readdirSync } from 'node:fs'
import { connect, createServer } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import fc from 'fast-check'
import { expect, onTestFinished, test } from 'vitest'
import { jobState } from '../../src/index.ts'
import { describeWith } from '../support/requires.ts'
import { HOST } from '../support/servers/database.ts'
import { hasMinio, startMinio } from '../support/servers/minio.ts'
import { hasMongodb, startMongodb } from '../support/servers/mongodb.ts'
import { hasMysql, startMysql } from '../support/servers/mysql.ts'
import { hasPostgresql, startPostgresql } from '../support/servers/postgresql.ts'
import { fileSource, fileTarget, lines, report, Workspace } from '../support/workspace.ts'

const SCALE = Number(process.env.FUZZ_SCALE ?? 1)
const TIMEOUT = 120_000 * SCALE
const APPEND = { mode: 'append' }

async function cuttable(port) {
  const sockets = new Set()
  const cut = () => {
    for (const socket of sockets) socket.destroy()
    sockets.clear()
  }
  const relay = createServer((near) => {
    const far = connect(port, HOST)
    for (const socket of [near, far]) sockets.add(socket.setNoDelay().on('error', () => {}))
    near
      .on('close', () => far.end())
      .pipe(far)
      .pipe(near)
  }).listen(0, HOST)
  await once(relay, 'listening')
  onTestFinished(() => {
    cut()
    relay.close()
  })
  return { port: relay.address().port, cut }
}

/** Drops files, and has each run killed or cut off at a random moment after it has found them. */
async function survives(to, from, { cut, canTell = true } = {}) {
  const extract = { incremental: { by: 'file' }, move_to: 'archive', stable_for: 0 }
  const space = new Workspace().job({ sources: { s: fileSource('csv', 'inbox/*.csv', {}, extract) }, to })
  space.job({ sources: { s: from }, steps: ['select: {columns: [id]}'] }, 'read')
  const held = () => space.succeeds('read').then(() => space.read('read/out.csv').trim().split('\n').slice(1).sort())
  const ids = []
  const counts = { kills: 0, cuts: 0, settled: 0 }

  /** Does what the stopped run asks of the user. */
  async function settle(said) {
    expect(said).toContain('--settle')
    expect(canTell, said).toBe(false)
    const [{ inDoubt }] = await jobState(space.path('job'))
    const firstId = space.read(inDoubt[0].slice(space.root.length)).split(/[\n,]/)[2]
    await jobState(space.path('job'), { settle: (await held()).includes(firstId) ? 'loaded' : 'not-loaded' })
    counts.settled++
  }
  /** Gives how long the run went on once it had found its files. */
  async function round(number, disturb) {
    const rows = ['a', 'b', 'c'].map((part) => [`r${number}${part}`, part])
    ids.push(...rows.map(([id]) => id))
    // A name comes again as soon as it is free.
    const name = space.exists('job/inbox/day.csv') ? `${number}.csv` : 'day.csv'
    space.write({ [`job/inbox/${name}`]: lines('id,part', ...rows) })
    const { child, output, done } = space.start('run', 'job')
    await Promise.race([done, once(child.stderr, 'data')])
    const start = Date.now()
    await Promise.race([done, disturb?.(child) ?? done])
    await done
    if (output.stderr.includes('--settle')) await settle(output.stderr)
    return Date.now() - start
  }

  await round(0)
  let span = await round(1)
  const moments = fc.tuple(fc.noBias(fc.nat(1000)), fc.boolean())
  const seed = Number(process.env.FUZZ_SEED ?? 1)
  for (const [index, [thousandths, isCut]] of fc.sample(moments, { seed, numRuns: 3 * SCALE }).entries()) {
    let isDisturbed = false
    const took = await round(index + 2, async (child) => {
      await sleep((span * thousandths) / 1000)
      isDisturbed = child.exitCode === null
      if (isDisturbed) counts[cut && isCut ? 'cuts' : 'kills']++
      if (isDisturbed && cut && isCut) cut()
      else child.kill('SIGKILL')
    })
    span = isDisturbed ? span * 1.03 : took
  }
  const last = await space.run()
  if (last.error) await settle(report(last))
  await space.succeeds()
  expect(await held()).toEqual(ids.sort())
  expect([readdirSync(space.path('job/inbox')), readdirSync(space.path('job/archive')).length]).toEqual([
    [],
    ids.length / 3,
  ])
  if (SCALE > 1) console.log(to.type, counts)
}

async function intoTable(start, canTell) {
  const server = await start()
  onTestFinished(() => server.stop())
  const db = await server.database()
  const { port, cut } = await cuttable(db.connection.port)
  await survives(db.target('t', APPEND, { port }), db.source({ table: 't' }), { cut, canTell })
}

test('kills repeat and lose no row of a file', { timeout: TIMEOUT }, () =>
  survives(fileTarget('csv', '../out.csv', APPEND), fileSource('csv', '../out.csv')),
)

test('kills repeat and lose no row of a partitioned folder', { timeout: TIMEOUT }, () =>
  survives(fileTarget('parquet', '../lake', { ...APPEND, partition_by: ['part'] }), fileSource('parquet', '../lake')),
)

test.runIf(SCALE > 1).each(['sqlite', 'duckdb'])(
  'kills repeat and lose no row of a table in %s',
  { timeout: TIMEOUT },
  (type) => {
    const connection = { path: 'shop.db' }
    const to = { type, connection, load: { table: 't', ...APPEND } }
    return survives(to, { type, connection, extract: { table: 't' } }, { canTell: false })
  },
)

describeWith('PostgreSQL', hasPostgresql, 'kills and cuts', () => {
  test('into PostgreSQL', { timeout: TIMEOUT }, () => intoTable(startPostgresql, true))
})

describeWith('MariaDB', hasMysql, 'kills and cuts', () => {
  test.runIf(SCALE > 1)('into MySQL', { timeout: TIMEOUT }, () => intoTable(startMysql, false))
})

describeWith('MongoDB', hasMongodb, 'kills and cuts', () => {
  test.runIf(SCALE > 1)('into MongoDB', { timeout: TIMEOUT }, async () => {
    const server = await startMongodb({ isReplicaSet: true })
    onTestFinished(() => server.stop())
    const collection = await server.fresh()
    const { port, cut } = await cuttable(server.connection.port)
    await survives(collection.destination(APPEND, { port }), collection.source(), { cut, canTell: false })
  })
})

describeWith('MinIO', hasMinio, 'kills and cuts', () => {
  test.runIf(SCALE > 1).each([
    ['an object', 'out.csv', {}],
    ['partitions', 'lake', { partition_by: ['part'] }],
  ])('into %s in a bucket', { timeout: TIMEOUT }, async (_, key, load) => {
    const { s3, store, stop } = await startMinio()
    onTestFinished(stop)
    await s3.createBucket({ Bucket: 'shop' })
    const { port, cut } = await cuttable(new URL(store.endpoint).port)
    const relayed = { store: { ...store, endpoint: `http://${HOST}:${port}` } }
    const table = `s3://shop/${key}`
    await survives(fileTarget('csv', table, { ...APPEND, ...load }, relayed), fileSource('csv', table, { store }), {
      cut,
    })
  })
})
