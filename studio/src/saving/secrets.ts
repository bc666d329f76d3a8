import { call } from '../api/client.ts'
import { toast } from '../ui/feedback.tsx'
import type { Replace, Secret } from './clear-secrets.ts'

/**
 * Puts secrets into the project's `.env`, and gives the references that take their places. The variables are named
 * after `owner`. One that exists is never replaced, since another job may be using it.
 */
export async function storeSecrets(project: string, owner: string, secrets: readonly Secret[]): Promise<Replace> {
  const { shared, environments } = await call('listEnvironments', { project })
  const taken = new Set([shared, ...environments].flatMap(({ variables }) => variables))
  const variables: Record<string, string> = {}
  const references = new Map<string, string>()
  for (const secret of secrets) {
    if (references.has(JSON.stringify(secret))) continue
    const stem = `${owner}_${secret.label}`
      .toUpperCase()
      .replace(/[^A-Z\d]+/g, '_')
      .replace(/^[\d_]+/, '')
      .slice(-100)
    let name = stem
    for (let number = 2; taken.has(name); number++) name = `${stem}_${number}`
    taken.add(name)
    variables[name] = secret.value
    references.set(JSON.stringify(secret), `\${ENV:${name}}`)
  }
  await call('saveVariables', { project, body: { variables } })
  toast('good', `Moved to .env as ${Object.keys(variables).join(', ')}.`)
  return (secret) => references.get(JSON.stringify(secret))
}
