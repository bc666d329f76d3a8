import * as z from 'zod'
import { document, field, filledText, text } from '../settings/fields.ts'
import { parseJsonPath } from '../values/json.ts'
import { csvReadOptions } from './csv.ts'
import { declaredColumns, defineEndpoint, extractSettings, incrementalSettings } from './endpoint.ts'
import { encoding } from './files.ts'
import { jsonPath } from './json.ts'

/** The keys of a path such as `meta.next`, in which `[-1]` is the last row. Undefined if it is no path. */
export const parseReplyPath = (path: string): string[] | undefined => parseJsonPath(path.replace('[-1]', '.-1'))

const webAddress = filledText.refine(
  (url) => /^https?:\/\//i.test(url) && URL.canParse(url),
  'must be an address that starts with https:// or http://',
)
const headerName = text.regex(/^[\w!#$%&'*+.^`|~-]+$/, 'is not a valid name for a header')
const headerValue = text.regex(/^[\t -~]*$/, 'can hold only printable ASCII, and no line break')
const replyPath = filledText.refine((path) => parseReplyPath(path)?.length, 'must be a path such as meta.next')
const positive = z.number().positive('must be more than 0')
const positiveCount = z.int().min(1, 'must be at least 1')

/** For settings that have a `type`: by type, the keys that it needs, and those that it may also have. */
function keysByType(types: Record<string, { needs?: string[]; takes?: string[] }>) {
  return ({ type, ...settings }: { type: string }, context: z.RefinementCtx): void => {
    const { needs = [], takes = [] } = types[type] ?? {}
    const missing = needs.filter((key) => !(key in settings))
    if (missing.length > 0) context.addIssue(`needs ${missing.join(' and ')}, since its type is ${type}`)
    for (const key of Object.keys(settings).filter((key) => !needs.includes(key) && !takes.includes(key)))
      context.addIssue({ code: 'custom', path: [key], message: `has no meaning with type: ${type}` })
  }
}

const { base_path, ...csvOptions } = csvReadOptions.shape

const connection = z
  .object({
    url: field(webAddress.optional(), 'URL', 'The address to request.', 'url'),
    method: field(z.enum(['GET', 'POST', 'PUT', 'DELETE']).default('GET'), 'Method', 'The HTTP verb.'),
    base_url: field(webAddress.optional(), 'Base URL', 'Instead of `url`: what `extract.endpoint` is added to.', 'url'),
    headers: field(z.map(headerName, headerValue).optional(), 'Headers', 'Sent to the origin of the URL only.'),
    timeout: field(positive.max(86_400).default(30), 'Timeout', 'How many seconds the server may stay silent.'),
    ...csvOptions,
    encoding: field(
      encoding.unwrap().optional(),
      'Encoding',
      'How the reply is encoded. By default UTF-8, or the charset that a CSV reply names.',
    ),
  })
  .refine(({ url, base_url }) => url !== undefined || base_url !== undefined, 'needs url')
  .refine(({ url, base_url }) => url === undefined || base_url === undefined, 'takes url or base_url, not both')

const extract = z.object({
  endpoint: field(filledText.optional(), 'Endpoint', 'A path to add to the base URL, such as `/orders`.', 'url'),
  json_path: jsonPath,
  params: field(z.map(text, z.array(text)).optional(), 'Query parameters', 'A list repeats its parameter.'),
  body: field(document.optional(), 'Body', 'For POST, PUT and DELETE. Text is sent as it is, anything else as JSON.'),
  columns: declaredColumns,
  ...extractSettings,
  incremental: field(
    z
      .object({
        ...incrementalSettings,
        param: field(filledText.optional(), 'Parameter', 'The query parameter that tells the server where to start.'),
      })
      .optional(),
    'Incremental',
    'Reads only what is new since the last successful run.',
  ),
})

const auth = z
  .object({
    type: field(z.enum(['none', 'bearer', 'basic', 'api_key', 'oauth2']), 'Type', 'How to sign in.'),
    token: field(headerValue.min(1, 'cannot be empty').optional(), 'Token', 'For `bearer`.', 'secret'),
    username: field(text.regex(/^[^:]*$/, 'cannot hold a colon').optional(), 'User name', 'For `basic`.'),
    password: field(text.optional(), 'Password', 'For `basic`.', 'secret'),
    header: field(
      headerName.optional(),
      'Header',
      'For `api_key`: the header that carries it. By default `X-API-Key`.',
    ),
    value: field(headerValue.min(1, 'cannot be empty').optional(), 'Key', 'For `api_key`.', 'secret'),
    token_url: field(webAddress.optional(), 'Token URL', 'For `oauth2`: where to ask for a token.', 'url'),
    client_id: field(filledText.optional(), 'Client ID', 'For `oauth2`.'),
    client_secret: field(filledText.optional(), 'Client secret', 'For `oauth2`.', 'secret'),
    scope: field(filledText.optional(), 'Scope', 'For `oauth2`: the scopes to ask for, with spaces between them.'),
  })
  .superRefine(
    keysByType({
      bearer: { needs: ['token'] },
      basic: { needs: ['username'], takes: ['password'] },
      api_key: { needs: ['value'], takes: ['header'] },
      oauth2: { needs: ['token_url', 'client_id', 'client_secret'], takes: ['scope'] },
    }),
  )

const pagination = z
  .object({
    type: field(z.enum(['none', 'offset', 'page', 'cursor', 'next_link']), 'Type', 'How to ask for the next page.'),
    offset_param: field(filledText.optional(), 'Offset parameter', 'For `offset`. By default `offset`.'),
    page_param: field(filledText.optional(), 'Page parameter', 'For `page`. By default `page`.'),
    cursor_field: field(replyPath.optional(), 'Cursor field', 'For `cursor`: where a reply holds the next cursor.'),
    cursor_param: field(filledText.optional(), 'Cursor parameter', 'For `cursor`. By default `cursor`.'),
    next_field: field(
      replyPath.optional(),
      'Link field',
      'For `next_link`: where a reply holds the next address. By default the `Link` header is used.',
    ),
    page_size: field(positiveCount.optional(), 'Page size', 'How many rows to ask for. The server may send fewer.'),
    limit_param: field(filledText.optional(), 'Size parameter', 'Carries `page_size`. By default `limit`.'),
    has_more_field: field(replyPath.optional(), 'Has-more field', 'Where a reply holds `false` if it is the last.'),
  })
  .superRefine(
    keysByType({
      offset: { takes: ['offset_param', 'page_size', 'limit_param', 'has_more_field'] },
      page: { takes: ['page_param', 'page_size', 'limit_param', 'has_more_field'] },
      cursor: { needs: ['cursor_field'], takes: ['cursor_param', 'page_size', 'limit_param', 'has_more_field'] },
      next_link: { takes: ['next_field', 'page_size', 'limit_param', 'has_more_field'] },
    }),
  )

const retry = z.object({
  max_attempts: field(positiveCount.default(5), 'Attempts', 'How often to try a request, the first time included.'),
  initial_backoff: field(
    z.number().min(0, 'cannot be negative').default(0.5),
    'First wait',
    'Seconds before the second attempt. Each wait is twice the last, up to a minute.',
  ),
})

const rateLimit = z.object({
  requests_per_second: field(positive.min(0.001), 'Requests per second', 'Retries and redirects count too.'),
})

const source = z
  .object({
    connection,
    extract: extract.prefault({}),
    auth: field(auth.optional(), 'Authentication', 'Credentials, which go to the origin of the URL only.'),
    pagination: field(pagination.optional(), 'Pagination', 'By default only a `Link` header is followed.'),
    retry: field(retry.prefault({}), 'Retry', 'For 429, 502, 503, 504 and dropped connections.'),
    rate_limit: field(rateLimit.optional(), 'Rate limit', 'Spaces the requests out.'),
  })
  .refine(({ connection, extract }) => extract.body === undefined || connection.method !== 'GET', {
    path: ['extract', 'body'],
    error: 'needs connection.method to be POST, PUT or DELETE',
  })

export type WebApiSource = z.infer<typeof source>

export const webApi = defineEndpoint({
  type: 'web_api',
  label: 'Web API',
  place: 'REST HTTP call',
  abilities: { hasHeader: false, typing: 'loose', rewritesFor: [], replaceKeepsColumns: false },
  source,
  hasEffect: ({ connection }) => connection.method !== 'GET',
  destination: { refusal: 'To send data over HTTP, write it to a file, and add a Webhook action to a workflow.' },
})
