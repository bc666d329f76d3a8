import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { fragmentAt } from '../../src/core/manifest/edit/index.ts'
import { outlineJob } from '../../src/core/manifest/outline.ts'
import { MANIFEST_NAMES, parseJob } from '../../src/core/manifest/read-job.ts'
import * as model from '../../studio/src/job/model/index.ts'
import { changedLines, commentsIn, styles, written } from '../manifest/edit-texts.ts'
import { holds } from '../support/property.ts'
import { asRun, reloaded, settings } from './support.ts'

const SOURCES = ['orders', '2025', 'Year end']
const sourceName = fc.constantFrom(...SOURCES)
const column = fc.constantFrom('id', 'no', '007', 'Order Date')
const { steps } = fc.letrec((tie) => ({
  stream: fc.oneof(sourceName, fc.record({ from: sourceName, steps: tie('steps') }, { requiredKeys: ['from'] })),
  operation: fc.oneof(
    { maxDepth: 2 },
    fc.nat(99).map((number) => ({ filter: { expr: `amount > ${number}` } })),
    column.map((name) => ({ cast: { mapping: { [name]: 'decimal(10,2)' } } })),
    fc.oneof(column, fc.uniqueArray(column, { minLength: 1 })).map((by) => ({ sort: { by } })),
    fc.constantFrom(null, {}).map((nothing) => ({ deduplicate: nothing })),
    fc.record({ join: fc.record({ right: tie('stream'), key: column }) }),
    fc.record({
      union: fc.record({ right: fc.oneof(tie('stream'), fc.array(tie('stream'), { minLength: 1, maxLength: 2 })) }),
    }),
  ),
  steps: fc.array(
    fc
      .tuple(tie('operation'), fc.option(fc.stringMatching(/^[a-z]{4}$/), { freq: 2 }))
      .map(([step, name]) => (name ? { ...step, name } : step)),
    { maxLength: 3 },
  ),
}))

const jobs = fc
  .tuple(steps, sourceName, fc.boolean(), fc.boolean(), styles)
  .map(([list, from, isWrapped, hasAlias, style]) => {
    const shared = { base_path: 'data' }
    const source = (name) => ({
      type: 'csv',
      connection: hasAlias ? shared : { ...shared },
      extract: { table: `${name}.csv`, batch_size: 10 },
    })
    const own = JSON.parse(JSON.stringify(list))
    const data = {
      sources: { version: '1.0', sources: Object.fromEntries(SOURCES.map((name) => [name, source(name)])) },
      transformations: isWrapped ? { transformations: { steps: own } } : { steps: own },
      destinations: { destinations: { report: { type: 'json', load: { table: 'out.json' } } } },
      pipeline: { pipeline: { from, to: 'report' } },
    }
    return Object.fromEntries(MANIFEST_NAMES.map((name) => [name, written(data[name], style)]))
  })

const pick = (items, choice) => items[choice % items.length]

test('opening any valid job and saving every form changes no byte', () =>
  holds(
    fc.property(jobs, (texts) => {
      let document = model.openDocument(texts)
      expect(asRun(document).problems).toEqual([])
      for (const node of model.graphOf(document).nodes) document = model.configureNode(document, node.id, node.settings)
      // A node that comes and goes has the whole graph written, twice.
      const added = model.addNode(model.autoLayout(document), { kind: 'transformation', type: 'trim' })
      expect(added.document.texts).toEqual(texts)
      expect(model.deleteNodes(added.document, [added.id]).texts).toEqual(texts)
    }),
  ))

test('one changed setting changes its own lines alone', () =>
  holds(
    fc.property(jobs, fc.nat(), (texts, choice) => {
      const document = model.openDocument(texts)
      const node = pick(
        model.graphOf(document).nodes.filter(({ type }) => ['csv', 'filter', 'join'].includes(type)),
        choice,
      )
      const [key, value] = {
        csv: ['extract', settings('{table: other, batch_size: 10}')],
        filter: ['expr', 'other'],
        join: ['key', 'other'],
      }[node.type]
      const manifest = node.kind === 'source' ? 'sources' : 'transformations'
      const edited = model.configureNode(document, node.id, new Map(node.settings).set(key, value)).texts
      expect({ ...edited, [manifest]: '' }).toEqual({ ...texts, [manifest]: '' })
      const { old, fresh } = changedLines(texts[manifest], edited[manifest])
      expect(fresh).toEqual([expect.stringContaining('other')])
      // More than one only where a long value was folded.
      expect(old.slice(1).join()).not.toMatch(/: /)
      expect(commentsIn(edited[manifest])).toEqual(commentsIn(texts[manifest]))
    }),
  ))

