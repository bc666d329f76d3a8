import {
  Background,
  type Connection,
  type NodeTypes,
  type OnConnectEnd,
  type OnEdgesChange,
  type OnNodesChange,
  ReactFlow,
  SelectionMode,
  useReactFlow,
} from '@xyflow/react'
import {
  type DragEvent,
  type KeyboardEvent,
  type MouseEvent as ReactMouseEvent,
  type ReactNode,
  useMemo,
  useRef,
  useState,
} from 'react'
import { type MenuItem, openContextMenu, openMenuAt } from '../ui/menu.tsx'
import { shortcutOf, useShortcuts } from '../ui/shortcuts.ts'
import { useStable } from '../ui/use-stable.ts'
import { Card } from './card.tsx'
import { edgeMenu, nodeMenu, wiringsFrom } from './menus.ts'
import {
  CARD,
  type CanvasEdge,
  type CanvasNode,
  NO_SELECTION,
  PALETTE_ITEM,
  type Point,
  type Selection,
  type Wiring,
} from './types.ts'
import { type Copying, duplicate, useClipboard } from './use-clipboard.ts'
import { useFlowNodes } from './use-flow-nodes.ts'
import { firstViewOf, useLateFirstView, useStayInView } from './use-stay-in-view.ts'
import { FIT, ViewControls } from './view-controls.tsx'
import { DropEdgeContext, edgeUnder, Wire } from './wire.tsx'
import '@xyflow/react/dist/base.css'
import './canvas.css'

export interface CanvasProps {
  label: string
  nodes: readonly CanvasNode[]
  edges: readonly CanvasEdge[]
  /** Kinds of node besides `card`. A constant. */
  nodeTypes?: NodeTypes
  selection: Selection
  onSelect: (selection: Selection) => void
  canConnect: (wiring: Wiring) => boolean
  onConnect: (wiring: Wiring) => void
  /** At the end of a move. `edge` is set when one node was dropped on an edge that `canInsert` it. */
  onMove: (positions: ReadonlyMap<string, Point>, edge?: string) => void
  canInsert?: (node: string) => boolean
  onOpen: (node: string) => void
  /** The node whose form is open. It is kept clear of the form. */
  opened?: string | undefined
  onDelete: (selection: Selection) => void
  onDropItem: (item: string, position: Point, edge: string | undefined) => void
  onDropFiles?: (files: File[], position: Point) => void
  onAutoLayout: () => void
  copying: Copying<unknown>
  /** Entries that the scene adds to a node's menu. */
  menuOf?: (node: string) => readonly MenuItem[]
  /** Drawn over the canvas. */
  children?: ReactNode
}

const EDGE_TYPES = { default: Wire }
const GRID: [number, number] = [4, 4]
const KEY_HELP = 'Space selects, Enter opens, C connects, the arrow keys move and Delete removes.'
const ARIA_LABELS = { 'node.a11yDescription.default': KEY_HELP, 'node.a11yDescription.keyboardDisabled': KEY_HELP }

function wiringOf({ source, target, targetHandle }: Connection | CanvasEdge): Wiring {
  return { from: source, to: target, input: targetHandle ? Number(targetHandle) : undefined }
}

const pointerOf = (event: MouseEvent | TouchEvent): MouseEvent | Touch =>
  'changedTouches' in event ? (event.changedTouches[0] as Touch) : event
const nodeIdOf = (element: EventTarget | null): string | undefined =>
  (element instanceof Element && element.closest('.react-flow__node')?.getAttribute('data-id')) || undefined

