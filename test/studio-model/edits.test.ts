import { describe, expect, test } from 'vitest'
import * as model from '../../studio/src/job/model/index.ts'
import { asRun, Canvas, reloaded, settings } from './support.ts'

const BY_HAND = {
  sources: `version: "1.0"
sources:
  # Exported every night.
  orders: { type: CSV, extract: { table: orders.csv, batch_size: 500 } }
  2025:
    type: parquet
    extract:
      table: 007 # not a number
`,
  transformations: `steps:
  # Amounts come as text.
  - cast: { mapping: { amount: float } }
  - join:
      right: 2025
      key: id # shared
    name: add_year
  # Small orders are noise.
  - filter:
      expr: 'amount > 10'
`,
  destinations: 'destinations:\n  report: { type: csv, load: { table: out.csv } }\n',
  pipeline: 'pipeline:\n  name: demo\n  from: orders\n  to: report\n',
}
const [CAST, FILTER] = ['transform_cast_1', 'transform_filter_2']

describe('a job drawn from nothing', () => {
  test('is written as people write it, and each badge goes when its field is filled', () => {
    const canvas = new Canvas()
    const names = [
      canvas.add('source', 'csv'),
      canvas.add('transformation', 'filter'),
      canvas.add('destination', 'csv'),
    ]
    expect(names).toEqual(['source_csv_1', 'transform_filter_2', 'dest_csv_3'])
    expect(canvas.graph.nodes.map(({ isReady }) => isReady)).toEqual([false, false, false])
    expect(canvas.graph.isValid).toBe(true)
    canvas.connect(names[0], names[1])
    canvas.connect(names[1], names[2])
    canvas.configure(names[0], 'extract: {table: in.csv, limit: "5"}')
    canvas.configure(names[2], 'load: {table: out.csv, mode: replace}')
    expect(canvas.problems).toEqual(['filter needs expr'])
    canvas.configure(names[1], 'expr: amount > 100')
    expect(canvas.graph.nodes.every(({ isReady, isConnected }) => isReady && isConnected)).toBe(true)
    expect(canvas.texts).toEqual({
      sources: 'sources:\n  source_csv_1:\n    type: csv\n    extract:\n      table: in.csv\n      limit: 5\n',
      transformations: 'transformations:\n  steps:\n    - filter:\n        expr: "amount > 100"\n',
      destinations:
        'destinations:\n  dest_csv_3:\n    type: csv\n    load:\n      mode: replace\n      table: out.csv\n',
      pipeline: 'pipeline:\n  from: source_csv_1\n  to: dest_csv_3\n',
    })
  })

  test('refuses edges by direction, capacity, duplicate and cycle, and a second destination', () => {
    const canvas = new Canvas()
    const [a, b, c] = [1, 2, 3].map(() => canvas.add('source', 'csv'))
    const [sort, trim, join, union] = ['sort', 'trim', 'join', 'union'].map((type) =>
      canvas.add('transformation', type),
    )
    const end = canvas.add('destination', 'json')
    expect(canvas.add('destination', 'csv')).toBeUndefined()
    const tries = [
      [sort, a, false],
      [end, sort, false],
      [sort, sort, false],
      [sort, trim, true],
      [trim, sort, false],
      [a, trim, false],
      [sort, join, false],
      [a, join, true],
      [a, join, false],
      [a, sort, false],
      [b, join, true],
      [c, join, false],
      [join, union, true],
      [trim, union, true],
      [c, union, true],
      [a, sort, true],
      [union, end, true],
    ]
    expect(tries.map(([from, to]) => [from, to, canvas.connect(from, to)])).toEqual(tries)
    expect(canvas.node(union).inputs).toBe(4)
  })

  test('a wrong value is not a red badge, and neither is a free input', () => {
    const canvas = new Canvas()
    expect(canvas.node(canvas.add('transformation', 'filter', 'expr: "1 +"')).isReady).toBe(true)
    expect(canvas.node(canvas.add('transformation', 'join', 'key: id')).isReady).toBe(true)
    expect(canvas.node(canvas.add('transformation', 'join')).isReady).toBe(false)
    expect(canvas.node(canvas.add('transformation', 'cast', 'mapping: {}')).isReady).toBe(false)
    expect(canvas.node(canvas.add('transformation', 'deduplicate')).isReady).toBe(true)
    const database = canvas.node(canvas.add('source', 'postgresql'))
    expect([database.isReady, database.settings]).toEqual([false, settings('connection: {port: 5432}')])
  })
})

