import { CopyPlus, Spline, SquarePen, Trash2 } from 'lucide-react'
import type { MenuItem } from '../ui/menu.tsx'
import type { CanvasProps } from './canvas.tsx'
import { duplicate } from './use-clipboard.ts'

/** The edges that could leave a node: the way to draw one without a pointer. */
export function wiringsFrom({ nodes, canConnect, onConnect }: CanvasProps, from: string): MenuItem[] {
  const items = nodes.flatMap(({ id: to, data: { title, icon, inputs, labelsInputs } }) =>
    Array.from({ length: inputs }, (_, input) => ({ from, to, input }))
      .filter(canConnect)
      .map((wiring) => ({
        label: labelsInputs ? `${title} (${wiring.input === 0 ? 'left' : 'right'})` : title,
        icon,
        run: () => onConnect(wiring),
      })),
  )
  return items.length > 0 ? items : [{ label: 'No node can follow this one', isDisabled: true }]
}

export function nodeMenu(props: CanvasProps, id: string): MenuItem[] {
  const { selection, onOpen, onDelete, menuOf, copying } = props
  const chosen = selection.nodes.includes(id) ? selection : { nodes: [id], edges: [] }
  return [
    { label: 'Open', icon: SquarePen, shortcut: 'Enter', run: () => onOpen(id) },
    { label: 'Connect to', icon: Spline, shortcut: 'C', items: wiringsFrom(props, id) },
    ...(menuOf?.(id) ?? []),
    copying.canCopy(id) && {
      label: 'Duplicate',
      icon: CopyPlus,
      shortcut: 'Mod+D',
      run: () => duplicate(copying, chosen.nodes),
    },
    'separator',
    { label: 'Delete', icon: Trash2, shortcut: 'Del', isDanger: true, run: () => onDelete(chosen) },
  ]
}

export function edgeMenu({ onDelete }: CanvasProps, id: string): MenuItem[] {
  const run = (): void => onDelete({ nodes: [], edges: [id] })
  return [{ label: 'Delete', icon: Trash2, shortcut: 'Del', isDanger: true, run }]
}
