import { Check, ChevronRight, type LucideIcon } from 'lucide-react'
import { DropdownMenu } from 'radix-ui'
import type { MouseEvent, ReactNode } from 'react'
import { create } from 'zustand'
import { shortcutLabel } from './shortcuts.ts'

export interface MenuAction {
  label: string
  icon?: LucideIcon
  shortcut?: string
  isDanger?: boolean
  isDisabled?: boolean
  isChecked?: boolean
  run?: () => unknown
  /** Makes it a sub-menu. */
  items?: readonly MenuItem[]
}

/** `false` is left out, so that an entry can be written `condition && {…}`. */
export type MenuItem = MenuAction | 'separator' | false

function Entries({ items }: { items: readonly MenuItem[] }): ReactNode {
  return items.map((item, index) => {
    if (!item) return null
    // biome-ignore lint/suspicious/noArrayIndexKey: a separator has nothing but its place
    if (item === 'separator') return <DropdownMenu.Separator key={index} className="menu-separator" />
    const { label, icon: Icon, shortcut, isDanger, isDisabled = false, isChecked, run, items: inner } = item
    const face = (
      <>
        {Icon && <Icon />}
        <span className="truncate spacer">{label}</span>
        {shortcut && <kbd aria-hidden>{shortcutLabel(shortcut)}</kbd>}
        {isChecked && <Check aria-label="chosen" />}
      </>
    )
    if (!inner) {
      return (
        <DropdownMenu.Item
          key={label}
          className={isDanger ? 'menu-item danger' : 'menu-item'}
          disabled={isDisabled}
          // Once the menu has closed and handed the focus back, so that a dialog can take it.
          onSelect={() => setTimeout(() => run?.())}
        >
          {face}
        </DropdownMenu.Item>
      )
    }
    return (
      <DropdownMenu.Sub key={label}>
        <DropdownMenu.SubTrigger className="menu-item" disabled={inner.length === 0}>
          {face}
          <ChevronRight />
        </DropdownMenu.SubTrigger>
        <DropdownMenu.Portal>
          <DropdownMenu.SubContent className="menu" sideOffset={4} collisionPadding={8}>
            <Entries items={inner} />
          </DropdownMenu.SubContent>
        </DropdownMenu.Portal>
      </DropdownMenu.Sub>
    )
  })
}

function Popup({ items, ...rest }: { items: readonly MenuItem[] } & DropdownMenu.DropdownMenuContentProps) {
  return (
    <DropdownMenu.Portal>
      <DropdownMenu.Content className="menu" align="start" sideOffset={4} collisionPadding={8} {...rest}>
        <Entries items={items} />
      </DropdownMenu.Content>
    </DropdownMenu.Portal>
  )
}

/** A menu under the button that is its child. */
export function Menu({ items, children }: { items: readonly MenuItem[]; children: ReactNode }) {
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger asChild>{children}</DropdownMenu.Trigger>
      <Popup items={items} />
    </DropdownMenu.Root>
  )
}

interface OpenMenu {
  x: number
  y: number
  items: readonly MenuItem[]
  opener: Element | null
}

const useOpenMenu = create<{ menu?: OpenMenu | undefined }>(() => ({}))

export function openMenuAt(x: number, y: number, items: readonly MenuItem[]): void {
  useOpenMenu.setState({ menu: { x, y, items, opener: document.activeElement } })
}

/** For `onContextMenu`, which the Menu key and Shift+F10 also raise. */
export function openContextMenu(
  event: Pick<MouseEvent, 'clientX' | 'clientY' | 'preventDefault'>,
  items: readonly MenuItem[],
): void {
  event.preventDefault()
  openMenuAt(event.clientX, event.clientY, items)
}

export function ContextMenuHost() {
  const { menu } = useOpenMenu()
  if (!menu) return null
  const close = (): void => {
    useOpenMenu.setState({ menu: undefined })
    if (menu.opener instanceof HTMLElement) menu.opener.focus({ preventScroll: true })
  }
  return (
    <DropdownMenu.Root key={`${menu.x} ${menu.y}`} open modal={false} onOpenChange={close}>
      <DropdownMenu.Trigger aria-label="Menu" tabIndex={-1} style={{ position: 'fixed', left: menu.x, top: menu.y }} />
      <Popup items={menu.items} onCloseAutoFocus={(event) => event.preventDefault()} />
    </DropdownMenu.Root>
  )
}
