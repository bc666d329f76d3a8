import type { designRoutes } from '../../core/api/routes/design.ts'
import { draftOf, jobFolder } from '../../project/job-files.ts'
import type { Call, Handlers, Services } from '../services.ts'

/** The options with which a child opens the job, from its unsaved texts if there are any. */
async function draftOptions({ project, job, body }: Call<'checkJob'>, services: Services) {
  const folder = await jobFolder(project, job)
  const { texts, env = services.env, parameters, date } = body
  return { folder, workingFolder: project.root, texts: texts && draftOf(project, folder, texts), env, parameters, date }
}

export const designHandlers: Handlers<keyof typeof designRoutes> = {
  checkJob: async (call, services) => ({
    diagnostics: await services.children.editor.run('check', await draftOptions(call, services), {
      signal: call.signal,
    }),
  }),
  async previewJob(call, services) {
    const input = { ...call.body, ...(await draftOptions(call, services)) }
    return services.children.editor.run('preview', input, { signal: call.signal })
  },
}
