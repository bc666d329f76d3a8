import { readFileSync } from 'node:fs'
import { gunzipSync, gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { lines } from '../support/workspace.ts'
import { casting, Files } from './files-support.ts'

test('a pattern reads its files in name order, lined up by name, and gzip works both ways', async () => {
  const files = new Files({ 's_2.csv.gz': gzipSync('B;c\n3;4\n'), 's_10.csv.gz': gzipSync('a,b\n1,2\n') })
  await files.copy('s_*.csv.gz', 'out.csv.gz', { extract: { filename_column: 'file' } })
  const written = gunzipSync(readFileSync(files.path('out.csv.gz'))).toString()
  expect(written).toBe(lines('a,b,c,file', '1,2,,s_10.csv.gz', ',3,4,s_2.csv.gz'))
})

test('a file with exactly that name wins over a pattern, and no match is an error', async () => {
  const files = new Files({ 'a[1].csv': lines('x', 'exact'), 'a1.csv': lines('x', 'matched') })
  expect(await files.table('a[1].csv')).toEqual([['x:str'], ['exact']])
  expect(await files.refusal('b*.csv', 'out.csv')).toContain(`no file matches ${files.path('b*.csv')}`)
})

test.each(['json', 'xlsx'])(
  'a column that is all null in one %s file takes its type from the others',
  async (format) => {
    const files = new Files({
      'a.json': [{ id: 1, x: null }],
      'b.json': [{ id: 2, x: 1 }],
      'c.json': [{ id: 3, x: 2.5 }],
    })
    for (const name of ['a', 'b', 'c']) await files.copy(`${name}.json`, `parts/${name}.${format}`)
    expect(await files.table(`parts/*.${format}`)).toEqual([
      ['id:int', 'x:float'],
      ['1', null],
      ['2', '1.0'],
      ['3', '2.5'],
    ])
  },
)

test('a bad value is placed in its own file, and a limit counts across files', async () => {
  const files = new Files({ 'a.csv': lines('n', '1', '2'), 'b.csv': lines('n', '3', 'x') })
  const steps = casting({ n: 'int' })
  expect(await files.refusal('?.csv', 'out.csv', { steps })).toContain('b.csv, line 3')
  expect(await files.table('?.csv', { steps, extract: { limit: 3 } })).toEqual([['n:int'], ['1'], ['2'], ['3']])
})

test.skipIf(process.platform === 'win32')('a target with a backslash in its path is refused', async () => {
  const files = new Files({ 'in.csv': lines('a', '1') })
  expect(await files.refusal('in.csv', 'out\\report.csv')).toContain('Write "/" between folders')
})

test.each(['csv', 'parquet'])(
  '%s files that are alike keep their order and their names, around one that is not',
  async (format) => {
    const files = new Files()
    const contents = { 'a[1]': 'n,N\n1,x\n2,y\n', "b'": 'n,N\n3,z\n', c: 'N,n\nw,4\n', d: 'n,N\n', é: 'n,N\n5,v\n' }
    for (const [name, text] of Object.entries(contents))
      await files.write({ 'in.csv': text }).copy('in.csv', `parts/${name}.${format}`)
    const [, ...rows] = await files.table(`parts/*.${format}`, { extract: { filename_column: 'file' } })
    expect(rows.map((row) => row.join(' ').replace(`.${format}`, ''))).toEqual([
      '1 x a[1]',
      '2 y a[1]',
      "3 z b'",
      '4 w c',
      '5 v é',
    ])
  },
)
