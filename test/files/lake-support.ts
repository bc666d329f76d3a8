import { readdirSync, utimesSync } from 'node:fs'
import { fileSource, fileTarget, lines, Workspace } from '../support/workspace.ts'

export class Lake extends Workspace {
  constructor(type = 'parquet') {
    super()
    this.type = type
  }

  /** Writes a job that loads rows such as `1,mon`, of the columns `id` and `day`. */
  loading(mode, rows, { header = 'id,day', steps = [], folder = 'job', ...load } = {}) {
    const to = fileTarget(this.type, '../lake', { mode, partition_by: ['day'], ...load })
    this.write({ [`${folder}/in.csv`]: lines(header, ...rows) })
    return this.job({ sources: { s: fileSource('csv', 'in.csv') }, steps, to }, folder)
  }

  load = (...args) => this.loading(...args).succeeds()
  folders = () =>
    readdirSync(this.path('lake'))
      .filter((name) => name[0] !== '.')
      .sort()

  makeNewest(day) {
    const [name] = readdirSync(this.path(`lake/day=${day}`))
    utimesSync(this.path(`lake/day=${day}/${name}`), new Date(), new Date(Date.now() + 60_000))
  }

  async rows(...steps) {
    await this.job({ sources: { s: fileSource(this.type, '../lake') }, steps }, 'read').succeeds('read')
    return this.read('read/out.csv').trim().split('\n').slice(1).join(' ')
  }
}
