import * as z from 'zod'
import { CREDENTIAL_NAME, STAND_IN } from '../../../src/core/placeholders/secrets.ts'
import { fieldsOf } from '../../../src/core/settings/fields.ts'
import { call } from '../api/client.ts'
import { toast } from '../ui/feedback.tsx'
import { isMap, type Settings, textOf, withValue } from './values.ts'

/** A secret in clear, and the text that stands around it. */
interface Secret {
  readonly path: readonly string[]
  readonly before: string
  readonly value: string
  readonly after: string
}

const isReference = (text: string): boolean => /\$\{.+\}|\{\{.+\}\}/.test(text) || STAND_IN.test(text)
const PASSWORD_IN_URL = /^(\w[\w+]*:\/\/[^:/@]*:)(.+)(@[^@]*)$/

/** The server encodes a placeholder's value when it puts it into a URL. */
const decoded = (text: string): string =>
  new URLSearchParams(`x=${text.replace(/[+&]/g, encodeURIComponent)}`).get('x') ?? text

function secretsIn(schema: z.ZodType, settings: Settings, base: readonly string[] = []): Secret[] {
  const fields = schema instanceof z.ZodObject ? fieldsOf(schema) : undefined
  return [...settings]
    .flatMap(([key, value]): Secret[] => {
      const shape = fields?.get(key)
      const path = [...base, key]
      if (isMap(value)) return shape ? secretsIn(shape.schema, value, path) : []
      const isSecret = shape?.widget === 'secret' || (base.at(-1) === 'headers' && CREDENTIAL_NAME.test(key))
      if (isSecret) return [{ path, before: '', value: textOf(value), after: '' }]
      const [, before = '', password = '', after = ''] =
        (shape?.widget === 'url' && PASSWORD_IN_URL.exec(textOf(value))) || []
      return [{ path, before, value: decoded(password), after }]
    })
    .filter(({ value }) => value !== '' && !isReference(value))
}

/**
 * Puts each secret that is in clear into the project's `.env`, and a reference in its place. The variable is named
 * after `owner`. One that exists is never replaced, since another job may be using it.
 */
export async function withSecretsMoved(
  project: string,
  owner: string,
  schema: z.ZodType,
  settings: Settings,
): Promise<Settings> {
  const secrets = secretsIn(schema, settings)
  if (secrets.length === 0) return settings
  const { shared, environments } = await call('listEnvironments', { project })
  const taken = new Set([shared, ...environments].flatMap(({ variables }) => variables))
  const variables: Record<string, string> = {}
  let safe = settings
  for (const { path, before, value, after } of secrets) {
    const stem = `${owner}_${before ? 'password' : path.at(-1)}`
      .toUpperCase()
      .replace(/[^A-Z\d]+/g, '_')
      .replace(/^[\d_]+/, '')
      .slice(-100)
    let name = stem
    for (let number = 2; taken.has(name); number++) name = `${stem}_${number}`
    taken.add(name)
    variables[name] = value
    safe = withValue(safe, path, `${before}\${ENV:${name}}${after}`)
  }
  await call('saveVariables', { project, body: { variables } })
  toast('good', `Moved to .env as ${Object.keys(variables).join(', ')}.`)
  return safe
}
