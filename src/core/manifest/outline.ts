import * as z from 'zod'
import { OPERATIONS_BY_NAME } from '../operations/index.ts'
import type { Operation } from '../operations/operation.ts'
import { fieldsOf } from '../settings/fields.ts'
import type { Path } from './edit/values.ts'
import type { ManifestName, ParsedJob } from './read-job.ts'
import type { Entry } from './settings-reader.ts'
import { isNull, type Mapping, type Node, type Scalar } from './tree.ts'

/**
 * How checks, previews and row counts name a node: `source:orders`, `destination:report`, `step:2` for the third step,
 * and `step:2.0.1` for the second step on that one's first right-hand input.
 */
export type Address = string

export const sourceAddress = (name: string): Address => `source:${name}`
export const destinationAddress = (name: string): Address => `destination:${name}`
export const stepAddress = (place: readonly number[]): Address => `step:${place.join('.')}`

export interface StepOutline {
  readonly address: Address
  /** In transformations.yaml. */
  readonly path: Path
  readonly node: Mapping
  /** The operation as it is written, with its settings. */
  readonly entry: Entry
  readonly operation: Operation | undefined
  readonly rights: readonly StreamOutline[]
}

export interface StreamOutline {
  readonly from: Scalar | undefined
  readonly steps: readonly StepOutline[]
}

/** What is connected to what, which can be told of a job that is unfinished or wrong. */
export interface Outline {
  readonly sources: Mapping['entries']
  readonly destinations: Mapping['entries']
  readonly main: StreamOutline
  readonly to: Scalar | undefined
  /** Where the main stream's steps are, or would be. */
  readonly stepsPath: Path
  /** The manifests that have parts which are not in the outline, for want of the right shape. */
  readonly misshapen: ReadonlySet<ManifestName>
}

/** How many streams an operation takes besides the one that it is in. */
export function rightInputs(operation: Operation | undefined): number {
  const right = operation?.settings instanceof z.ZodObject ? fieldsOf(operation.settings).get('right') : undefined
  if (!right) return 0
  return right.schema instanceof z.ZodArray ? Number.POSITIVE_INFINITY : 1
}

/** Of the entries of a step, the one that is its operation. */
export function operationEntry({ entries }: Mapping): Entry | undefined {
  const given = [...entries.values()].filter(({ key }) => key.text !== 'name')
  return given.find(({ key }) => OPERATIONS_BY_NAME.has(key.text)) ?? given[0]
}

export function outlineJob(roots: ParsedJob['roots']): Outline {
  const misshapen = new Set<ManifestName>()
  function expect<Kind extends Node['kind']>(
    kind: Kind,
    node: Node | undefined,
    manifest: ManifestName,
  ): Extract<Node, { kind: Kind }> | undefined {
    if (!node || isNull(node)) return undefined
    if (node.kind === kind) return node as Extract<Node, { kind: Kind }>
    misshapen.add(manifest)
    return undefined
  }
  const at = (manifest: ManifestName, ...keys: string[]): Node | undefined =>
    keys.reduce((node, key) => expect('map', node, manifest)?.entries.get(key)?.value, roots[manifest])
  function endpoints(manifest: ManifestName): Mapping['entries'] {
    const entries = expect('map', at(manifest, manifest), manifest)?.entries ?? new Map<string, Entry>()
    for (const { value } of entries.values()) expect('map', value, manifest)
    return entries
  }

  function steps(list: Node | undefined, listPath: Path, place: readonly number[]): StepOutline[] {
    return (expect('list', list, 'transformations')?.items ?? []).flatMap((node, index) => {
      const entry = node.kind === 'map' ? operationEntry(node) : undefined
      if (!entry || node.kind !== 'map') return misshapen.add('transformations') && []
      const operation = OPERATIONS_BY_NAME.get(entry.key.text)
      const [path, here] = [
        [...listPath, index],
        [...place, index],
      ]
      const count = rightInputs(operation)
      const right = count > 0 ? expect('map', entry.value, 'transformations')?.entries.get('right')?.value : undefined
      const rightPath = [...path, entry.key.text, 'right']
      const rights =
        right?.kind === 'list' && count > 1
          ? right.items.map((item, input) => stream(item, [...rightPath, input], [...here, input]))
          : right && !isNull(right)
            ? [stream(right, rightPath, [...here, 0])]
            : []
      return { address: stepAddress(here), path, node, entry, operation, rights }
    })
  }
  function stream(node: Node, path: Path, place: readonly number[]): StreamOutline {
    const part = (key: string): Node | undefined => (node.kind === 'map' ? node.entries.get(key)?.value : undefined)
    const from = expect('scalar', node.kind === 'map' ? part('from') : node, 'transformations')
    return { from, steps: steps(part('steps'), [...path, 'steps'], place) }
  }

  const stepsPath = at('transformations', 'steps') ? ['steps'] : ['transformations', 'steps']
  const end = (key: string): Scalar | undefined => expect('scalar', at('pipeline', 'pipeline', key), 'pipeline')
  return {
    sources: endpoints('sources'),
    destinations: endpoints('destinations'),
    main: { from: end('from'), steps: steps(at('transformations', ...stepsPath), stepsPath, []) },
    to: end('to'),
    stepsPath,
    misshapen,
  }
}

/** Every step of a stream, each after those on its right-hand inputs. */
export function allSteps({ steps }: StreamOutline): StepOutline[] {
  return steps.flatMap((step) => [...step.rights.flatMap(allSteps), step])
}
