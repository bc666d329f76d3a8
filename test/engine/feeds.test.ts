import { expect, onTestFinished, test } from 'vitest'
import { Engine } from '../../src/engine/engine.ts'
import { Workspace } from '../support/workspace.ts'

test("a feed's blocks are shared out among the engine's threads", async () => {
  const workspace = new Workspace()
  const engine = await Engine.open({ threads: 4, spillFolder: workspace.path('spill') })
  onTestFinished(() => engine.close())
  const pause = new Int32Array(new SharedArrayBuffer(4))
  let [underWay, mostUnderWay] = [0, 0]
  const feed = {
    types: ['int'],
    source: {},
    blockCount: 2000,
    read(_, fill) {
      mostUnderWay = Math.max(mostUnderWay, ++underWay)
      // However busy the machine is, another thread gets its turn in the end.
      if (mostUnderWay === 1) Atomics.wait(pause, 0, 0, 10)
      fill(1, [[{ data: [0, 8] }, new ArrayBuffer(8)]])
    },
  }
  const from = engine.feed(feed, () => workspace.path('counter')).render()
  await engine.streamInto({ types: ['int'], write() {}, endBlock: () => underWay-- }, `SELECT v0 FROM ${from}`)
  expect(mostUnderWay).toBeGreaterThan(1)
})
