import type * as z from 'zod'
import { MAX_BODY_DEPTH } from '../core/api/routes/route.ts'
import { Refusal } from '../project/refusal.ts'

function requireShallow(value: unknown, depth = 0): void {
  if (typeof value !== 'object' || value === null) return
  if (depth >= MAX_BODY_DEPTH)
    throw new Refusal('too-large', `the body nests too deeply: the limit is ${MAX_BODY_DEPTH} levels`)
  for (const item of Object.values(value)) requireShallow(item, depth + 1)
}

/** A part of a request, with its defaults. `subject` is how a refusal names it. */
export function validated<Value>(schema: z.ZodType<Value>, value: unknown, subject: string): Value {
  requireShallow(value)
  const { success, data, error } = schema.safeParse(value)
  if (success) return data
  const lines = error.issues.slice(0, 10).map(({ path, message }) => `${[subject, ...path].join('.')}: ${message}`)
  throw new Refusal('bad-request', lines.join('\n'))
}
