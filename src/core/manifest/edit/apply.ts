import { visit } from 'yaml'
import { HydraError, problem } from '../../diagnostics/diagnostic.ts'
import type { Document } from '../../settings/fields.ts'
import { treeOf } from '../tree.ts'
import { type Form, insertion, replaceInBlock } from './block.ts'
import { type CommentChanges, isIn, lostComments } from './comments.ts'
import { replaceInFlow } from './flow.ts'
import { printFlow } from './print.ts'
import { isSame, type Path, spelledValue, valueIn, type Writable, withValue } from './values.ts'
import { type Change, type YamlSlot, YamlText } from './yaml-text.ts'

export function replacement(yaml: YamlText, slot: YamlSlot, value: Writable, form: Form = 'as-it-is'): Change[] {
  return slot.parent?.flow
    ? replaceInFlow(yaml, slot, value, yaml.style)
    : replaceInBlock(yaml, slot, value, yaml.style, form)
}

/** Writes out the aliases for which `matches` holds, given where they stand and what they stand for. */
export function spellOutAliases(
  yaml: YamlText,
  matches: (offset: number, target: unknown, targetOffset: number) => boolean,
): Change[] {
  const changes: Change[] = []
  const { document } = yaml.parsed
  visit(document, {
    Alias(_, alias) {
      const [start = 0, end = 0] = alias.range ?? []
      const target = alias.resolve(document)
      if (matches(start, target, target?.range?.[0] ?? 0))
        changes.push({ start, end, text: printFlow(spelledValue(treeOf(yaml.parsed, alias)), yaml.style) })
    },
  })
  return changes
}

function commentsAbove(yaml: YamlText, offset: number, comments: readonly string[]): Change {
  const indent = /^ */.exec(yaml.lineAt(offset))?.[0]
  return insertion(yaml.lineStart(offset), comments.map((comment) => `${indent}${comment}\n`).join(''))
}

/**
 * Gives the value at `path` a new meaning, and nothing else: an alias of what changes keeps its old value.
 *
 * Each proposal is read back, and the first that means just that is taken. Where the value is not written out (it is
 * an alias, or comes from a merge), or the syntax is too rare for a smaller change, the value around it is rewritten.
 * A comment that then has no place left goes on a line above.
 */
export function applyEdit(
  yaml: YamlText,
  path: Path,
  meaning: Document,
  proposals: (slot: YamlSlot) => Change[][],
  comments: CommentChanges = {},
): string {
  const expected = withValue(yaml.value, path, meaning)
  const trail = yaml.trail(path)
  const readBack = (text: string): YamlText | undefined => {
    try {
      const edited = YamlText.of(text)
      return isSame(edited.value, expected) ? edited : undefined
    } catch (error) {
      if (error instanceof HydraError) return undefined
      throw error
    }
  }
  const attempt = (changes: readonly Change[]): string | undefined => {
    const isChanged = (offset: number): boolean => isIn(changes, offset)
    const aliases = spellOutAliases(
      yaml,
      (offset, target, targetOffset) =>
        !isChanged(offset) && (isChanged(targetOffset) || trail.some(({ node }) => node === target)),
    )
    const edited = readBack(yaml.apply([...changes, ...aliases]))
    const lost = edited ? lostComments(yaml.text, edited.text, comments) : []
    if (!edited || lost.length === 0) return edited?.original
    const changed = Math.min(...changes.map(({ start, text }) => start + text.length - text.trimStart().length))
    // Within a text of several lines, a comment would become part of it. At the top of the file it cannot.
    return [changed, ...trail.map(({ start }) => start).reverse(), 0]
      .map((offset) => edited.apply([commentsAbove(edited, offset, lost)]))
      .find(readBack)
  }
  function* candidates(): Generator<Change[]> {
    if (trail.length > path.length) yield* proposals(trail.at(-1) as YamlSlot)
    for (const [depth, slot] of [...trail.entries()].reverse()) {
      const value = valueIn(expected, path.slice(0, depth)) ?? null
      yield replacement(yaml, slot, value)
      yield replacement(yaml, slot, value, 'flow')
    }
  }
  for (const changes of candidates()) {
    const text = attempt(changes)
    if (text !== undefined) return text
  }
  throw problem('this value cannot be written in a manifest', { hint: 'It is too large, or nests too deeply.' })
}
