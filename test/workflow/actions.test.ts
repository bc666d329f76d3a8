import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { describe, expect, onTestFinished, test } from 'vitest'
import { action, bash, FLOW, Flow, isAlive, until } from './support.ts'

describe('processes', () => {
  const TREE = `(trap '' TERM; exec sleep 600) & echo $! > pid.tmp; mv pid.tmp pid; wait`

  test('a timeout stops a child that ignores TERM, and one in a group of its own', async () => {
    const flow = new Flow([bash('slow', `set -m; sleep 600 & echo $! > other; set +m; ${TREE}`, { timeout: 2 })])
    expect((await flow.go()).error.message).toContain('timed out after 2 seconds')
    await until(() => !isAlive(flow.read('pid')) && !isAlive(flow.read('other')))
  })

  test.each([
    ['SIGINT', 130],
    ['SIGKILL', null],
  ])('%s leaves no orphan', async (signal, code) => {
    const flow = new Flow([bash('slow', TREE), bash('next', 'touch ran', { depends_on: 'slow', run_on: 'always' })])
    const { child, done } = flow.start('workflow', 'run', FLOW)
    await until(() => flow.exists('pid'))
    expect(isAlive(flow.read('pid'))).toBe(true)
    child.kill(signal)
    expect((await done).code).toBe(code)
    await until(() => !isAlive(flow.read('pid')))
    expect(flow.exists('ran')).toBe(false)
  })

  test('a secret that is printed in two writes is still masked', async () => {
    const flow = new Flow([bash('leak', 'printf open-; sleep 0.1; echo sesame')]).write({
      '.env': 'A_TOKEN=open-sesame',
    })
    expect((await flow.go()).steps[0].output).toBe('[MASKED]')
    expect(JSON.stringify(flow.events)).not.toContain('sesame')
  })

  test('Python gets typed params and the variables of .env', async () => {
    const script = 'import os\nprint(params["n"] + 1, params["on"], os.environ["PLACE"])'
    const flow = new Flow([action('a', 'python', { script }), action('b', 'python', { file_path: 'b.py' })], {
      n: 'int',
      on: 'bool',
    })
    const run = await flow
      .write({ '.env': 'PLACE=Lyon', 'b.py': script })
      .go({ parameters: { n: '9007199254740993', on: 'yes' } })
    expect(run.steps.map(({ output }) => output)).toEqual(Array(2).fill('9007199254740994 True Lyon'))
  })
})

test('wait_for_file ends once the file is there', async () => {
  const flow = new Flow([action('wait', 'wait_for_file', { path: 'in/*.csv', stable_for: 0.2 })])
  const running = flow.go()
  await until(() => flow.events.some(({ kind }) => kind === 'log'))
  flow.write({ 'in/a.csv': 'n\n' })
  expect((await running).steps[0].output).toBe(flow.path('in/a.csv'))
})

describe('webhook', () => {
  async function listen(status) {
    const seen = []
    const server = createServer(async (request, response) => {
      seen.push({ url: request.url, type: request.headers['content-type'], body: await text(request) })
      response.writeHead(status, { location: '/elsewhere' }).end('thanks')
    }).listen(0, '127.0.0.1')
    onTestFinished(() => void server.close())
    await once(server, 'listening')
    return { seen, url: `http://127.0.0.1:${server.address().port}` }
  }

  test('values stay values in the URL and the body', async () => {
    const { seen, url } = await listen(200)
    const params = { url: `${url}/?q={{ param:v }}`, body: { v: '{{ param:v }}', n: '{{ param:n }}' } }
    const run = await new Flow([action('call', 'webhook', params)], { v: 'str', n: 'int' }).go({
      parameters: { v: '"&x', n: 7 },
    })
    expect(run.steps[0].output).toBe('thanks')
    expect(seen).toEqual([{ url: '/?q=%22%26x', type: 'application/json', body: '{"v":"\\"&x","n":7}' }])
  })

  test('a redirect fails, and the path is not shown', async () => {
    const { seen, url } = await listen(302)
    const run = await new Flow([
      action('call', 'webhook', { url: `${url}/private`, body_file: 'jobs/copy/in.csv' }),
    ]).go()
    expect(run.steps[0].error.message).toBe(`${url} answered 302 Found: "thanks"`)
    expect(seen).toEqual([{ url: '/private', type: 'text/csv', body: 'n\n1\n2\n' }])
  })
})
