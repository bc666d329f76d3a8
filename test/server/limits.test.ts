import { expect, onTestFinished, test } from 'vitest'
import { Runs } from '../../src/server/runs/runs.ts'
import { bash, Served, TOKEN } from './served.ts'

test('a step that prints without end costs the end of its log, and little memory', async () => {
  const server = await new Served().start([], { HYDRA_TOKEN: TOKEN, NODE_OPTIONS: '--max-old-space-size=200' })
  onTestFinished(() => server.remove())
  const steps = [bash('loud', `yes ${'x'.repeat(200)} | head -c 50000000`)]
  const project = server.project({ 'workflows/loud.yaml': { workflow: { steps } } })
  const { id, status } = await project.start('workflow', 'loud', { wait: true })
  const log = JSON.stringify(await project.call('readLog', { run: id }))
  expect([status, log.length < 9e6, log.includes('the log has reached 8 MB')]).toEqual(['succeeded', true, true])
})

test('past 10,000 runs under way, one more is refused until one ends', async () => {
  const [runs, endings] = [new Runs(), []]
  const begin = async () => ({ record: { id: endings.length }, ended: new Promise((end) => endings.push(end)) })
  for (let count = 0; count < 10_000; count++) await runs.start(begin)
  await expect(runs.start(begin)).rejects.toMatchObject({ code: 'busy', message: expect.stringContaining('10,000') })
  endings[0]()
  await expect(runs.start(begin)).resolves.toBeDefined()
})
