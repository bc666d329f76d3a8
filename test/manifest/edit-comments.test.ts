import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import {
  fragmentAt,
  inBlockStyle,
  insertItems,
  isSame,
  readValue,
  removeItems,
  removeValue,
  renameKey,
  setValue,
  valueIn,
} from '../../src/core/manifest/edit/index.ts'
import { withValue } from '../../src/core/manifest/edit/values.ts'
import { holds } from '../support/property.ts'

/** YAML as no printer writes it. Each comment is numbered, and `owners` has the path of the entry that it stands in. */
function unusual(choices) {
  const owners = new Map()
  const anchors = []
  let turn = 0
  const pick = (...options) => options[(choices[turn++] ?? 0) % options.length]
  const note = (path) => {
    const comment = `# note ${owners.size}.`
    owners.set(comment, path)
    return comment
  }
  const beside = (path) => (pick(false, true) ? ` ${note(path)}` : '')
  const gap = (path, pad) => (pick(false, false, true) ? ` ${note(path)}\n${pad}` : ' ')
  const keysOf = () => ['a', 'b', 'c'].slice(0, pick(2, 1, 3))
  const word = (pad) => pick('x', '1', "'it # is'", '"q"', '!!str 5', `two\n${pad}lines`, '[]', '{}')
  const alias = () => (anchors.length > 0 ? `*${pick(...anchors)}` : 'y')

  function flow(path, pad) {
    const kind = path.length > 3 ? 'word' : pick('word', 'list', 'map', 'alias')
    if (kind === 'word' || kind === 'alias') return kind === 'word' ? word(pad) : alias()
    const entries = keysOf().map((name, index) => {
      const own = [...path, kind === 'map' ? name : index]
      const form = kind === 'map' ? pick('pair', 'pair', 'bare') : pick('item', 'item', 'item', 'single')
      if (form === 'bare') return gap(path, pad) + name
      const key = form === 'item' ? '' : `${name}:${gap(own, pad)}`
      return gap(path, pad) + key + flow(form === 'single' ? [...own, name] : own, pad) + gap(own, pad)
    })
    const inside = entries.join(',') + pick('', ',') + gap(path, pad)
    return kind === 'map' ? `{${inside}}` : `[${inside}]`
  }

  /** What follows a colon or a dash. */
  function value(path, pad) {
    const kind = pick('flow', 'map', 'list', 'below', 'lines', 'nothing', 'anchored')
    if (kind === 'flow' || path.length > 3) return ` ${flow(path, pad)}${beside(path)}\n`
    if (kind === 'below') return `${beside(path)}\n${pad}${note(path)}\n${pad}${flow(path, pad)}${beside(path)}\n`
    if (kind === 'lines') return ` ${pick('|', '>-', '|+')}${beside(path)}\n${pad}text\n${pad}# text too\n`
    if (kind === 'nothing') return `${beside(path)}\n`
    if (kind !== 'anchored') return `${beside(path)}\n${block(kind, path, pad)}`
    const name = `n${turn}`
    const text = ` &${name}${beside(path)}\n${block('map', path, pad)}`
    anchors.push(name)
    return text
  }

  function block(kind, path, pad) {
    const merge =
      kind === 'map' && anchors.length > 0 && pick(false, true) ? `${pad}<<: ${alias()}${beside(path)}\n` : ''
    const entries = keysOf().map((name, index) => {
      const own = [...path, kind === 'map' ? name : index]
      const above = pick(false, true) ? `${pad}${note(own)}\n` : ''
      const isExplicit = kind === 'map' && pick(false, false, false, true)
      const head = kind === 'list' ? '-' : isExplicit ? `? ${name}${beside(own)}\n${pad}:` : `${name}:`
      return above + pad + head + value(own, pad + pick('  ', '    '))
    })
    return merge + entries.join('')
  }
  const text = pick('', '---\n', '%YAML 1.2\n--- # top\n') + block('map', [], '') + pick('', '...\n')
  return { text: text.replaceAll('\n', pick('\n', '\r\n')), owners }
}

