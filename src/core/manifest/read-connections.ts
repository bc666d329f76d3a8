import { diagnosticsOf, problem } from '../diagnostics/diagnostic.ts'
import { suggest } from '../diagnostics/nearest.ts'
import { quoted } from '../diagnostics/wording.ts'
import { ENDPOINTS_BY_TYPE } from '../endpoints/index.ts'
import { childOf, without } from './entries.ts'
import type { ParsedJob } from './read-job.ts'
import { type ManifestText, readSection } from './read-parameters.ts'
import type { Entry } from './settings-reader.ts'
import { isNull, type Mapping, type Scalar, spanOf } from './tree.ts'

const withChild = (parent: Mapping, name: string, child: Entry): Mapping => ({
  ...parent,
  entries: new Map(parent.entries).set(name, child),
})

const kindOf = (type: string): unknown => ENDPOINTS_BY_TYPE.get(type.toLowerCase()) ?? type.toLowerCase()

/** A project's `connections.yaml`, parsed when a name is first looked up. */
export class Connections {
  readonly #manifest: ManifestText | undefined
  #entries: Map<string, Entry> | undefined

  constructor(manifest: ManifestText | undefined) {
    this.#manifest = manifest
  }

  /** The settings of a connection. They keep their places, so that a mistake in them is shown in their own file. */
  find(name: Scalar, type: string | undefined): Entry {
    const span = spanOf(name)
    const missing = `there is no connection ${quoted(name.text)}`
    if (!this.#manifest)
      throw problem(missing, { span, hint: "Named connections are in connections.yaml, at the project's root." })
    this.#entries ??= readSection(this.#manifest, 'connections', (entry) => entry)
    const entry = this.#entries.get(name.text)
    if (!entry) throw problem(missing, { span, hint: suggest(name.text, [...this.#entries.keys()], 'connections') })
    const stated = childOf(entry.value, 'type')?.value
    if (stated?.kind === 'scalar' && type !== undefined && kindOf(stated.text) !== kindOf(type))
      throw problem(`the connection ${quoted(name.text)} is of type ${stated.text}, not ${type}`, { span })
    return without(entry, 'type')
  }
}

/** The job with each `connection: NAME` replaced by the settings that it names. */
export function withConnections(parsed: ParsedJob, connections: Connections): ParsedJob {
  const roots = { ...parsed.roots }
  const broken = new Set(parsed.broken)
  const diagnostics = [...parsed.diagnostics]
  for (const manifest of ['sources', 'destinations'] as const) {
    const root = roots[manifest]
    const section = childOf(root, manifest)
    if (root?.kind !== 'map' || section?.value.kind !== 'map') continue
    const entries = new Map(section.value.entries)
    for (const [name, { key, value }] of section.value.entries) {
      const given = childOf(value, 'connection')?.value
      if (value.kind !== 'map' || given?.kind !== 'scalar' || isNull(given)) continue
      const type = childOf(value, 'type')?.value
      try {
        const connection = connections.find(given, type?.kind === 'scalar' ? type.text : undefined)
        entries.set(name, { key, value: withChild(value, 'connection', connection) })
      } catch (error) {
        entries.delete(name)
        broken.add(manifest)
        diagnostics.push(...diagnosticsOf(error))
      }
    }
    roots[manifest] = withChild(root, manifest, { key: section.key, value: { ...section.value, entries } })
  }
  return { roots, broken, diagnostics }
}