/** Nodes and edges, and every gesture on them. It holds no rules: the scene says what is allowed. Needs a `ReactFlowProvider`. */
export function Canvas(props: CanvasProps) {
  const { selection, onSelect, canConnect, onConnect, onOpen, onDelete, onDropFiles } = props
  const flow = useReactFlow()
  const [nodes, applyChanges] = useFlowNodes(props.nodes, selection.nodes)
  const edges = useMemo(
    () => props.edges.map((edge) => ({ ...edge, selected: selection.edges.includes(edge.id) })),
    [props.edges, selection.edges],
  )
  const nodeTypes = useMemo(() => ({ card: Card, ...props.nodeTypes }), [props.nodeTypes])
  const frame = useStayInView(props.opened)
  const [firstView] = useState(() => firstViewOf(nodes))
  useLateFirstView(nodes)
  const [dropEdge, setDropEdge] = useState<string>()
  const [holdsFile, setHoldsFile] = useState(false)

  // One click changes the chosen nodes and then the chosen edges, with no render between.
  const latest = useRef(selection)
  latest.current = selection
  const select = (part: keyof Selection, changes: readonly { id: string; selected: boolean }[]): void => {
    if (changes.length === 0) return
    const chosen = new Set(latest.current[part])
    for (const { id, selected } of changes) chosen[selected ? 'add' : 'delete'](id)
    latest.current = { ...latest.current, [part]: [...chosen] }
    onSelect(latest.current)
  }
  const onEdgesChange: OnEdgesChange = (changes) => select('edges', changes.getByType('select'))
  const onNodesChange: OnNodesChange<CanvasNode> = (changes) => {
    applyChanges(changes)
    select('nodes', changes.getByType('select'))
    const moved = changes
      .getByType('position')
      .flatMap(({ id, position, dragging }) => (position && !dragging ? [[id, position] as const] : []))
    if (moved.length === 0) return
    props.onMove(new Map(moved), dropEdge)
    setDropEdge(undefined)
  }
  // An edge may be let go anywhere on a node, and not only on its handle.
  const onConnectEnd: OnConnectEnd = (event, { fromNode, toHandle }) => {
    const { clientX, clientY } = pointerOf(event)
    const to = nodeIdOf(document.elementFromPoint(clientX, clientY))
    if (!toHandle && fromNode && to && canConnect({ from: fromNode.id, to })) onConnect({ from: fromNode.id, to })
  }

  const onDragOver = (event: DragEvent): void => {
    const { types } = event.dataTransfer
    const isFile = onDropFiles !== undefined && types.includes('Files')
    if (!isFile && !types.includes(PALETTE_ITEM)) return
    event.preventDefault()
    setHoldsFile(isFile)
    setDropEdge(types.includes(`${PALETTE_ITEM}-insertable`) ? edgeUnder(event) : undefined)
  }
  const endDrag = (): void => {
    setHoldsFile(false)
    setDropEdge(undefined)
  }
  const onDrop = (event: DragEvent): void => {
    event.preventDefault()
    const { x, y } = flow.screenToFlowPosition({ x: event.clientX, y: event.clientY })
    const position = { x: x - CARD.width / 2, y: y - CARD.height / 2 }
    const item = event.dataTransfer.getData(PALETTE_ITEM)
    if (item) props.onDropItem(item, position, edgeUnder(event))
    else onDropFiles?.([...event.dataTransfer.files], position)
    endDrag()
  }

  const onNodeDoubleClick = useStable((_: unknown, { id }: CanvasNode) => onOpen(id))
  const onNodeContextMenu = useStable((event: ReactMouseEvent, { id }: CanvasNode) => {
    if (!selection.nodes.includes(id)) onSelect({ nodes: [id], edges: [] })
    openContextMenu(event, nodeMenu(props, id))
  })
  const onEdgeContextMenu = useStable((event: ReactMouseEvent, { id }: CanvasEdge) =>
    openContextMenu(event, edgeMenu(props, id)),
  )
  const onKeyDown = (event: KeyboardEvent): void => {
    const id = nodeIdOf(event.target)
    const key = shortcutOf(event)
    if (!id || (key !== 'Enter' && key !== 'C')) return
    event.preventDefault()
    event.stopPropagation()
    const { right, top } = (event.target as Element).getBoundingClientRect()
    if (key === 'Enter') onOpen(id)
    else openMenuAt(right + 8, top, wiringsFrom(props, id))
  }
  useClipboard(props.copying, selection, onDelete)
  const remove = (): void => onDelete(selection)
  useShortcuts({
    Delete: remove,
    Backspace: remove,
    'Mod+D': () => duplicate(props.copying, selection.nodes),
    Escape: () => onSelect(NO_SELECTION),
    'Mod+A': () => onSelect({ nodes: nodes.map(({ id }) => id), edges: [] }),
  })

  return (
    <section
      ref={frame}
      className="canvas"
      aria-label={props.label}
      data-holds-file={holdsFile || undefined}
      onDragOver={onDragOver}
      onDragLeave={endDrag}
      onDrop={onDrop}
      onKeyDownCapture={onKeyDown}
    >
      <DropEdgeContext value={dropEdge}>
        <ReactFlow
          {...{ nodes, edges, nodeTypes, onNodesChange, onEdgesChange, onConnectEnd }}
          edgeTypes={EDGE_TYPES}
          isValidConnection={(connection) => canConnect(wiringOf(connection))}
          onConnect={(connection) => onConnect(wiringOf(connection))}
          onNodeDrag={(event, { id }, all) =>
            setDropEdge(all.length === 1 && props.canInsert?.(id) ? edgeUnder(pointerOf(event)) : undefined)
          }
          {...{ onNodeDoubleClick, onNodeContextMenu, onEdgeContextMenu }}
          defaultViewport={firstView}
          fitView={firstView === undefined}
          fitViewOptions={FIT}
          minZoom={0.1}
          maxZoom={1.5}
          snapToGrid
          snapGrid={GRID}
          connectionRadius={28}
          selectionMode={SelectionMode.Partial}
          selectNodesOnDrag={false}
          zoomOnDoubleClick={false}
          deleteKeyCode={null}
          ariaLabelConfig={ARIA_LABELS}
        >
          <Background gap={20} size={1.4} />
          <ViewControls nodeCount={nodes.length} onAutoLayout={props.onAutoLayout} />
        </ReactFlow>
      </DropEdgeContext>
      {props.children}
    </section>
  )
}
