import { LoaderCircle, type LucideIcon } from 'lucide-react'
import { Tooltip } from 'radix-ui'
import type { ComponentProps, ReactNode } from 'react'
import { shortcutLabel } from './shortcuts.ts'

interface ButtonProps extends ComponentProps<'button'> {
  variant?: 'primary' | 'plain' | 'quiet' | 'danger'
  icon?: LucideIcon
  isBusy?: boolean
}

export function Button({ variant = 'plain', icon: Icon, isBusy, className = '', children, ...rest }: ButtonProps) {
  return (
    <button type="button" className={`button ${variant} ${className}`} aria-busy={isBusy} {...rest}>
      {isBusy ? <LoaderCircle className="spin" /> : Icon && <Icon />}
      {children}
    </button>
  )
}

interface IconButtonProps extends ButtonProps {
  label: string
  shortcut?: string
}

export function IconButton({ label, shortcut, ...rest }: IconButtonProps) {
  return (
    <Tip text={label} shortcut={shortcut}>
      <Button variant="quiet" className="icon-only" aria-label={label} {...rest} />
    </Tip>
  )
}

interface TipProps {
  text: ReactNode
  shortcut?: string | undefined
  side?: 'top' | 'right' | 'bottom'
  children: ReactNode
}

export function Tip({ text, shortcut, side = 'top', children }: TipProps) {
  return (
    <Tooltip.Root>
      {/* Focus that a closing dialog or menu hands back should not raise a tip. */}
      <Tooltip.Trigger asChild onFocus={(event) => event.relatedTarget ?? event.preventDefault()}>
        {children}
      </Tooltip.Trigger>
      <Tooltip.Portal>
        <Tooltip.Content className="tip" side={side} sideOffset={6} collisionPadding={8}>
          {text}
          {shortcut && <kbd>{shortcutLabel(shortcut)}</kbd>}
        </Tooltip.Content>
      </Tooltip.Portal>
    </Tooltip.Root>
  )
}
