import { type Path, removeValue, setValue } from '../../../../src/core/manifest/edit/index.ts'
import { spanOf } from '../../../../src/core/manifest/tree.ts'
import type { Document } from '../../../../src/core/settings/fields.ts'
import { stepNodes } from './graph.ts'
import { STEPS } from './types.ts'

/** Keys of one step. Undefined removes one. */
export type StepEdit = readonly (readonly [string, Document | undefined])[]

function applied(text: string, path: Path, edit: StepEdit): string {
  return edit.reduce(
    (now, [key, value]) =>
      value === undefined ? removeValue(now, [...path, key]) : setValue(now, [...path, key], value),
    text,
  )
}

const FEW = 8

/**
 * Gives each step its edit. An edit reads all the text that it is given, so when there are many, each is made on its
 * step's own lines. That needs every step to begin a line, and no anchor to tie one to another.
 */
export function editSteps(text: string, edits: readonly StepEdit[]): string {
  const whole = (): string => edits.reduce((now, edit, index) => applied(now, [...STEPS, index], edit), text)
  if (edits.flat().length <= FEW || /(?:^|[\s[{,])&[^\s&]/.test(text)) return whole()
  const lines = text.split(/(?<=\n)/)
  const starts = Array.from(stepNodes(text).values(), (node) => spanOf(node).line - 1)
  if (!starts.every((line) => /^ *- /.test(lines[line] ?? ''))) return whole()
  const own = starts
    .slice(1)
    .map((end, index) => applied(lines.slice(starts[index], end).join(''), [0], edits[index] ?? []))
  // The last step's lines run on into whatever follows the list.
  const joined = [...lines.slice(0, starts[0]), ...own, ...lines.slice(starts.at(-1))].join('')
  return applied(joined, [...STEPS, own.length], edits.at(-1) ?? [])
}
