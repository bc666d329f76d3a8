import { ChevronRight, type LucideIcon, Search } from 'lucide-react'
import { type DragEvent, useRef, useState } from 'react'
import { Tip } from '../ui/button.tsx'
import type { Tone } from '../ui/feedback.tsx'
import { type MenuItem, openContextMenu } from '../ui/menu.tsx'
import { useShortcuts } from '../ui/shortcuts.ts'
import { PALETTE_ITEM } from './types.ts'
import './palette.css'

export interface PaletteItem {
  /** What the canvas hands back when the item is dropped. */
  readonly id: string
  readonly label: string
  readonly description: string
  readonly icon: LucideIcon
  readonly tone: Tone
  /** Whether it can be dropped on an edge. */
  readonly isInsertable?: boolean
  readonly menu?: readonly MenuItem[]
}

export interface PaletteGroup {
  readonly label: string
  readonly items: readonly PaletteItem[]
  /** Whether its heading says how many items it has. */
  readonly isCounted?: boolean
  readonly startsOpen?: boolean
}

export function Palette({ groups, onAdd }: { groups: readonly PaletteGroup[]; onAdd: (item: string) => void }) {
  const [search, setSearch] = useState('')
  const [opened, setOpened] = useState<Record<string, boolean>>({})
  const searchField = useRef<HTMLInputElement>(null)
  useShortcuts({ '/': () => searchField.current?.select() })
  const wanted = search.trim().toLowerCase()
  const matching = (text: (item: PaletteItem) => string): PaletteGroup[] =>
    groups
      .map((group) => ({ ...group, items: group.items.filter((item) => text(item).toLowerCase().includes(wanted)) }))
      .filter(({ items }) => !wanted || items.length > 0)
  const byLabel = matching(({ label }) => label)
  const shown = byLabel.length > 0 ? byLabel : matching(({ description }) => description)
  const first = wanted ? shown[0]?.items[0] : undefined
  return (
    <aside className="palette" aria-label="Palette">
      <div className="palette-search input">
        <Search />
        <input
          ref={searchField}
          type="search"
          aria-label="Search nodes"
          placeholder="Search"
          autoComplete="off"
          value={search}
          onChange={(event) => setSearch(event.target.value)}
          onKeyDown={({ key }) => key === 'Enter' && first && onAdd(first.id)}
        />
        {!search && <kbd aria-hidden>/</kbd>}
      </div>
      <div className="palette-groups">
        {shown.map(({ label, items, isCounted, startsOpen = false }) => {
          const isOpen = wanted !== '' || (opened[label] ?? startsOpen)
          return (
            <div key={label}>
              <button
                type="button"
                className="palette-heading"
                aria-expanded={isOpen}
                onClick={() => setOpened({ ...opened, [label]: !isOpen })}
              >
                <ChevronRight />
                <span>
                  {label} {isCounted && <span className="palette-count">({items.length})</span>}
                </span>
              </button>
              {isOpen && (
                <ul aria-label={label}>
                  {items.map((item) => (
                    <Entry key={item.id} item={item} onAdd={onAdd} />
                  ))}
                </ul>
              )}
            </div>
          )
        })}
        {shown.length === 0 && <p className="palette-none">Nothing matches “{search}”.</p>}
      </div>
    </aside>
  )
}

function Entry({ item, onAdd }: { item: PaletteItem; onAdd: (item: string) => void }) {
  const { id, label, description, icon: Icon, tone, isInsertable, menu } = item
  const startDrag = ({ dataTransfer }: DragEvent): void => {
    dataTransfer.effectAllowed = 'copy'
    dataTransfer.setData(PALETTE_ITEM, id)
    // Until the drop, a page can see the types of the data but not the data.
    if (isInsertable) dataTransfer.setData(`${PALETTE_ITEM}-insertable`, id)
  }
  return (
    <li>
      <Tip text={description} side="right">
        <button
          type="button"
          className="palette-item"
          data-tone={tone}
          draggable
          onDragStart={startDrag}
          onClick={() => onAdd(id)}
          onContextMenu={menu && ((event) => openContextMenu(event, menu))}
        >
          <Icon />
          <span className="truncate">{label}</span>
        </button>
      </Tip>
    </li>
  )
}
