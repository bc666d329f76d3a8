import { isCollection, isScalar, isSeq } from 'yaml'
import type { Range } from './comments.ts'
import { indented, type NewEntry, printBlock, printBlockEntry, printFlow, type Style } from './print.ts'
import type { Writable } from './values.ts'
import type { Change, Collection, YamlSlot, YamlText } from './yaml-text.ts'

export type Form = 'as-it-is' | 'lines' | 'flow'

const commentColumn = (line: string): number => /^\s*(?=#)/.exec(line)?.[0].length ?? -1

/**
 * The lines of an entry, with the comments that are indented below it. An item of a list, or a whole section, also
 * has those right above it. A comment above a single setting is as often another setting, switched off.
 */
export function linesOf(yaml: YamlText, slot: YamlSlot): Range {
  const column = yaml.column(slot.start)
  let [start, end] = [yaml.lineStart(slot.start), yaml.lineEnd(slot.end)]
  while (yaml.nextLine(end) < yaml.text.length && commentColumn(yaml.lineAt(yaml.nextLine(end))) > column)
    end = yaml.lineEnd(yaml.nextLine(end))
  if (isSeq(slot.parent) || (isCollection(slot.node) && column > 0))
    while (start > 0 && commentColumn(yaml.lineAt(start - 1)) === column) start = yaml.lineStart(start - 1)
  return { start, end }
}

export function insertInBlock(
  yaml: YamlText,
  parent: Collection,
  index: number,
  entries: readonly NewEntry[],
  style: Style,
): Change[] {
  const slots = yaml.slots(parent)
  const [first, second] = slots as [YamlSlot, ...YamlSlot[]]
  const indent = ' '.repeat(yaml.column(first.start))
  const isAiry = second && indent !== '' && yaml.lineAt(linesOf(yaml, second).start - 1).trim() === ''
  const gap = isAiry ? '\n\n' : '\n'
  const text = entries.map((entry) => indented(printBlockEntry(entry, style), indent).join('\n')).join(gap)
  const before = slots[index - 1]
  if (before) return [insertion(linesOf(yaml, before).end, gap + text)]
  if (yaml.startsLine(first.start)) return [insertion(linesOf(yaml, first).start, text + gap)]
  return [insertion(first.start, `${text.trimStart()}\n${indent}`)]
}

export function removeFromBlock(yaml: YamlText, owner: YamlSlot, index: number, count: number): Change[] {
  const parent = owner.node as Collection
  const slots = yaml.slots(parent)
  const isBlank = (offset: number): boolean => offset < yaml.text.length && yaml.lineAt(offset).trim() === ''
  const empty = count < slots.length ? '' : isSeq(parent) ? '[]' : '{}'
  const changes = slots.slice(index, index + count).map((slot, place): Change => {
    let { start, end } = linesOf(yaml, slot)
    if (!yaml.startsLine(slot.start) || (empty && !owner.parent && place === 0)) {
      const next = count === 1 ? slots[1]?.start : undefined
      const closesUp = next !== undefined && yaml.text.slice(end, next).trim() === ''
      return { start: slot.start, end: closesUp ? next : end, text: empty }
    }
    if (index > 0) while (isBlank(start - 1)) start = yaml.lineStart(start - 1)
    else if (index + place + 1 < slots.length)
      while (isBlank(yaml.nextLine(end))) end = yaml.lineEnd(yaml.nextLine(end))
    // Taking the break before the lines leaves the end of the file as it was, with or without one.
    return start > 0
      ? { start: yaml.lineEnd(yaml.lineStart(start - 1)), end, text: '' }
      : { start, end: yaml.nextLine(end), text: '' }
  })
  const isBelowOwner = owner.parent && yaml.startsLine((slots[0] as YamlSlot).start)
  return empty && isBelowOwner ? [insertion(owner.head, ` ${empty}`), ...changes] : changes
}

/** Replaces the value of a slot that is the root, or whose parent is in block style. */
export function replaceInBlock(yaml: YamlText, slot: YamlSlot, value: Writable, style: Style, form: Form): Change[] {
  const { node, parent } = slot
  const like = isScalar(node) ? node.type : undefined
  const staysFlow = form === 'flow' || (form === 'as-it-is' && isCollection(node) && node.flow && node.items.length > 0)
  const { head, body } = staysFlow ? { head: printFlow(value, style, like), body: [] } : printBlock(value, style, like)
  if (!parent) {
    const text = [head, ...body].filter((line, index) => line || index > 0).join('\n')
    const lead = yaml.column(slot.start) > 0 ? '\n' : ''
    return [{ start: slot.start, end: slot.end, text: lead + text + (node ? '' : '\n') }]
  }
  const start = node?.range?.[0] ?? slot.head
  const isLines = isCollection(node) ? !node.flow : like?.startsWith('BLOCK')
  if (node && !isLines && body.length === 0) return [{ start, end: slot.end, text: head }]
  const indent = ' '.repeat(yaml.column(slot.start)) + (isSeq(parent) ? '  ' : style.indent)
  const lines = indented(body, indent)
  const first = head || (isSeq(parent) && !lines[0]?.trim().startsWith('#') ? lines.shift()?.trimStart() : '')
  // The comment on the first line stays there.
  const rest = /^(?:\s+[|>][\d+-]*)?(\s+#.*)$/.exec(
    yaml.text.slice(isLines ? slot.head : slot.end, yaml.lineEnd(isLines ? slot.head : slot.end)),
  )
  const text = [(first ? ` ${first}` : '') + (rest?.[1] ?? ''), ...lines].join('\n')
  return [{ start: slot.head, end: yaml.lineEnd(slot.end), text }]
}

export function insertion(at: number, text: string): Change {
  return { start: at, end: at, text }
}