function pathsIn(item, path = []) {
  const children = item instanceof Map ? [...item] : Array.isArray(item) ? [...item.entries()] : []
  return children.flatMap(([key, child]) => [[...path, key], ...pathsIn(child, [...path, key])])
}

const cases = fc.tuple(fc.array(fc.nat(419), { minLength: 60, maxLength: 60 }), fc.nat()).map(([choices, place]) => {
  const given = unusual(choices)
  try {
    const root = readValue(given.text)
    const paths = pathsIn(root)
    const path = paths[place % paths.length]
    return { ...given, root, path, parent: path.slice(0, -1), key: path.at(-1) }
  } catch {
    return undefined
  }
})

const isWithin = (path, outer) => outer.every((key, index) => path[index] === key)

/** `edit` gives the new text, what it should mean, and which comments may go. */
const keeps = (edit) => () =>
  holds(
    fc.property(cases, (given) => {
      fc.pre(given !== undefined)
      const [edited, meant, mayGo = () => false] = edit(given, valueIn(given.root, given.parent))
      const lost = [...given.owners].filter(([comment, owner]) => !edited.includes(comment) && !mayGo(owner, comment))
      expect(lost, `${given.text}\nat ${given.path} became\n${edited}`).toEqual([])
      expect(isSame(readValue(edited), meant)).toBe(true)
    }),
    80,
  )

const without = (holder, key) =>
  Array.isArray(holder) ? holder.toSpliced(key, 1) : new Map([...holder].filter(([name]) => name !== key))

test('in unusual YAML, a fragment stands by itself', () =>
  holds(
    fc.property(cases, (given) => {
      fc.pre(given !== undefined)
      const { text } = fragmentAt(given.text, given.path)
      expect(isSame(readValue(text), valueIn(given.root, given.path)), `${given.text}\ngave\n${text}`).toBe(true)
    }),
    150,
  ))

describe('in unusual YAML, no comment is lost', () => {
  test(
    'by setting a value, except from inside a list or a map that goes',
    keeps(({ text, root, path }) => {
      const item = [`new`, 'two\nlines\n', ['p'], new Map([['k', 'v']])][text.length % 4]
      const old = valueIn(root, path)
      const hadParts = old instanceof Map || Array.isArray(old)
      return [setValue(text, path, item), withValue(root, path, item), (owner) => hadParts && isWithin(owner, path)]
    }),
  )

  test(
    'by adding an entry',
    keeps(({ text, root, parent, key }, holder) =>
      Array.isArray(holder)
        ? [insertItems(text, parent, key, ['new']), withValue(root, parent, holder.toSpliced(key, 0, 'new'))]
        : [setValue(text, [...parent, 'z'], 'new'), withValue(root, [...parent, 'z'], 'new')],
    ),
  )

  test(
    'by renaming a key',
    keeps(({ text, root, path, parent, key }, holder) => {
      fc.pre(holder instanceof Map)
      const renamed = new Map([...holder].map(([name, item]) => [name === key ? 'z' : name, item]))
      return [renameKey(text, path, 'z'), withValue(root, parent, renamed)]
    }),
  )

  test(
    'by removing an entry, except those that its fragment carries away',
    keeps(({ text, root, path, parent, key }, holder) => [
      removeValue(text, path),
      withValue(root, parent, without(holder, key)),
      (owner, comment) => isWithin(owner, parent) && fragmentAt(text, path).text.includes(comment),
    ]),
  )

  test(
    'by changing the order',
    keeps(({ text, root, path, parent, key }, holder) => {
      if (holder instanceof Map) return [setValue(text, parent, new Map([...holder].reverse())), root]
      const moved = insertItems(removeItems(text, parent, key, 1), parent, 0, [fragmentAt(text, path)])
      return [moved, withValue(root, parent, [holder[key], ...without(holder, key)])]
    }),
  )

  test(
    'by opening flow style into lines',
    keeps(({ text, root, path }) => [inBlockStyle(text, path), root]),
  )
})
