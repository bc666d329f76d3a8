import { CST, Lexer } from 'yaml'
import { Fragment, type Writable } from './values.ts'

export interface Range {
  readonly start: number
  readonly end: number
}

/** What an edit means to do with comments. All others must stay. */
export interface CommentChanges {
  /** Those in these ranges belong to what is removed. */
  readonly going?: readonly Range[]
  /** Those of the fragments in this value must arrive. */
  readonly coming?: Writable
}

/** The comments that start where `counts` holds. */
export function commentsIn(text: string, counts: (offset: number) => boolean = () => true): string[] {
  if (!text.includes('#')) return []
  const comments: string[] = []
  let [offset, isScalar] = [0, false]
  for (const token of new Lexer().lex(text)) {
    if (!isScalar && token.startsWith('#') && counts(offset)) comments.push(token.trimEnd())
    isScalar = token === CST.SCALAR
    if (!isScalar && token !== CST.DOCUMENT && token !== CST.FLOW_END) offset += token.length
  }
  return comments
}

export const isIn = (ranges: readonly Range[], offset: number): boolean =>
  ranges.some(({ start, end }) => start <= offset && offset < end)

/** Those of `wanted` that `present` lacks, or has fewer times. */
export function lacking(wanted: readonly string[], present: readonly string[]): string[] {
  const counts = new Map<string, number>()
  for (const comment of present) counts.set(comment, (counts.get(comment) ?? 0) + 1)
  return wanted.filter((comment) => {
    const count = counts.get(comment) ?? 0
    counts.set(comment, count - 1)
    return count <= 0
  })
}

function carriedBy(value: Writable | undefined): string[] {
  if (value instanceof Fragment) return commentsIn(value.text)
  return value instanceof Map || Array.isArray(value) ? [...value.values()].flatMap(carriedBy) : []
}

/** The comments that `after` should have, and has not. */
export function lostComments(before: string, after: string, { going = [], coming }: CommentChanges): string[] {
  const staying = commentsIn(before, (offset) => !isIn(going, offset))
  return lacking([...staying, ...lacking(carriedBy(coming), staying)], commentsIn(after))
}
