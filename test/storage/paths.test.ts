import { posix, win32 } from 'node:path'
import { expect, test } from 'vitest'
import { newName } from '../../src/core/api/routes/route.ts'
import { globFor, partsBelow, upFrom } from '../../src/storage/paths.ts'
import { joinPath, splitPath } from '../../studio/src/files/paths.ts'

test.each([
  [posix, '/shop', '/shop/..data/a.csv', ['..data', 'a.csv']],
  [posix, '/shop', '/shop', []],
  [posix, '/shop', '/shop/a\\..\\..\\b', ['a\\..\\..\\b']],
  [posix, '/shop', '/shop2/a', undefined],
  [win32, 'C:\\shop', 'c:/SHOP/data\\a.csv', ['data', 'a.csv']],
  [win32, 'C:\\shop', 'C:\\shop\\a\\..\\..\\b', undefined],
  [win32, 'C:\\shop', 'D:\\shop\\a', undefined],
  [win32, 'C:\\shop', '\\\\files\\shop\\a', undefined],
  [win32, '\\\\files\\shop', '\\\\files\\shop\\a', ['a']],
])('what lies below a folder, case %#', (system, folder, path, parts) => {
  expect(partsBelow(folder, path, system)).toEqual(parts)
})

test('the way up ends at a root, a drive or a share', () => {
  expect([...upFrom('/a/b', posix)]).toEqual(['/a/b', '/a', '/'])
  expect([...upFrom('Z:\\a', win32)]).toEqual(['Z:\\a', 'Z:\\'])
  expect([...upFrom('\\\\files\\shop\\a', win32)]).toEqual(['\\\\files\\shop\\a', '\\\\files\\shop\\'])
})

test.each([
  [posix, '/shop', 'in (1)/*.csv', 'in \\(1\\)/*.csv', '/shop'],
  [posix, '/shop', '/data/*.csv', 'data/*.csv', '/'],
  [win32, 'C:\\shop', '..\\in\\(a)*.csv', '../in/\\(a\\)*.csv', 'C:\\shop'],
  [win32, 'C:\\shop', 'D:\\in\\*.csv', 'in/*.csv', 'D:\\'],
  [win32, 'C:\\shop', '\\in\\*.csv', 'in/*.csv', 'C:\\'],
  [win32, 'C:\\shop', '\\\\files\\exports\\*.csv', '*.csv', '\\\\files\\exports\\'],
])('a pattern as a glob, case %#', (system, folder, pattern, glob, cwd) => {
  expect(globFor(pattern, folder, system)).toEqual({ glob, cwd })
})

test("Studio's paths keep their drive or share", () => {
  expect(splitPath('C:\\a.csv')).toEqual({ folder: 'C:/', name: 'a.csv' })
  expect(splitPath('/a.csv')).toEqual({ folder: '/', name: 'a.csv' })
  expect(joinPath('data', '\\\\files\\shop\\a.csv')).toBe('\\\\files\\shop\\a.csv')
})

test('nothing is given the name of a device', () => {
  const isAllowed = (name) => newName.safeParse(name).success
  expect(['con', 'NUL.csv', 'Com1', 'aux .txt', 'a:b', 'a.'].filter(isAllowed)).toEqual([])
  expect(['console', 'com10', 'my con'].every(isAllowed)).toBe(true)
})
