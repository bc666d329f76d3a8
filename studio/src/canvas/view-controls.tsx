import { type FitViewOptions, MiniMap, Panel, useReactFlow } from '@xyflow/react'
import { Map as MapIcon, Maximize, Minus, Network, Plus } from 'lucide-react'
import { memo } from 'react'
import { prefer, usePreferences } from '../theme/preferences.ts'
import { IconButton } from '../ui/button.tsx'
import { useShortcuts } from '../ui/shortcuts.ts'

export const FIT: FitViewOptions = { maxZoom: 1, padding: { x: '32px', top: '32px', bottom: '56px' } }
const MINIMAP_SIZE = { width: 132, height: 76 }

interface ViewControlsProps {
  nodeCount: number
  onAutoLayout: () => void
}

export const ViewControls = memo(function ViewControls({ nodeCount, onAutoLayout }: ViewControlsProps) {
  const flow = useReactFlow()
  const showsMinimap = usePreferences((preferences) => preferences.showsMinimap)
  const fit = () => flow.fitView(FIT)
  const tidy = (): void => {
    onAutoLayout()
    requestAnimationFrame(fit)
  }
  useShortcuts({ F: fit, L: tidy, '+': flow.zoomIn, '=': flow.zoomIn, '-': flow.zoomOut })
  return (
    <>
      <Panel position="bottom-left" className="view-controls">
        <IconButton label="Zoom out" shortcut="-" icon={Minus} onClick={() => flow.zoomOut()} />
        <IconButton label="Zoom in" shortcut="+" icon={Plus} onClick={() => flow.zoomIn()} />
        <IconButton label="Fit to view" shortcut="F" icon={Maximize} onClick={fit} />
        <IconButton label="Auto-layout" shortcut="L" icon={Network} style={{ rotate: '-90deg' }} onClick={tidy} />
        <IconButton
          label="Minimap"
          icon={MapIcon}
          aria-pressed={showsMinimap}
          onClick={() => prefer({ showsMinimap: !showsMinimap })}
        />
      </Panel>
      {showsMinimap && nodeCount > 0 && <MiniMap pannable zoomable nodeBorderRadius={12} style={MINIMAP_SIZE} />}
    </>
  )
})
