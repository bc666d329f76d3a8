import { type Diagnostic, diagnosticsOf } from '../../../../src/core/diagnostics/diagnostic.ts'
import type { Path } from '../../../../src/core/manifest/edit/index.ts'
import {
  allSteps,
  destinationAddress,
  type Outline,
  outlineJob,
  type StepOutline,
  sourceAddress,
} from '../../../../src/core/manifest/outline.ts'
import {
  MANIFEST_NAMES,
  type ManifestName,
  type ParsedJob,
  parseJob,
  readJob,
} from '../../../../src/core/manifest/read-job.ts'
import type { Node } from '../../../../src/core/manifest/tree.ts'
import { type Content, contentOf } from './content.ts'
import type { Texts } from './types.ts'

/** A node that is written in the manifests. */
export interface Written {
  readonly content: Content
  readonly name: string | undefined
  readonly address: string
  readonly manifest: ManifestName
  readonly path: Path
  /** From its key, if it has one, to the end of its value. */
  readonly nodes: readonly [first: Node, last: Node]
  readonly step?: StepOutline
}

export interface Manifests {
  readonly outline: Outline
  /** Sources, then steps, then destinations. */
  readonly written: readonly Written[]
  readonly broken: readonly ManifestName[]
  /** What is wrong with the broken ones. */
  readonly problems: readonly Diagnostic[]
}

// Dragging makes many documents with the same texts.
const READ = new WeakMap<Texts, Manifests>()

export function readManifests(texts: Texts): Manifests {
  const manifests = READ.get(texts) ?? read(texts)
  READ.set(texts, manifests)
  return manifests
}

const fileOf = (name: ManifestName): string => `${name}.yaml`

function read(texts: Texts): Manifests {
  const parsed = parseJob(
    Object.fromEntries(MANIFEST_NAMES.map((name) => [name, { file: fileOf(name), text: texts[name] }])),
  )
  const outline = outlineJob(parsed.roots)
  const endpoints = (kind: 'source' | 'destination'): Written[] =>
    Array.from(outline[`${kind}s`], ([name, { key, value }]) => ({
      content: contentOf(kind, value),
      name,
      address: kind === 'source' ? sourceAddress(name) : destinationAddress(name),
      manifest: `${kind}s`,
      path: [`${kind}s`, name],
      nodes: [key, value],
    }))
  const steps = allSteps(outline.main).map((step): Written => {
    const content = contentOf('transformation', step.node)
    const { address, path, node } = step
    return { content, name: content.name, address, manifest: 'transformations', path, nodes: [node, node], step }
  })
  const broken = MANIFEST_NAMES.filter((name) => parsed.broken.has(name) || outline.misshapen.has(name))
  return {
    outline,
    written: [...endpoints('source'), ...steps, ...endpoints('destination')],
    broken,
    problems: broken.length > 0 ? problemsIn(parsed, broken) : [],
  }
}

function problemsIn(parsed: ParsedJob, names: readonly ManifestName[]): readonly Diagnostic[] {
  try {
    readJob(parsed)
    return []
  } catch (error) {
    return diagnosticsOf(error).filter(({ span }) => !span || names.some((name) => span.file === fileOf(name)))
  }
}
