import { NULL_PARTITION, partitionValues } from '../../files/path-columns.ts'

export type Values = readonly (string | null)[]

/**
 * What Hive escapes, what Windows forbids in a name, and a `+`, which some readers take for a space. The two texts that
 * readers take for null lose their first letter.
 */
const SPECIAL = new RegExp(String.raw`[\p{Cc}"#%'*/:=?\\[\]^{<>|+]|[ .]$|^(?=(?:${NULL_PARTITION}|NULL)$).`, 'giu')
/** Readers pass over a folder that starts so. */
const HIDING = /^[._]/
const CASED = /[\p{L}\p{M}\P{ASCII}]/gu

const escaped = (text: string): string => Buffer.from(text).toString('hex').toUpperCase().replace(/../g, '%$&')
const folded = (path: string): string => path.normalize().toLowerCase()

/** Gives each partition its folder, such as `day=2025-03-04/shop=7/`. One that exists keeps the name that it has. */
export class FolderNames {
  readonly #columns: readonly string[]
  readonly #byValues = new Map<string, string>()
  readonly #taken = new Set<string>()

  /** `existing` has the values of each file that is there in this layout, by its path. */
  constructor(columns: readonly string[], existing: ReadonlyMap<string, Values>) {
    this.#columns = columns
    for (const [label, values] of existing) {
      const folders = label.split('/')
      for (let depth = 1; depth <= values.length; depth++)
        this.#add(values.slice(0, depth), `${folders.slice(0, depth).join('/')}/`)
    }
  }

  of(values: Values): string {
    const known = values.length === 0 ? '' : this.#byValues.get(JSON.stringify(values))
    if (known !== undefined) return known
    const [column = '', value = null] = [this.#columns[values.length - 1], values.at(-1)]
    const start = `${this.of(values.slice(0, -1))}${column.replace(SPECIAL, escaped).replace(HIDING, escaped)}=`
    let path = `${start}${value?.replace(SPECIAL, escaped) ?? NULL_PARTITION}/`
    // On macOS and Windows, `oslo` and `Oslo` would be one folder.
    if (value && this.#taken.has(folded(path)))
      path = `${start}${value.replace(new RegExp(`${SPECIAL.source}|${CASED.source}`, 'giu'), escaped)}/`
    this.#add(values, path)
    return path
  }

  #add(values: Values, path: string): void {
    if (!this.#byValues.has(JSON.stringify(values))) this.#byValues.set(JSON.stringify(values), path)
    this.#taken.add(folded(path))
  }
}

export const valuesOf = (label: string): Values => partitionValues(label).map(([, value]) => value)
