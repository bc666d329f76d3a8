import { type Document, isAlias, isPair, isScalar, parseDocument, type Scalar, visit } from 'yaml'
import { CREDENTIAL_NAME, URL_PASSWORD } from '../placeholders/secrets.ts'

/** A stretch of a manifest's text, and what it means. */
export interface Stretch {
  readonly from: number
  readonly to: number
  readonly value: string
}

/** Elsewhere, a key such as `token` is the name of a column. */
const HOLDS_CREDENTIALS = /^(?:connection|auth|headers|params|body|trigger)$/
const NAMES_A_PLACE = /_(?:url|path)$/
const IN_URL = new RegExp(
  String.raw`${URL_PASSWORD.source}|(?<=[?&](?:[\w-]{0,40}(?:api.?key|token|secret|password)|key)=)[\w.~%+/=-]+`,
  'gi',
)
const IS_NO_SECRET = /^(?:~|null|true|false|)$|\$\{(?:ENV|SECRET):|\{\{.+\}\}/

// This parse never throws, and reads on past a mistake: a manifest that is being mended has secrets too.
const parsed = (text: string): Document => parseDocument(text, { schema: 'failsafe', uniqueKeys: false })

function stretchesOf(document: Document, text: string): Map<Scalar, Stretch> {
  const stretches = new Map<Scalar, Stretch>()
  visit(document, {
    Scalar(_, node) {
      const [from = 0, end = 0] = node.range ?? []
      stretches.set(node, { from, to: from + text.slice(from, end).trimEnd().length, value: String(node.value ?? '') })
    },
  })
  return stretches
}

/** Every key and value, in order, with its quotes. */
export function scalarsOf(text: string): { scalars: Stretch[]; isValid: boolean } {
  const document = parsed(text)
  return { scalars: [...stretchesOf(document, text).values()], isValid: document.errors.length === 0 }
}

const keyOf = (pair: unknown): string => (isPair(pair) && isScalar(pair.key) ? String(pair.key.value) : '')

/** The passwords, tokens and keys that stand in clear, in order. */
export function writtenSecrets(text: string): Stretch[] {
  if (!/auth|key|cookie|token|secret|password|@/i.test(text)) return []
  const document = parsed(text)
  const credentials = new Set<unknown>()
  visit(document, {
    Pair(_, pair, path) {
      const [name, owner] = [keyOf(pair), keyOf(path.at(-2))]
      const isCredential = CREDENTIAL_NAME.test(name) ? !NAMES_A_PLACE.test(name) : owner === 'auth' && name === 'value'
      if (isCredential && HOLDS_CREDENTIALS.test(owner))
        credentials.add(isAlias(pair.value) ? pair.value.resolve(document) : pair.value)
    },
  })
  return [...stretchesOf(document, text)].flatMap(([node, whole]) => {
    if (credentials.has(node)) return IS_NO_SECRET.test(whole.value) ? [] : whole
    const inUrls = Array.from(text.slice(whole.from, whole.to).matchAll(IN_URL), ({ index, 0: value }) => ({
      from: whole.from + index,
      to: whole.from + index + value.length,
      value,
    }))
    // A password that is spelled with escapes cannot be taken out of its quotes.
    return inUrls.some(({ value }) => /['"\\]/.test(value)) ? whole : inUrls
  })
}