describe('a job written by hand', () => {
  test('opens with its spellings and labelled inputs', () => {
    const canvas = new Canvas(BY_HAND)
    expect(canvas.edges).toEqual([
      '2025 > add_year right',
      `add_year > ${FILTER}`,
      `orders > ${CAST}`,
      `${CAST} > add_year left`,
      `${FILTER} > report`,
    ])
    expect(canvas.node('2025').settings.get('extract').get('table')).toBe('007')
    expect(canvas.node('orders').type).toBe('csv')
  })

  test('a form that gives back the same values in its own shapes changes nothing', () => {
    const canvas = new Canvas(BY_HAND)
    expect(canvas.configure('orders', 'extract: {batch_size: "500", table: orders.csv}')).toBe(false)
    expect(canvas.configure('add_year', 'key: [id]')).toBe(false)
    expect(canvas.configure(CAST, 'mapping: {amount: {type: float}}')).toBe(false)
  })

  test('a move touches only the layout', () => {
    const canvas = new Canvas(BY_HAND)
    canvas.apply(model.moveNodes, new Map([[canvas.node(CAST).id, { x: 1, y: 2 }]]))
    expect(canvas.texts).toEqual(BY_HAND)
    expect(model.graphOf(reloaded(canvas.document)).nodes.find(({ name }) => name === CAST).position).toEqual({
      x: 1,
      y: 2,
    })
  })

  test('a rename is followed by what refers to the node', () => {
    const canvas = new Canvas(BY_HAND)
    for (const [old, name] of [
      ['2025', 'year'],
      ['orders', 'sales'],
      ['report', 'out'],
      [FILTER, 'big'],
    ])
      canvas.apply(model.renameNode, canvas.node(old).id, name)
    expect(canvas.texts).toEqual({
      sources: BY_HAND.sources.replace('2025', 'year').replace('orders:', 'sales:'),
      transformations: `${BY_HAND.transformations.replace('2025', 'year')}    name: big\n`,
      destinations: BY_HAND.destinations.replace('report', 'out'),
      pipeline: BY_HAND.pipeline.replace('orders', 'sales').replace('report', 'out'),
    })
    expect(canvas.apply(model.renameNode, canvas.node('year').id, 'sales')).toBe(false)
  })

  test('a break refuses to run, survives a reload, and mends to the same bytes', () => {
    const canvas = new Canvas(BY_HAND)
    canvas.disconnect(CAST, 'add_year')
    expect(canvas.problems).toEqual(['the pipeline has no to'])
    canvas.document = reloaded(canvas.document)
    expect(canvas.edges).toHaveLength(4)
    canvas.connect(CAST, 'add_year')
    expect(canvas.texts).toEqual(BY_HAND)
  })

  test('unconnected nodes, finished or not, take no part', () => {
    const canvas = new Canvas(BY_HAND)
    const [source, step] = [canvas.add('source', 'csv'), canvas.add('transformation', 'sort')]
    canvas.connect(source, step)
    expect(canvas.texts).toEqual(BY_HAND)
    canvas.configure(source, 'extract: {table: more.csv}')
    expect(canvas.texts.sources).toContain('more.csv')
    canvas.configure(source, 'extract: {table: more.csv, limit: many}')
    expect(canvas.texts).toEqual(BY_HAND)
    expect(model.graphOf(reloaded(canvas.document))).toEqual(canvas.graph)
    expect(canvas.node(step).isConnected).toBe(false)
    const target = model.targetOf(canvas.document, canvas.node(step).id)
    expect([target.address, target.texts.transformations]).toEqual(['step:0', 'steps:\n  - sort: {}\n'])
  })

  test('a step on a right-hand input is saved under that right', () => {
    const canvas = new Canvas(BY_HAND)
    const trim = canvas.add('transformation', 'trim')
    canvas.apply(model.insertOnEdge, canvas.node(trim).id, canvas.edge('2025', 'add_year'))
    expect(canvas.texts.transformations).toBe(
      BY_HAND.transformations.replace(
        'right: 2025',
        'right:\n        from: "2025"\n        steps:\n          - trim: {}',
      ),
    )
    expect(canvas.node(trim).address).toBe('step:1.0.0')
    canvas.disconnect('2025', trim)
    expect(canvas.problems).toEqual(['right needs from'])
  })

  test('swapping inputs swaps the streams, comments and all', () => {
    const canvas = new Canvas(BY_HAND)
    canvas.apply(model.swapInputs, canvas.node('add_year').id)
    const { job } = asRun(canvas.document)
    expect([job.pipeline.from.name, job.steps.length]).toEqual(['2025', 2])
    expect(canvas.texts.transformations).toContain(
      'from: orders\n        steps:\n          # Amounts come as text.\n          - cast: { mapping',
    )
    canvas.apply(model.swapInputs, canvas.node('add_year').id)
    expect(canvas.texts.transformations).toBe(BY_HAND.transformations.replace('2025', '"2025"'))
    expect(canvas.edges).toEqual(new Canvas(BY_HAND).edges)
  })

  test('a list of inputs opens up when one of them gets a step', () => {
    const canvas = new Canvas({ ...BY_HAND, transformations: 'steps:\n  - union:\n      right: [2025, orders]\n' })
    const trim = canvas.add('transformation', 'trim')
    canvas.apply(model.insertOnEdge, canvas.node(trim).id, canvas.edge('2025', 'transform_union_1'))
    expect(canvas.texts.transformations).toContain(
      'right:\n        - from: "2025"\n          steps:\n            - trim: {}\n        - orders\n',
    )
  })

  test('steps that move into a join on one line keep their comments', () => {
    const transformations = 'steps:\n  # Why.\n  - trim: {} # all\n  - join: { right: 2025, key: [id] } # shared\n'
    const canvas = new Canvas({ ...BY_HAND, transformations })
    canvas.apply(model.swapInputs, canvas.node('transform_join_2').id)
    expect(canvas.texts.transformations).toBe(
      'steps:\n  - join: # shared\n      right:\n        from: orders\n        steps:\n          # Why.\n          - trim: {} # all\n      key: [id]\n',
    )
  })

  test('a source that a query names takes part, and a connection may be given by name', () => {
    const sources = `${BY_HAND.sources}  stock: {type: postgresql, connection: warehouse, extract: {table: a}}\n`
    const canvas = new Canvas({ ...BY_HAND, sources, transformations: 'steps: [{sql: {query: FROM stock}}]' })
    expect([canvas.node('stock').isConnected, canvas.node('2025').isConnected]).toEqual([true, false])
    canvas.configure('stock', '{connection: warehouse, extract: {table: b}}')
    expect(canvas.texts.sources).toBe(sources.replace('table: a', 'table: b'))
  })

  test('a pasted copy gets new names, its edges, and room of its own', () => {
    const canvas = new Canvas(BY_HAND)
    const clipboard = model.copyNodes(
      canvas.document,
      canvas.graph.nodes.map(({ id }) => id),
    )
    const { document, ids } = model.paste(canvas.document, JSON.parse(JSON.stringify(clipboard)))
    const { nodes, edges } = model.graphOf(document)
    expect([ids.length, nodes.length, edges.length]).toEqual([5, 11, 9])
    expect(new Set(nodes.map(({ name }) => name)).size).toBe(11)
    expect(new Set(nodes.map(({ position }) => JSON.stringify(position))).size).toBe(11)
    expect(document.texts.transformations).toBe(BY_HAND.transformations)
  })

  test('a diagnostic finds its node, on a right-hand input too', () => {
    const transformations =
      'steps:\n  - join:\n      right: {from: orders, steps: [{sort: {bye: a}}]}\n      key: id\n      how: odd\n'
    const canvas = new Canvas({ ...BY_HAND, transformations, sources: BY_HAND.sources.replace('500', 'x') })
    const types = asRun(canvas.document).problems.map(
      ({ span }) => canvas.graph.nodes.find(({ id }) => id === model.nodeAt(canvas.document, span)).type,
    )
    expect(types).toEqual(['csv', 'sort', 'join'])
  })

  test('a placeholder for an end is kept through other edits', () => {
    const pipeline = 'pipeline: {from: "{{ param:in }}", to: "{{ param:out }}"}\n'
    const canvas = new Canvas({ ...BY_HAND, pipeline })
    canvas.configure(FILTER, 'expr: amount > 20')
    expect([canvas.graph.isValid, canvas.texts.pipeline]).toEqual([true, pipeline])
    canvas.connect('orders', CAST)
    canvas.connect(FILTER, 'report')
    expect(canvas.texts.pipeline).toBe('pipeline: {from: "orders", to: "report"}\n')
  })
})