test('a step put on an edge, and a break that is mended, cost no comment', () =>
  holds(
    fc.property(jobs, fc.nat(), (texts, choice) => {
      const document = model.openDocument(texts)
      const edge = pick(model.graphOf(document).edges, choice)
      const added = model.addNode(document, { kind: 'transformation', type: 'trim' })
      const inserted = model.insertOnEdge(added.document, added.id, edge.id)
      expect(asRun(inserted).problems).toEqual([])
      expect(commentsIn(inserted.texts.transformations)).toEqual(commentsIn(texts.transformations))
      fc.pre(edge.input === 0 && model.graphOf(document).edges.filter(({ from }) => from === edge.from).length === 1)
      const mended = model.connect(reloaded(model.disconnect(document, [edge.id])), edge)
      expect(shapeOf(model.graphOf(mended))).toEqual(shapeOf(model.graphOf(document)))
      const { main } = outlineJob(parseJob({ transformations: { file: '', text: texts.transformations } }).roots)
      for (const { path } of main.steps.filter(({ rights }) => rights.length === 0))
        for (const comment of commentsIn(fragmentAt(texts.transformations, path).text))
          expect(mended.texts.transformations).toContain(comment)
    }),
  ))

const NEW_NODES = [
  ['source', 'csv'],
  ['source', 'json', 'extract: {table: new.json}'],
  ['destination', 'csv', 'load: {table: new.csv}'],
  ['transformation', 'filter'],
  ['transformation', 'trim'],
  ['transformation', 'join', 'key: id'],
  ['transformation', 'union'],
]
const EDITS = {
  add: (document, _, one) => {
    const [kind, type, yaml] = pick(NEW_NODES, one)
    return model.addNode(document, { kind, type, settings: yaml && settings(yaml) }).document
  },
  connect: (document, { nodes }, one, other) => {
    const all = nodes.flatMap((from) =>
      nodes.flatMap((to) => [0, 1, 2].map((input) => ({ from: from.id, to: to.id, input }))),
    )
    const start = (one + other) % all.length
    const connection = [...all.slice(start), ...all].slice(0, 150).find((given) => model.canConnect(document, given))
    if (!connection) return document
    const edited = model.connect(document, connection)
    expect(pairs(edited)).toEqual([...pairs(document), `${connection.from}>${connection.to}`].sort())
    return edited
  },
  disconnect: (document, { edges }, one) => {
    const edge = pick(edges, one)
    const edited = model.disconnect(document, [edge?.id])
    expect([...pairs(edited), ...(edge ? [`${edge.from}>${edge.to}`] : [])].sort()).toEqual(pairs(document))
    return edited
  },
  insert: (document, { nodes, edges }, one, other) =>
    model.insertOnEdge(document, nodes.at(-1 - (one % 3))?.id, pick(edges, other)?.id),
  swap: (document, { nodes }, one) => {
    const edited = model.swapInputs(
      document,
      pick(
        nodes.filter(({ inputs }) => inputs > 1),
        one,
      )?.id,
    )
    expect(pairs(edited)).toEqual(pairs(document))
    return edited
  },
  delete: (document, { nodes }, one) => model.deleteNodes(document, [pick(nodes, one)?.id]),
  rename: (document, { nodes }, one, other) =>
    model.renameNode(document, pick(nodes, one)?.id, pick(['007', 'a: b', 'null', 'x', 'true'], other)),
  clear: (document, { nodes }, one) => model.configureNode(document, pick(nodes, one)?.id, new Map()),
  paste: (document, { nodes }, one) =>
    model.paste(
      document,
      model.copyNodes(
        document,
        nodes.slice(one % 9, (one % 9) + 3).map(({ id }) => id),
      ),
    ).document,
}
const pairs = (document) =>
  model
    .graphOf(document)
    .edges.map(({ from, to }) => `${from}>${to}`)
    .sort()

