import { Handle, type NodeProps, NodeResizeControl, Position } from '@xyflow/react'
import { createContext, memo, use } from 'react'
import type { CanvasNode } from '../canvas/types.ts'
import { LEAST_CONTAINER, type NodeId } from './model/index.ts'

export const ResizeContext = createContext<(id: NodeId, size: { width: number; height: number }) => void>(() => {})

export const ContainerNode = memo(function ContainerNode({ id, data }: NodeProps<CanvasNode>) {
  const { title, subtitle, icon: Icon, tone } = data
  const resize = use(ResizeContext)
  return (
    <div className="container" data-tone={tone}>
      <div className="container-head row">
        <Icon />
        <strong className="truncate">{title}</strong>
        <span className="truncate spacer">{subtitle}</span>
      </div>
      <Handle id="0" type="target" position={Position.Left} isConnectableStart={false} />
      <Handle type="source" position={Position.Right} />
      <NodeResizeControl
        className="container-grip"
        minWidth={LEAST_CONTAINER.width}
        minHeight={LEAST_CONTAINER.height}
        onResizeEnd={(_, { width, height }) => resize(id, { width, height })}
      />
    </div>
  )
})
