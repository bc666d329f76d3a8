import type { environmentRoutes } from '../../core/api/routes/environments.ts'
import { deleteEnvironment, saveEnvironment, saveParameters, saveVariables } from '../../project/environment-files.ts'
import { environmentOverview } from '../../project/environment-overview.ts'
import { jobFolder } from '../../project/job-files.ts'
import type { Handlers } from '../services.ts'

export const environmentHandlers: Handlers<keyof typeof environmentRoutes> = {
  listEnvironments: async ({ project, query: { job } }) =>
    environmentOverview(project, job && (await jobFolder(project, job))),
  async saveEnvironment({ project, env, body }) {
    await project.exclusively(() => saveEnvironment(project, env, body.parameters))
    return {}
  },
  async deleteEnvironment({ project, env }) {
    await project.exclusively(() => deleteEnvironment(project, env))
    return {}
  },
  async saveParameters({ project, body }) {
    await project.exclusively(() => saveParameters(project, body.parameters))
    return {}
  },
  async saveVariables({ project, body }) {
    await project.exclusively(() => saveVariables(project, body.env, body.variables))
    return {}
  },
}
