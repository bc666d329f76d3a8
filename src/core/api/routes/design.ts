import * as z from 'zod'
import { jobTexts } from './jobs.ts'
import { bindingOptions, diagnostic, type Route } from './route.ts'

const draft = { texts: jobTexts.optional().describe('Unsaved manifests, in place of the saved.'), ...bindingOptions }
const column = z.object({ name: z.string(), type: z.string() })

/** What an editor asks about a job as it is being written. Each stops when its request is dropped. */
export const designRoutes = {
  checkJob: {
    method: 'POST',
    path: '/api/projects/:project/jobs/:job/check',
    summary: 'Test a job against its sources and its destination. Writes nothing',
    body: z.strictObject(draft),
    reply: z.object({ diagnostics: z.array(diagnostic).readonly() }),
  },
  previewJob: {
    method: 'POST',
    path: '/api/projects/:project/jobs/:job/preview',
    summary: 'Give the first rows after a step. Writes nothing',
    body: z.strictObject({
      ...draft,
      step: z.int().min(0).optional().describe('0 is the source. By default, the last step.'),
      limit: z.int().min(0).max(10_000).default(100),
    }),
    reply: z.object({
      label: z.string(),
      columns: z.array(column).readonly(),
      rows: z.array(z.array(z.string().nullable()).readonly()).readonly(),
      hasMore: z.boolean(),
      sampledRows: z.int().optional().describe('Set when only this many rows of the source were read.'),
    }),
  },
} as const satisfies Record<string, Route>
