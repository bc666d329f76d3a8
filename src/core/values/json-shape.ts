import { problem } from '../diagnostics/diagnostic.ts'
import { grouped } from '../diagnostics/wording.ts'
import { distinctNames, MAX_COLUMNS } from './field.ts'
import { BOOL, FLOAT, INT, JSON_VALUE, STR, type ValueType } from './types.ts'

/** `long` is a whole number that fits an int and no float. `digits` is a number that fits neither. */
export type JsonKind = 'string' | 'int' | 'long' | 'float' | 'digits' | 'bool' | 'array' | 'object'

/** What the rows hold at one place, taken together. */
export interface JsonShape {
  /** The way from the row to this place. */
  readonly keys: readonly string[]
  readonly kinds: Set<JsonKind>
  readonly children: Map<string, this>
  /** When its key was first seen. */
  readonly rank: number
}

/** Which objects become columns. Both are asked with a dotted name. */
export interface Flattening {
  /** Whether the value there is one column, even if it is always an object. */
  staysWhole(name: string): boolean
  /** Whether something inside it is wanted as a column, whatever else is there. */
  isEntered(name: string): boolean
}

const FLATTEN_ALL: Flattening = { staysWhole: () => false, isEntered: () => false }

/** The places that are columns, in order of first appearance. A row that is no object is one, with an empty name. */
export function columnsOf<Shape extends JsonShape>(
  root: Shape,
  { staysWhole, isEntered }: Flattening = FLATTEN_ALL,
): { name: string; shape: Shape }[] {
  const leavesOf = (shape: Shape): Shape[] => {
    const name = shape.keys.join('.')
    const isObject = shape.kinds.size === 1 && shape.kinds.has('object')
    const inner = (): Shape[] => [...shape.children.values()].flatMap(leavesOf)
    if (isObject && (shape === root || (shape.children.size > 0 && !staysWhole(name)))) return inner()
    return isEntered(name) ? [shape, ...inner()] : [shape]
  }
  const leaves = leavesOf(root).sort((a, b) => a.rank - b.rank)
  const names = distinctNames(leaves.map(({ keys }) => keys.join('.')))
  return leaves.map((shape, index) => ({ name: names[index] as string, shape }))
}

/** Undefined for a column that mixes kinds. */
export function typeOfKinds(kinds: ReadonlySet<JsonKind>): ValueType | undefined {
  const isOnly = (...allowed: JsonKind[]): boolean => [...kinds].every((kind) => allowed.includes(kind))
  if (isOnly('string')) return STR
  if (isOnly('int', 'long')) return INT
  if (isOnly('int', 'float')) return FLOAT
  if (isOnly('bool')) return BOOL
  return isOnly('array', 'object') ? JSON_VALUE : undefined
}

export function tooManyKeys(hint?: string): Error {
  return problem(`these rows have more than ${grouped(MAX_COLUMNS)} different keys, which is the limit for columns`, {
    hint,
  })
}
