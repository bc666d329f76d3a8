import { spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { createServer } from 'node:net'
import fc from 'fast-check'
import { describe, expect, test, vi } from 'vitest'
import { testJob } from '../../src/index.ts'
import { columnsJob, lastColumn } from '../support/columns.ts'
import { EVERY_TYPE, everyTypeJob, tableOf } from '../support/every-type.ts'
import { holds } from '../support/property.ts'
import { describeWith } from '../support/requires.ts'
import { lines, refusal, transform, Workspace } from '../support/workspace.ts'

const PYTHON = [process.env.HYDRA_PYTHON, 'python3', '/usr/bin/python3'].find(
  (python) => python && spawnSync(python, ['-c', 'import pandas']).status === 0,
)
if (PYTHON) vi.stubEnv('HYDRA_PYTHON', PYTHON)

const input = lines('who,n', 'a,1', 'b,', 'a,3')
const CAST = 'cast: {mapping: {n: int}}'
const script = (mode, outputs, code, more = {}) => ({ script: { mode, outputs, code, ...more } })
const job = (...steps) => columnsJob({ who: ['a', 'b', 'a'], n: [1, null, 3] }, [CAST, ...steps])
const resultOf = (mode, type, code) => lastColumn(job(script(mode, { y: type }, code)))

describeWith('Python with pandas', Boolean(PYTHON), 'script', () => {
  test.each([
    ['row', EVERY_TYPE],
    ['vectorized', EVERY_TYPE],
    ['table', undefined],
  ])('every type comes back unchanged in %s mode, with rows or none', async (mode, outputs) => {
    for (const before of [[], ['limit: {rows: 0}']]) {
      const after = await tableOf(everyTypeJob([...before, script(mode, outputs, 'pass')]))
      const expected = await tableOf(everyTypeJob(before))
      expect(after).toEqual(expected)
    }
  })

  test('any text comes back unchanged', async () => {
    const workspace = new Workspace()
    const text = fc.string({ unit: fc.constantFrom(...' a#,\\"\'é😀\t\r\n\x01\ufeff'), maxLength: 3 })
    await holds(
      fc.asyncProperty(fc.array(fc.option(text), { minLength: 1, maxLength: 3 }), async (v) => {
        columnsJob({ v }, [script('row', { y: 'str' }, 'y = v')], workspace)
        expect((await lastColumn(workspace)).values).toEqual(v)
      }),
      40,
    )
  })

  test('results stay beside their rows across batches, sorts and long lines', async () => {
    const numbers = Array.from({ length: 200_000 }, (_, n) => n)
    const steps = [
      'cast: {mapping: {row: int, n: int}}',
      'sort: {by: n, ascending: false}',
      script('row', { m: 'int', long: 'str' }, 'm = -n\nlong = "é" * 3_000_000 if n == 7 else None', { inputs: 'n' }),
      script('vectorized', { place: 'int' }, 'place = np.arange(len(long))', { inputs: 'long' }),
      'check: {expr: m == -row and place == 199999 - row and (n != 7 or length(long) == 3000000), min_rows: 200000}',
      'select: {columns: place}',
    ]
    const workspace = columnsJob({ n: numbers }, steps)
    await workspace.succeeds('job', { threads: 4 })
    expect(workspace.read('job/out.csv') === `place\n${numbers.join('\n')}\n`).toBe(true)
  })

  test.each([
    ['row', 'int', 'y = {1: 2.0, None: True, 3: " 7 "}[n]', ['2', '1', '7']],
    ['row', 'str', 'y = {1: 1.5, None: float("nan"), 3: False}[n]', ['1.5', null, 'false']],
    ['row', 'str', 'y = type(n).__name__', ['int', 'NoneType', 'int']],
    ['row', 'bytes', 'y = bytes(n - 1) if n else None', ['', null, 'AAA=']],
    ['row', 'json', `y = {1: {"k": (1, None)}, None: "[1, 2]", 3: 3}[n]`, ['{"k":[1,null]}', '[1,2]', '3']],
    ['row', 'decimal(4,2)', 'y = n and n / 4', ['0.25', null, '0.75']],
    ['row', 'int', 'row["y"] = sum(row["n"] or 0 for _ in who)', ['1', '0', '3']],
    ['row', 'int', 'max = max(n or 0, 2)\ny = max', ['2', '2', '3']],
    ['row', 'int', 'from math import *\ny = floor(pi)', ['3', '3', '3']],
    ['row', 'int', 'k = 1\ndef f():\n  global k\n  k += 1\nf()\ny = k', ['2', '2', '2']],
    ['row', 'int', 'try: seen += 1\nexcept NameError: seen = 1\ny = seen', ['1', '1', '1']],
    ['vectorized', 'int', 'y = n + 2**62', ['4611686018427387905', null, '4611686018427387907']],
    ['vectorized', 'int', 'y = n[n > 1]', [null, null, '3']],
    ['vectorized', 'int', 'y = n.sort_values(ascending=False)', ['1', null, '3']],
    ['vectorized', 'int', 'y = n.sum()', ['4', '4', '4']],
    ['vectorized', 'float', 'y = np.array([0.1, np.nan, 2], dtype="float32")', ['0.1', null, '2.0']],
    ['vectorized', 'str', 'y = [pd.NA, pd.NaT, np.str_("x")]', [null, null, 'x']],
    ['vectorized', 'str', 'y = who.astype("category")', ['a', 'b', 'a']],
    ['vectorized', 'date', 'y = pd.to_datetime(["2025-03-04 10:00", None, None])', ['2025-03-04', null, null]],
    ['vectorized', 'date', 'y = np.nan', [null, null, null]],
    ['table', 'int', 'df["y"] = df["n"] / 1', ['1', null, '3']],
  ])('%s mode converts to %s: %s', async (mode, type, code, values) => {
    expect(await resultOf(mode, type, code)).toEqual({ type, values })
  })

  test('table mode keeps the keys of a groupby, and sees only its inputs', async () => {
    const run = (code, more) => transform({ input, steps: [CAST, script('table', undefined, code, more)] })
    expect(await run('df = df.groupby("who").agg({"n": ["sum", "count"]})')).toBe(
      lines('who,n_sum,n_count', 'a,4,2', 'b,0,0'),
    )
    expect(await run('df = df.set_index("who", drop=False)[::-1]', { inputs: 'who' })).toBe(lines('who', 'a', 'b', 'a'))
  })

  test.each([
    ['row', 'z = 1\ny = n + z', 'line 2 of the code, row 2 (job/in.csv, line 3): TypeError: unsupported operand'],
    [
      'row',
      'def f():\n  import json; json.loads("")\ny = f()',
      'line 2 of the code, row 1 (job/in.csv, line 2): JSONDecode',
    ],
    ['row', 'if n: y = n', 'row 2 (job/in.csv, line 3): the code did not set the output "y"'],
    ['row', 'y = next(iter([]))', 'line 1 of the code, row 1 (job/in.csv, line 2): StopIteration'],
    ['row', 'y = n and n / 2', 'column "y": "0.5" (job/in.csv, line 2) cannot become int'],
    ['row', 'y = "true"', 'cannot become int'],
    ['row', 'y = 2**63', '"9223372036854775808" (job/in.csv, line 2) cannot become int'],
    ['row', 'y = {1}', 'output "y" has a value that no column can hold: {1} is of type set'],
    ['row', 'y = "\\ud800"', 'not valid Unicode'],
    ['row', 'y = 1\nraise SystemExit(0)', 'line 2 of the code, row 1 (job/in.csv, line 2): SystemExit'],
    ['row', 'import os; os._exit(0)', 'Python exited with code 0 before the script was done'],
    ['row', 'y = input()', 'EOFError'],
    ['row', 'y = "{{ date }}"', 'cannot stand in code'],
    ['vectorized', 'y = [1]', 'output "y" has a length of 1, and there are 3 rows'],
    ['vectorized', 'y = n.groupby(who).sum()', 'use transform()'],
    ['table', 'df = df["n"]', 'df must be a DataFrame'],
    ['table', 'pass', 'df has no column "y"'],
    ['table', 'df.columns = ["y", "y"]', 'two columns would be named "y"'],
  ])('%s mode refuses %j', async (mode, code, message) => {
    expect(await refusal({ input, steps: [CAST, script(mode, { y: 'int' }, code)] })).toContain(message)
  })

  test('a failure names the line of the source, through filters, sorts and other scripts', async () => {
    const steps = [
      CAST,
      'filter: {expr: who == "a"}',
      'sort: {by: n, ascending: false}',
      script('row', { m: 'int' }, 'm = n'),
    ]
    expect(
      await refusal({ input, steps: [...steps, 'sort: {by: m}', script('row', { y: 'int' }, 'y = 1 // (n - 3)')] }),
    ).toContain('row 2 (job/in.csv, line 4)')
  })

  test('the code has its parameters, variables and modules, and what it prints is logged', async () => {
    const code = 'import os, helper\nprint("row", row["row"])\ny = helper.twice(params["k"]) + int(os.environ["MORE"])'
    const workspace = job(script('row', { y: 'int' }, code)).write({
      'job/helper.py': 'def twice(n): return n * 2',
      'job/.env': 'MORE=1',
      'job/parameters.yaml': { parameters: { k: { type: 'int', default: 4 } } },
    })
    const { stdout, stderr } = await workspace.hdrctl('run', 'job', '--json')
    expect(stderr).toBe(lines('row 0', 'row 1', 'row 2'))
    expect(JSON.parse(stdout).status).toBe('succeeded')
    expect(workspace.read('job/out.csv')).toContain('0,a,1,9\n')
  })

  describe('stopping', () => {
    // The socket stays open for as long as the script's own child lives.
    async function withStubbornChild(stop) {
      const server = createServer().listen(0, '127.0.0.1')
      await once(server, 'listening')
      const code = `import os, socket, time\nif os.fork() == 0: line = socket.create_connection(("127.0.0.1", ${server.address().port}))\ntime.sleep(600)`
      const started = job(script('row', { y: 'int' }, code)).start('run', 'job')
      const [socket] = await once(server, 'connection')
      stop(started.child)
      const [result] = await Promise.all([started.done, once(socket.resume(), 'close')])
      server.close()
      return result
    }

    test.each(['SIGINT', 'SIGKILL'])('%s ends Python and its children', async (signal) => {
      expect((await withStubbornChild((child) => child.kill(signal))).code).toBe(signal === 'SIGINT' ? 130 : null)
    })

    test('a process that outlives the script does not hold the run up', async () => {
      const code = `import subprocess\ny = subprocess.Popen(["sleep", "600"], start_new_session=True).pid`
      const { values } = await lastColumn(job('limit: {rows: 1}', script('row', { y: 'int' }, code)))
      expect(process.kill(Number(values[0]))).toBe(true)
    })

    test('a timeout fails the run', async () => {
      const endless = script('row', { y: 'int' }, 'import os\nos.fork()\nwhile True: pass', { timeout: 0.5 })
      expect(await job(endless).fails()).toContain('timed out after 0.5 seconds')
    })
  })

  describe('test', () => {
    const check = (workspace) => testJob(workspace.path('job'))

    test('follows the outputs, and runs nothing of the job', async () => {
      const touch = 'open("ran", "w")'
      const workspace = job(script('vectorized', { y: 'int' }, touch), 'filter: {expr: y > 0}').write({
        'job/json.py': touch,
      })
      expect((await check(workspace)).waitsForData).toBe(false)
      expect(workspace.exists('job/ran')).toBe(false)
      await expect(check(job(script('row', { y: 'str' }, touch), 'filter: {expr: y > 0}'))).rejects.toThrow('step 3')
      expect((await check(job(script('table', undefined, touch)))).waitsForData).toBe(true)
    })

    test('finds a mistake of syntax', async () => {
      await expect(check(job(script('row', { y: 'int' }, 'y = 1\nif y')))).rejects.toThrow(/line 2.*SyntaxError/)
    })

    test('reports a missing Python or pandas, which row mode does not need', async () => {
      const bare = new Workspace()
      spawnSync(PYTHON, ['-m', 'venv', '--without-pip', bare.root])
      const using = (python, mode, command) =>
        Object.assign(job(script(mode, { y: 'int' }, 'y = n')), { env: { HYDRA_PYTHON: python } }).hdrctl(
          command,
          'job',
        )
      expect((await using(bare.path('none'), 'row', 'test')).stderr).toMatch(/cannot be started.*HYDRA_PYTHON/s)
      expect((await using(bare.path('bin/python'), 'table', 'test')).stderr).toContain('-m pip install pandas')
      expect((await using(bare.path('bin/python'), 'row', 'run')).code).toBe(0)
    })
  })
})
