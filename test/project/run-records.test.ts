import { writeFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { newRunId } from '../../src/index.ts'
import { RunRecords } from '../../src/project/run-records.ts'
import { Workspace } from '../support/workspace.ts'

test.each(['{"version"', 'null', '{"version":1}'])('a record damaged to %s is left out of a listing', async (text) => {
  const records = new RunRecords(new Workspace().root)
  const [sound, damaged] = [newRunId(), newRunId()]
  for (const id of [sound, damaged])
    await records.save({ version: 1, kind: 'job', id, status: 'succeeded', trigger: { type: 'manual' } })
  writeFileSync(records.path(damaged, 'json'), text)
  expect((await records.page()).runs.map(({ id }) => id)).toEqual([sound])
  await expect(records.read(damaged)).rejects.toThrow('is damaged')
})
