import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { projectRoutes } from '../../core/api/routes/projects.ts'
import { quoted } from '../../core/diagnostics/wording.ts'
import { listFolder, storeUpload } from '../../project/browse.ts'
import { Refusal } from '../../project/refusal.ts'
import { writeAtomically } from '../../storage/atomic.ts'
import type { Handlers } from '../services.ts'

export const projectHandlers: Handlers<keyof typeof projectRoutes> = {
  listProjects: async (_, { workspace, env }) => ({
    projects: (await workspace.projects()).map(({ name }) => ({ name })),
    current: workspace.current,
    templates: [],
    env,
  }),
  async createProject({ body: { name, template } }, { workspace }) {
    if (workspace.current)
      throw new Refusal('wrong-state', 'this server has one project: to make others, start it on the folder above')
    if (template !== undefined) throw new Refusal('bad-request', `there is no template ${quoted(template)}`)
    const folder = join(workspace.root, name)
    if (existsSync(folder)) throw new Refusal('exists', `there is already a folder ${quoted(name)}`)
    await writeAtomically(join(folder, '.gitignore'), '.env\n.env.*\n.hydra/runs/\n.hydra/state/\n')
    await writeAtomically(join(folder, '.hydra', 'project.json'), '{ "version": 1 }\n')
    return { name }
  },
  listFiles: ({ project, query }) => listFolder(project, query.path),
  uploadFile: ({ project, query, file }) => storeUpload(project, query.folder, query.name, file),
}
