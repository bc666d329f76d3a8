import fc from 'fast-check'
import { isCollection, isScalar, visit, Document as YamlDocument } from 'yaml'
import { DocumentNumber } from '../../src/core/settings/fields.ts'

/** A value as plain data that `toEqual` can compare, order of keys included. */
export function plain(value) {
  if (value instanceof DocumentNumber) return { number: value.text }
  if (value instanceof Map) return { entries: Array.from(value, ([key, item]) => [key, plain(item)]) }
  return Array.isArray(value) ? value.map(plain) : value
}

/** Writes plain data in one of the many ways that people do. Comments are numbered, so that each can be looked for. */
export function written(data, { indent, indentSeq, flowFrom, isJson, quotes, comments, lineWidth, eol, bom, last }) {
  const document = new YamlDocument(data, { aliasDuplicateObjects: true })
  let count = 0
  const pick = (choices) => choices[count++ % choices.length]
  visit(document, {
    Node(key, node, path) {
      const depth = path.filter(isCollection).length
      if (isCollection(node) && depth >= flowFrom) node.flow = true
      if (isScalar(node) && typeof node.value === 'string' && key !== 'key') node.type = pick(quotes)
      const kind = depth <= flowFrom && depth > 0 ? pick(comments) : undefined
      if (kind === 'above' && key !== 'value') node.commentBefore = ` note ${count}.`
      if (kind === 'blank' && key !== 'value') node.spaceBefore = true
      if (kind === 'beside' && key !== 'key' && isScalar(node)) node.comment = ` note ${count}.`
    },
  })
  const text = isJson
    ? `${JSON.stringify(data, null, flowFrom < 2 ? 0 : indent)}\n`
    : document.toString({ indent, indentSeq, lineWidth })
  const ended = last || /[|>]/.test(text) ? text : text.trimEnd()
  return bom + ended.replaceAll('\n', eol)
}

export const styles = fc.record({
  indent: fc.constantFrom(2, 4),
  indentSeq: fc.boolean(),
  flowFrom: fc.constantFrom(99, 99, 5, 4, 3, 2, 1, 0),
  isJson: fc.constantFrom(false, false, false, false, false, true),
  quotes: fc.array(fc.constantFrom(undefined, 'QUOTE_SINGLE', 'QUOTE_DOUBLE'), { minLength: 1, maxLength: 3 }),
  comments: fc.array(fc.constantFrom(undefined, 'above', 'beside', 'blank'), { minLength: 1, maxLength: 5 }),
  lineWidth: fc.constantFrom(0, 80, 30),
  eol: fc.constantFrom('\n', '\r\n'),
  bom: fc.constantFrom('', '\uFEFF'),
  last: fc.boolean(),
})

export const commentsIn = (text) => text.match(/# note \d+\./g) ?? []

/** The lines of `before` that are gone, and those of `after` that are new, between what they share at both ends. */
export function changedLines(before, after) {
  const [old, fresh] = [before, after].map((text) => text.split(/\r?\n/))
  while (old.length > 0 && old[0] === fresh[0]) for (const lines of [old, fresh]) lines.shift()
  while (old.length > 0 && old.at(-1) === fresh.at(-1)) for (const lines of [old, fresh]) lines.pop()
  return { old, fresh }
}
