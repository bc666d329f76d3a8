import { extname } from 'node:path'
import { unescape as percentDecoded } from 'node:querystring'
import { problem } from '../../core/diagnostics/diagnostic.ts'
import { quoted } from '../../core/diagnostics/wording.ts'
import { credentialsAmong } from '../../core/placeholders/secrets.ts'
import { documentToJson } from '../../core/settings/fields.ts'
import type { ActionRunner } from './action-context.ts'
import { LONGEST_OUTPUT } from './output.ts'
import { readNamedFile } from './read-file.ts'

const FILE_TYPES: Readonly<Record<string, string>> = {
  '.json': 'application/json',
  '.csv': 'text/csv',
  '.txt': 'text/plain',
}

async function startOf(response: Response): Promise<string> {
  let text = ''
  for await (const part of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
    text += part
    if (text.length > LONGEST_OUTPUT) return `${text.slice(0, LONGEST_OUTPUT)}…`
  }
  return text
}

export const webhook: ActionRunner<'webhook'> = async (settings, { signal, secrets, path }) => {
  // Only the origin is ever shown: the path of a hook is often its password.
  if (!URL.canParse(settings.url)) throw problem('url is not a valid URL')
  const url = new URL(settings.url)
  const headers = new Headers()
  for (const secret of credentialsAmong([...(settings.headers ?? []), ...url.searchParams])) secrets.add(secret)
  for (const [name, value] of settings.headers ?? []) {
    try {
      headers.set(name, value)
    } catch {
      throw problem(`the header ${quoted(name)} holds a line break, or another character that HTTP does not allow`)
    }
  }
  if (url.username || url.password) {
    const credentials = Buffer.from(percentDecoded(`${url.username}:${url.password}`)).toString('base64')
    secrets.add(credentials)
    headers.set('authorization', `Basic ${credentials}`)
    Object.assign(url, { username: '', password: '' })
  }

  const { method, body: given, body_file: file } = settings
  const [body, type] =
    file !== undefined
      ? [await readNamedFile(path(file)), FILE_TYPES[extname(file).toLowerCase()] ?? 'application/octet-stream']
      : given === undefined || typeof given === 'string'
        ? [given ?? null, undefined]
        : [documentToJson(given), 'application/json']
  if (type && !headers.has('content-type')) headers.set('content-type', type)

  // A redirect would turn the request into a GET without its body, and pass for a success.
  const response = await fetch(url, { method, headers, body, signal, redirect: 'manual' }).catch((error: Error) => {
    const cause = error.cause as NodeJS.ErrnoException | undefined
    throw problem(`cannot reach ${url.origin}: ${cause?.message || cause?.code || error.message}`, {}, { cause: error })
  })
  const output = await startOf(response)
  if (!response.ok)
    throw problem(`${url.origin} answered ${response.status} ${response.statusText}${output && `: ${quoted(output)}`}`)
  return { output }
}
