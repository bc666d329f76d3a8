import * as z from 'zod'
import { field, filledText, text } from '../settings/fields.ts'
import { type Abilities, extractSettings, loadSettings } from './endpoint.ts'

const DESCRIBED_BY_URL = ['host', 'database', 'user'] as const

/** What it takes to reach any database server. */
export function serverSettings(port: number) {
  return {
    host: field(filledText.optional(), 'Host', "The server's name or address. Needed unless `url` has it."),
    port: field(
      z.int().min(1, 'must be from 1 to 65535').max(65535, 'must be from 1 to 65535').default(port),
      'Port',
      'The port that the server listens on.',
    ),
    database: field(filledText.optional(), 'Database', 'The database to open. Needed unless `url` has it.'),
    user: field(filledText.optional(), 'User', 'Who to sign in as. Needed unless `url` has it.'),
    password: field(
      text.optional(),
      'Password',
      'Write `${ENV:NAME}`, and keep the real value in a `.env` file that is not committed.',
      'secret',
    ),
    ssl: field(z.boolean().default(false), 'TLS', "Encrypts the connection, and verifies the server's certificate."),
    ssl_ca: field(
      filledText.optional(),
      'Certificate authority',
      "A PEM file with the authority that signed the server's certificate, if it is a private one. Turns TLS on.",
      'path',
    ),
  }
}

/** What differs between kinds of server. */
interface OwnSettings {
  readonly schema: z.ZodOptional<z.ZodString>
  readonly trust_server_key?: z.ZodOptional<z.ZodBoolean>
}

function connectionSettings(scheme: string, port: number, own: OwnSettings) {
  return z
    .object({
      ...serverSettings(port),
      ...(own as Required<OwnSettings>),
      url: field(
        filledText.optional(),
        'URL',
        `All in one, as \`${scheme}://user:password@host:${port}/database\`. The other keys fill in what it leaves out.`,
        'url',
      ),
    })
    .superRefine((connection, context) => {
      const missing = DESCRIBED_BY_URL.filter((key) => connection[key] === undefined)
      if (connection.url === undefined && missing.length > 0) context.addIssue(`needs ${missing.join(', ')}, or url`)
    })
}

const extract = z
  .object({
    table: field(filledText.optional(), 'Table', 'The table or view to read, as `name` or `schema.name`.'),
    query: field(filledText.optional(), 'SQL query', 'A `SELECT` for the server to run, instead of a table.', 'query'),
    ...extractSettings,
  })
  .superRefine(({ table, query }, context) => {
    if (table === undefined && query === undefined) context.addIssue('needs table or query')
    if (table !== undefined && query !== undefined)
      context.addIssue({ code: 'custom', path: ['query'], message: 'cannot be given together with table' })
  })

const table = field(
  filledText,
  'Table',
  'The table to load, as `name` or `schema.name`. It is created if it is missing.',
)

interface OwnLoadSettings {
  readonly connections?: z.ZodOptional<z.ZodInt>
}

const abilities: Abilities = {
  hasHeader: true,
  readsSelectively: true,
  typing: 'strict',
  rewritesFor: [],
  replaceKeepsColumns: true,
}

/** What the endpoints of SQL servers have in common. */
export function databaseEndpoint(scheme: string, port: number, own: OwnSettings, ownLoad: OwnLoadSettings = {}) {
  const connection = connectionSettings(scheme, port, own)
  const load = loadSettings({ table, ...(ownLoad as Required<OwnLoadSettings>) })
  return {
    place: 'database server',
    abilities,
    source: z.object({ connection, extract }),
    destination: z.object({ connection, load }),
  }
}

export type DatabaseConnection = z.infer<ReturnType<typeof connectionSettings>>
export type DatabaseSource = z.infer<ReturnType<typeof databaseEndpoint>['source']>
export type DatabaseDestination = z.infer<ReturnType<typeof databaseEndpoint>['destination']>
