import { createHmac } from 'node:crypto'
import { isDeepStrictEqual } from 'node:util'
import { problem } from '../core/diagnostics/diagnostic.ts'
import { scalarsOf, withReplaced, writtenSecrets } from '../core/manifest/written-secrets.ts'
import { STAND_IN } from '../core/placeholders/secrets.ts'

const EVERY_STAND_IN = new RegExp(STAND_IN, 'g')

function mapTexts<Data>(data: Data, change: (text: string) => string): Data {
  if (typeof data === 'string') return change(data) as Data
  if (Array.isArray(data)) return data.map((item) => mapTexts(item, change)) as Data
  if (typeof data !== 'object' || data === null) return data
  return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, mapTexts(value, change)])) as Data
}

/**
 * Keeps the secrets that manifests hold in clear out of replies. Each goes out as a stand-in, and is put back wherever
 * that returns: an editor may have moved it to another manifest, another job, or a layout.
 */
export class ManifestMasks {
  readonly #key: string
  readonly #secrets = new Map<string, { spelling: string; value: string }>()

  /** With the same key, a secret has the same stand-in after a restart. */
  constructor(key: string) {
    this.#key = key
  }

  /** A copy in which each text, read as YAML, has stand-ins for its secrets. */
  hide<Data>(data: Data): Data {
    return mapTexts(data, (text) => {
      const edits = writtenSecrets(text).map(({ from, to, value }) => {
        const secret = { spelling: text.slice(from, to), value }
        const standIn = `MASKED-${createHmac('sha256', this.#key).update(JSON.stringify(secret)).digest('hex').slice(0, 12)}`
        this.#secrets.set(standIn, secret)
        return { from, to, text: standIn }
      })
      return withReplaced(text, edits)
    })
  }

  /**
   * The reverse. `readStored` gives what the client had read, for stand-ins that are older than this process.
   * Throws a `HydraError` rather than let a stand-in pass for its secret.
   */
  async restore<Data>(data: Data, readStored?: () => Promise<unknown>): Promise<Data> {
    const standIns = JSON.stringify(data)?.match(EVERY_STAND_IN) ?? []
    const findUnknown = (): string | undefined => standIns.find((one) => !this.#secrets.has(one))
    if (findUnknown()) this.hide(await readStored?.())
    const unknown = findUnknown()
    if (unknown) throw problem(`the secret that ${unknown} stood for is no longer known: type it again in its place`)
    return mapTexts(data, (text) => (STAND_IN.test(text) ? this.#restoreText(text) : text))
  }

  #restoreText(text: string): string {
    const filled = (masked: string, part: 'spelling' | 'value'): string =>
      masked.replace(EVERY_STAND_IN, (standIn) => this.#secrets.get(standIn)?.[part] ?? standIn)
    const exact = filled(text, 'spelling')
    const [sent, restored] = [scalarsOf(text), scalarsOf(exact)]
    const meant = sent.scalars.map(({ value }) => filled(value, 'value'))
    const isSame = isDeepStrictEqual(
      meant,
      restored.scalars.map(({ value }) => value),
    )
    if ((isSame && restored.isValid) || this.hide(exact) === text) return exact
    // A stand-in has moved to where the old spelling means something else, as a comma does within braces.
    const edits = sent.scalars.flatMap(({ from, to, value }, index) =>
      STAND_IN.test(value) ? { from, to, text: JSON.stringify(meant[index]) } : [],
    )
    return filled(withReplaced(text, edits), 'spelling')
  }
}