describe('editing the text', () => {
  test('nodes keep their identity and place when a step is typed in before them', () => {
    const canvas = new Canvas(BY_HAND)
    const { id, position } = canvas.node(FILTER)
    canvas.apply(
      model.replaceText,
      'transformations',
      BY_HAND.transformations.replace('steps:\n', 'steps:\n  - filter: {expr: a > 1}\n'),
    )
    expect(canvas.node(FILTER)).toMatchObject({ id, position, address: 'step:3' })
    expect(new Set(canvas.graph.nodes.map((node) => JSON.stringify(node.position))).size).toBe(7)
  })

  test.each(['steps: [', 'steps: {a: 1}', 'steps:\n  - filter\n'])('%j is never overwritten', (text) => {
    const typed = new Canvas(BY_HAND)
    typed.apply(model.replaceText, 'transformations', text)
    expect(typed.graph.nodes).toHaveLength(6)
    expect(typed.configure('orders', 'extract: {table: x}')).toBe(false)
    for (const canvas of [typed, new Canvas({ ...BY_HAND, transformations: text })]) {
      expect(canvas.graph).toMatchObject({ isValid: false, broken: ['transformations'], problems: [{ span: {} }] })
      expect(canvas.add('transformation', 'sort')).toBeUndefined()
      expect(canvas.texts.transformations).toBe(text)
      canvas.apply(model.replaceText, 'transformations', BY_HAND.transformations)
      expect(canvas.graph).toEqual(new Canvas(BY_HAND).graph)
    }
  })

  test('a name that nothing has makes the header invalid', () => {
    const { graph } = new Canvas({ ...BY_HAND, pipeline: 'pipeline: {from: ordrs, to: report}' })
    expect([graph.isValid, graph.problems[0].message]).toEqual([false, 'there is no source "ordrs"'])
  })

  test('an old layout cannot show a way that the manifests lack', () => {
    const canvas = new Canvas(BY_HAND)
    canvas.disconnect('orders', CAST)
    canvas.apply(model.replaceText, 'pipeline', 'pipeline: {from: orders}')
    expect(canvas.edges).not.toContain(`${FILTER} > report`)
  })
})
