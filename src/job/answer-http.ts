import type { RequestSettings } from '../core/operations/request.ts'
import type { Exchanges, Request } from '../core/relation/request.ts'
import { sql } from '../core/sql/sql.ts'
import { STR } from '../core/values/types.ts'
import { encoded } from '../formats/json/byte-text.ts'
import { scanLines } from '../formats/json/scan.ts'
import { JsonSpool } from '../formats/json/spool.ts'
import { Api } from '../http/api.ts'
import { inParallel } from '../storage/in-parallel.ts'
import { rowOf } from '../web/fill-row.ts'
import { replyFor } from '../web/row-reply.ts'
import type { Session } from './session.ts'

/** A reply becomes one value, and is held in memory on its way. */
const MAX_REPLY_MEGABYTES = 100
const FIELDS = ['key', 'reply', 'refusal'].map((name) => ({ name, type: STR }))

/** What one step has been answered so far. */
interface Replies {
  readonly keys: Set<string>
  readonly file: JsonSpool
  size: number
  longestLine: number
}

/** By session and by the step's settings, so that a step which is planned again repeats no request. */
const answered = new WeakMap<Session, Map<object, Replies>>()

function repliesOf(settings: object, session: Session): Replies {
  const steps = answered.get(session) ?? new Map<object, Replies>()
  const replies = steps.get(settings) ?? {
    keys: new Set(),
    file: new JsonSpool(session.scratch.file('jsonl')),
    size: 0,
    longestLine: 0,
  }
  answered.set(session, steps.set(settings, replies))
  return replies
}

/** Makes the requests of a `request` step. Without data, it makes none. */
export async function answerHttp(request: Request<'http'>, session: Session): Promise<Exchanges['http']['answer']> {
  const { names, keys } = request
  if (!keys) return { table: { fields: FIELDS, size: 0, scan: () => sql`request_replies` } }
  const settings = request.settings as RequestSettings
  const { connection } = settings
  const replies = repliesOf(settings, session)
  const max_reply_mb = connection.max_reply_mb ?? MAX_REPLY_MEGABYTES
  const api = new Api(new URL(connection.base_url), { ...settings, ...connection, max_reply_mb }, session)
  // A spool takes one addition at a time.
  let writing = Promise.resolve()

  async function askAbout(key: string): Promise<void> {
    const reply = await replyFor(rowOf(names, key), api, settings, session)
    const line = encoded(`${JSON.stringify({ key, ...reply })}\n`)
    replies.keys.add(key)
    replies.size += line.length
    replies.longestLine = Math.max(replies.longestLine, line.length)
    writing = writing.then(() => replies.file.add(line))
    await writing
  }

  const wanted = keys.filter((key) => !replies.keys.has(key))
  const failure = await inParallel(wanted.values(), settings.concurrency, askAbout).finally(() => api.close())
  session.signal.throwIfAborted()
  if (failure) return { key: failure.item, failure: failure.error }
  await replies.file.finish()
  const members = FIELDS.map(({ name, type }) => ({ keys: [name], type }))
  return {
    table: {
      fields: FIELDS,
      size: replies.size,
      scan: () => scanLines([replies.file.path], members, replies.longestLine),
    },
  }
}