/** What leads to the destination, as the canvas shows it. */
function shapeOf({ nodes, edges }) {
  const describe = (node) => ({
    type: node.type,
    name: node.kind === 'transformation' ? undefined : node.name,
    settings: node.settings,
    inputs: edges
      .filter(({ to }) => to === node.id)
      .sort((one, other) => one.input - other.input)
      .map(({ from, label }) => [label, describe(nodes.find(({ id }) => id === from))]),
  })
  return nodes.filter(({ kind }) => kind === 'destination').map(describe)[0]
}

function isFinished({ nodes, edges }) {
  const isFed = ({ id, inputs }) =>
    [0, 1].slice(0, inputs).every((input) => edges.some((edge) => edge.to === id && edge.input === input))
  const way = nodes.filter(({ isConnected }) => isConnected)
  return way.length > 0 && way.every((node) => node.isReady && isFed(node))
}

const edits = fc.array(
  fc.tuple(fc.constantFrom(...Object.keys(EDITS), 'connect', 'connect', 'add'), fc.nat(999), fc.nat(999)),
  { minLength: 4, maxLength: 12 },
)

test('after any edits, the manifests mean the graph: they run just when it is finished, and as it shows', () =>
  holds(
    fc.property(fc.option(jobs, { freq: 6 }), edits, (texts, sequence) => {
      let document = model.openDocument(texts ?? {})
      for (const [name, one, other] of sequence) {
        const before = model.graphOf(document)
        document = EDITS[name](document, before, one, other)
        const graph = model.graphOf(document)
        expect(graph.isValid).toBe(true)
        expect(reloaded(document)).toEqual({
          ...document,
          layout: { ...document.layout, links: expect.arrayContaining(document.layout.links) },
        })
        if (name !== 'clear')
          for (const node of graph.nodes)
            expect(node.settings).toEqual((before.nodes.find(({ id }) => id === node.id) ?? node).settings)
        const { job } = asRun(document)
        expect(Boolean(job?.pipeline)).toBe(isFinished(graph))
        if (job?.pipeline) expect(shapeOf(model.graphOf(model.openDocument(document.texts)))).toEqual(shapeOf(graph))
      }
    }),
    120,
  ))

function expectTidy(texts) {
  const { nodes, edges, isValid } = model.graphOf(model.openDocument(texts))
  const { width, height } = model.NODE_SIZE
  const at = (id) => nodes.find((node) => node.id === id).position
  expect(isValid).toBe(true)
  for (const [index, { position }] of nodes.entries())
    for (const { position: other } of nodes.slice(0, index))
      expect(Math.abs(position.x - other.x) >= width || Math.abs(position.y - other.y) >= height).toBe(true)
  for (const { from, to } of edges) expect(at(to).x).toBeGreaterThan(at(from).x + width)
  if (new Set(edges.map(({ from }) => from)).size < edges.length) return
  for (const edge of edges) {
    const next = edges.find(({ to, input }) => to === edge.to && input === edge.input + 1)
    if (next) expect(at(edge.from).y).toBeLessThan(at(next.from).y)
    if (edge.input === 0) expect(at(edge.from).y).toBe(at(edge.to).y)
  }
}

test('any job opens left to right, with straight streams and each left input above its right', () =>
  holds(fc.property(jobs, expectTidy)))

const examples = readdirSync('examples', { recursive: true })
  .filter((path) => path.endsWith('pipeline.yaml'))
  .map((path) => join('examples', dirname(path)))

test.each(examples)('%s opens with a tidy layout', (folder) => {
  const names = MANIFEST_NAMES.filter((name) => readdirSync(folder).includes(`${name}.yaml`))
  expectTidy(Object.fromEntries(names.map((name) => [name, readFileSync(join(folder, `${name}.yaml`), 'utf8')])))
})
