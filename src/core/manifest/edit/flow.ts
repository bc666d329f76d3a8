import { isScalar } from 'yaml'
import { insertion } from './block.ts'
import type { Range } from './comments.ts'
import { type NewEntry, printFlow, printFlowEntry, type Style } from './print.ts'
import type { Writable } from './values.ts'
import type { Change, Collection, YamlSlot, YamlText } from './yaml-text.ts'

/** Where the comma after an entry is, if it has one. */
function commaAfter(yaml: YamlText, { end }: YamlSlot): number | undefined {
  const pattern = /(?:\s|#.*\r?\n)*,/y
  pattern.lastIndex = end
  return pattern.test(yaml.text) ? pattern.lastIndex - 1 : undefined
}

const endsLine = (yaml: YamlText, offset: number): boolean =>
  /^\s*,?\s*(?:#.*)?$/.test(yaml.text.slice(offset, yaml.lineEnd(offset)))

/** Lines after the first start no further left than the line that they continue. */
function continued(yaml: YamlText, offset: number, text: string): string {
  return text.replaceAll('\n', `\n${/^ */.exec(yaml.lineAt(offset))?.[0]}`)
}

export function insertInFlow(
  yaml: YamlText,
  parent: Collection,
  index: number,
  entries: readonly NewEntry[],
  style: Style,
): Change[] {
  const slots = yaml.slots(parent)
  const neighbour = slots[index] ?? slots.at(-1)
  const printed = entries.map((entry) => printFlowEntry(entry, style))
  if (!neighbour) {
    const inside = (parent.range?.[0] ?? 0) + 1
    return [insertion(inside, continued(yaml, inside, printed.join(', ')))]
  }
  const hasOwnLine = yaml.startsLine(neighbour.start)
  const gap = hasOwnLine ? '\n' : ' '
  const place = (text: string): string => continued(yaml, neighbour.start, text)
  const text = printed.join(`,${gap}`)
  if (index < slots.length) return [insertion(neighbour.start, place(`${text},${gap}`))]
  if (!hasOwnLine || !endsLine(yaml, neighbour.end)) return [insertion(neighbour.end, place(`,${gap}${text}`))]
  const comma = commaAfter(yaml, neighbour)
  return comma === undefined
    ? [insertion(neighbour.end, ','), insertion(yaml.lineEnd(neighbour.end), place(gap + text))]
    : [insertion(yaml.lineEnd(comma), place(`${gap}${text},`))]
}

/** An entry with its comma and, if it has its lines to itself, the comment that ends them. */
export function rangeInFlow(yaml: YamlText, slot: YamlSlot): Range & { hasOwnLines: boolean } {
  const end = (commaAfter(yaml, slot) ?? slot.end - 1) + 1
  const hasOwnLines = yaml.startsLine(slot.start) && endsLine(yaml, end)
  return { start: slot.start, end: hasOwnLines ? yaml.lineEnd(end) : end, hasOwnLines }
}

export function removeFromFlow(yaml: YamlText, parent: Collection, index: number, count: number): Change[] {
  const slots = yaml.slots(parent)
  const deletion = (start: number, end: number): Change => ({ start, end, text: '' })
  const changes = slots.slice(index, index + count).map((slot) => {
    const { end, hasOwnLines } = rangeInFlow(yaml, slot)
    if (hasOwnLines) return deletion(yaml.lineEnd(yaml.lineStart(yaml.lineStart(slot.start) - 1)), end)
    const spaces = (text: string, pattern: RegExp): number => pattern.exec(text)?.[0].length ?? 0
    const isTail = index + count === slots.length || endsLine(yaml, end)
    return isTail && !yaml.startsLine(slot.start)
      ? deletion(slot.start - spaces(yaml.text.slice(yaml.lineStart(slot.start), slot.start), / *$/), end)
      : deletion(slot.start, end + spaces(yaml.text.slice(end, yaml.lineEnd(end)), /^ */))
  })
  const [before, last] = [slots[index - 1], slots.at(-1) as YamlSlot]
  const comma = before && index + count === slots.length && !commaAfter(yaml, last) && commaAfter(yaml, before)
  return comma ? [deletion(comma, comma + 1), ...changes] : changes
}

export function replaceInFlow(yaml: YamlText, { node, head, end }: YamlSlot, value: Writable, style: Style): Change[] {
  const text = continued(yaml, head, printFlow(value, style, isScalar(node) ? node.type : undefined))
  if (node) return [{ start: node.range?.[0] ?? head, end, text }]
  return [insertion(head, `${yaml.text[head - 1] === ':' ? '' : ':'} ${text}`)]
}
