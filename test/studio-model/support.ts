import { diagnosticsOf } from '../../src/core/diagnostics/diagnostic.ts'
import { readValue } from '../../src/core/manifest/edit/index.ts'
import { parseJob, readJob } from '../../src/core/manifest/read-job.ts'
import * as model from '../../studio/src/job/model/index.ts'

export const settings = (yaml) => readValue(yaml)

/** The job as a run would read it, or else why it refuses. */
export function asRun({ texts }) {
  try {
    const files = Object.entries(texts).map(([name, text]) => [name, { file: `job/${name}.yaml`, text }])
    return { job: readJob(parseJob(Object.fromEntries(files))), problems: [] }
  } catch (error) {
    return { problems: diagnosticsOf(error) }
  }
}

export const reloaded = ({ texts, layout }) => model.openDocument(texts, JSON.parse(JSON.stringify(layout)))

/** A document that is edited by the names on the canvas. */
export class Canvas {
  constructor(texts = {}) {
    this.document = model.openDocument(texts)
  }
  get graph() {
    return model.graphOf(this.document)
  }
  get texts() {
    return this.document.texts
  }
  get problems() {
    return asRun(this.document).problems.map(({ message }) => message)
  }
  get edges() {
    const name = (id) => this.graph.nodes.find((node) => node.id === id).name
    return this.graph.edges
      .map(({ from, to, label }) => `${name(from)} > ${name(to)}${label ? ` ${label}` : ''}`)
      .sort()
  }
  node(name) {
    return this.graph.nodes.find((node) => node.name === name)
  }
  edge(from, to) {
    return this.graph.edges.find((edge) => edge.from === this.node(from).id && edge.to === this.node(to).id).id
  }
  /** Whether the edit was taken. */
  apply(edit, ...given) {
    const before = this.document
    this.document = edit(before, ...given)
    return this.document !== before
  }
  add(kind, type, yaml) {
    const { document, id } = model.addNode(this.document, { kind, type, settings: yaml && settings(yaml) })
    this.document = document
    return this.graph.nodes.find((node) => node.id === id)?.name
  }
  configure(name, yaml) {
    return this.apply(model.configureNode, this.node(name).id, settings(yaml))
  }
  connect(from, to, input) {
    return this.apply(model.connect, { from: this.node(from).id, to: this.node(to).id, input })
  }
  disconnect(from, to) {
    return this.apply(model.disconnect, [this.edge(from, to)])
  }
}
