/**
 * Finds elements by their place in the text, so that a sheet can be changed in some cells and left alone in all the
 * others. It serves only for elements that never hold another of their own name, as is so throughout a workbook.
 */

export interface Element {
  /** With its prefix, if it has one. */
  readonly name: string
  readonly attributes: string
  readonly inner: string
  readonly start: number
  readonly end: number
}

const OPENINGS = new Map<string, RegExp>()

/** The first element of this name, whatever its prefix, that starts at or after `from`. */
export function element(xml: string, localName: string, from = 0): Element | undefined {
  let opening = OPENINGS.get(localName)
  if (!opening) {
    opening = new RegExp(
      String.raw`<((?:\w+:)?${localName})((?:\s+[^\s=<>]+\s*=\s*(?:"[^"<]*"|'[^'<]*'))*)(?:\s*(/?)>|(?=\s))`,
      'g',
    )
    OPENINGS.set(localName, opening)
  }
  opening.lastIndex = from
  const match = opening.exec(xml)
  if (!match) return undefined
  const [name, attributes, start, after] = [match[1] as string, match[2] as string, match.index, opening.lastIndex]
  if (match[3] === undefined) throw new SyntaxError(`a <${name}> is not well formed`)
  if (match[3]) return { name, attributes, inner: '', start, end: after }
  const closing = xml.indexOf(`</${name}>`, after)
  if (closing < 0) throw new SyntaxError(`<${name}> never closes`)
  return { name, attributes, inner: xml.slice(after, closing), start, end: closing + name.length + 3 }
}

export function* elements(xml: string, localName: string): Generator<Element> {
  for (let found = element(xml, localName); found; found = element(xml, localName, found.end)) yield found
}

const ATTRIBUTES = new Map<string, RegExp>()

export function attribute(of: Pick<Element, 'attributes'> | undefined, localName: string): string | undefined {
  let pattern = ATTRIBUTES.get(localName)
  if (!pattern) {
    pattern = new RegExp(String.raw`[\s:]${localName}\s*=\s*(?:"([^"]*)"|'([^']*)')`)
    ATTRIBUTES.set(localName, pattern)
  }
  const match = of && pattern.exec(of.attributes)
  return match ? decoded(match[1] ?? match[2] ?? '') : undefined
}

/** `xml` with other content in one of its elements. */
export function withInner(xml: string, old: Element, inner: string, attributes = old.attributes): string {
  return `${xml.slice(0, old.start)}<${old.name}${attributes}>${inner}</${old.name}>${xml.slice(old.end)}`
}

/**
 * `xml` with each element of this name as `change` says: with other attributes or content, removed for null, or left
 * as it is for undefined.
 */
export function withEach(
  xml: string,
  localName: string,
  change: (old: Element) => Partial<Pick<Element, 'attributes' | 'inner'>> | null | undefined,
): string {
  let [result, copied] = ['', 0]
  for (const old of elements(xml, localName)) {
    const changed = change(old)
    if (changed === undefined) continue
    const { name, attributes, inner } = { ...old, ...changed }
    result += xml.slice(copied, old.start)
    if (changed) result += inner ? `<${name}${attributes}>${inner}</${name}>` : `<${name}${attributes}/>`
    copied = old.end
  }
  return result + xml.slice(copied)
}

/** Sets attributes, whatever their prefix. Undefined removes one. */
export function withAttributes(attributes: string, values: Readonly<Record<string, string | undefined>>): string {
  const left = new Map(Object.entries(values))
  const spelled = (name: string, value: string | undefined): string =>
    value === undefined ? '' : ` ${name}="${escaped(value)}"`
  const changed = attributes.replace(/\s+((?:\w+:)?([^\s=]+))\s*=\s*(?:"[^"]*"|'[^']*')/g, (old, name, localName) =>
    !name.startsWith('xmlns:') && left.delete(localName) ? spelled(name, values[localName]) : old,
  )
  return changed + Array.from(left, ([name, value]) => spelled(name, value)).join('')
}

/** Puts new elements after the last one that has any of these names, since the order of children is fixed. */
export function withChild(xml: string, after: readonly string[], added: string): string {
  const [last] = after.flatMap((name) => [...elements(xml, name)]).sort((a, b) => b.end - a.end)
  return last ? xml.slice(0, last.end) + prefixedLike(last, added) + xml.slice(last.end) : xml
}

/** New elements, given the prefix of the one that they are to go in. */
export function prefixedLike({ name }: Element, xml: string): string {
  const prefix = name.slice(0, name.indexOf(':') + 1)
  return prefix ? xml.replace(/<\/?/g, `$&${prefix}`) : xml
}

/** Expanded, its entities could grow without bound. Left as they are, they would be read as text. */
export class DoctypeFound extends SyntaxError {}

/** With no comments or CDATA sections, in which a tag is not one, and no space at the end of a closing tag. */
export function plainXml(xml: string): string {
  const plain = xml.replace(/<!--.*?(?:-->|$)|<!\[CDATA\[(.*?)(?:\]\]>|$)/gs, (_, text = '') =>
    text.replaceAll('&', '&amp;').replaceAll('<', '&lt;'),
  )
  if (plain.includes('<!DOCTYPE')) throw new DoctypeFound('it has a DOCTYPE, which a workbook may not have')
  return /\s>/.test(plain) ? plain.replace(/(<\/[\w:]+)\s+>/g, '$1>') : plain
}

const ENTITIES: Readonly<Record<string, string>> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" }

function decoded(text: string): string {
  if (!text.includes('&')) return text
  return text.replace(/&(?:(amp|lt|gt|quot|apos)|#(\d{1,7}|x[\da-fA-F]{1,6}));/g, (_, name, code) =>
    name ? (ENTITIES[name] as string) : String.fromCodePoint(Number(`0${code}`)),
  )
}

/** An element's content as text. A workbook spells a character that XML forbids as `_x0001_`. */
export function textOf(inner: string): string {
  if (!/[&\r_]/.test(inner)) return inner
  return decoded(inner.replace(/\r\n?/g, '\n')).replace(/_x([\da-fA-F]{4})_/g, (_, code) =>
    String.fromCharCode(Number.parseInt(code, 16)),
  )
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the ones that XML forbids
const SPECIAL = /[&<>"\r]|([\0-\x08\v\f\x0e-\x1f\ufffe\uffff]|_(?=x[\da-fA-F]{4}))/g

export function escaped(text: string): string {
  return text.replace(SPECIAL, (character, isForbidden) => {
    const code = character.charCodeAt(0)
    return isForbidden ? `_x${code.toString(16).toUpperCase().padStart(4, '0')}_` : `&#${code};`
  })
}
