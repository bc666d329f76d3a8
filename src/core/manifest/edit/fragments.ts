import { isCollection } from 'yaml'
import { HydraError } from '../../diagnostics/diagnostic.ts'
import type { Document } from '../../settings/fields.ts'
import { parseManifest } from '../tree.ts'
import { spellOutAliases } from './apply.ts'
import { linesOf } from './block.ts'
import { commentsIn, isIn, lacking, type Range } from './comments.ts'
import { rangeInFlow } from './flow.ts'
import { printBlock } from './print.ts'
import { Fragment, isSame, type Path, spelledValue, valueIn } from './values.ts'
import { type Collection, type YamlSlot, YamlText } from './yaml-text.ts'

/** The text of an entry, with the comments that belong to it. */
export function rangeOf(yaml: YamlText, slot: YamlSlot): Range {
  if (!slot.parent) return slot
  if (slot.parent.flow) return rangeInFlow(yaml, slot)
  const lines = linesOf(yaml, slot)
  return yaml.startsLine(slot.start) ? lines : { ...lines, start: slot.start }
}

/** Throws a `HydraError` if the text does not parse. */
export function parseFragment(text: string): Fragment {
  return new Fragment(text, YamlText.of(text).value)
}

/** The value at a path as YAML that stands by itself, with the comments that belong to it. */
export function fragmentAt(text: string, path: Path): Fragment {
  const yaml = YamlText.of(text)
  const value = valueIn(yaml.value, path) ?? null
  const slot = yaml.trail(path)[path.length]
  if (!slot) return fragmentOf(value)
  const aliases = spellOutAliases(yaml, (offset) => isCollection(slot.node) && isIn([slot], offset))
  if (aliases.length > 0) return fragmentAt(yaml.apply(aliases), path)
  const range = rangeOf(yaml, slot)
  const written = isCollection(slot.node) && textOf(yaml, slot.node, slot.parent?.flow ? slot.end : range.end)
  const own = written && means(written, value) ? written : fragmentOf(value).text
  const others = lacking(
    commentsIn(yaml.text, (offset) => isIn([range], offset)),
    commentsIn(own),
  )
  return new Fragment([...others, own].join('\n'), value)
}

function means(text: string, value: Document): boolean {
  try {
    return isSame(spelledValue(parseManifest('a fragment', text)), value)
  } catch (error) {
    if (error instanceof HydraError) return false
    throw error
  }
}

/** A list or a map up to `end`, moved to the margin. */
function textOf(yaml: YamlText, node: Collection, end: number): string {
  const start = node.range?.[0] ?? 0
  const depth = node.flow ? yaml.lineAt(start).search(/[^ -]/) : yaml.column(start)
  return yaml.text.slice(start, end).replace(new RegExp(`\\r?\\n {0,${depth}}`, 'g'), '\n')
}

export function fragmentOf(value: Document): Fragment {
  const { head, body } = printBlock(value, { indent: '  ', isJson: false, padding: '' })
  return new Fragment((head ? [head, ...body] : body).join('\n'), value)
}
