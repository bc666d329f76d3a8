import { CircleAlert, CircleCheck, Info, LoaderCircle, type LucideIcon, TriangleAlert } from 'lucide-react'
import type { ReactNode } from 'react'
import { create } from 'zustand'
import { explained } from '../code/marks.ts'

export type Status = 'neutral' | 'accent' | 'good' | 'warning' | 'danger'
export type Tone = Status | 'teal' | 'violet' | 'blue' | 'orange'

export const STATUS_ICONS: Record<Status, LucideIcon> = {
  neutral: Info,
  accent: Info,
  good: CircleCheck,
  warning: TriangleAlert,
  danger: CircleAlert,
}

export function Notice({ tone, actions, children }: { tone: Status; actions?: ReactNode; children: ReactNode }) {
  const Icon = STATUS_ICONS[tone]
  return (
    <div className="notice" data-tone={tone} role={tone === 'danger' ? 'alert' : 'status'}>
      <Icon />
      <div className="notice-text">{children}</div>
      {actions}
    </div>
  )
}

export function Pill({ tone, icon: Icon, children }: { tone: Tone; icon?: LucideIcon; children: ReactNode }) {
  return (
    <span className="pill" data-tone={tone}>
      {Icon && <Icon />}
      {children}
    </span>
  )
}

/** An icon on a square of its tone. */
export function Tile({ icon: Icon, tone }: { icon: LucideIcon; tone: Tone }) {
  return (
    <span className="tile" data-tone={tone}>
      <Icon />
    </span>
  )
}

interface EmptyProps {
  icon: LucideIcon
  tone?: Tone
  title: string
  action?: ReactNode
  children?: ReactNode
}

export function Empty({ icon, tone = 'neutral', title, action, children }: EmptyProps) {
  return (
    <div className="empty">
      <Tile icon={icon} tone={tone} />
      <p className="empty-title">{title}</p>
      {children && <div className="empty-text">{children}</div>}
      {action}
    </div>
  )
}

export function Loading({ children = 'Loading…' }: { children?: string }) {
  return (
    <div className="empty loading" role="status">
      <LoaderCircle className="spin" />
      {children}
    </div>
  )
}

export function Failure({ title, error, action }: { title: string; error: Error; action?: ReactNode }) {
  return (
    <Empty icon={CircleAlert} tone="danger" title={title} action={action}>
      {explained(error)}
    </Empty>
  )
}

/** Help text, in which `backticks` mark code. */
export function Prose({ children }: { children: string }): ReactNode {
  // biome-ignore lint/suspicious/noArrayIndexKey: the parts of one text never move
  return children.split('`').map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))
}

const TOAST_MILLISECONDS = 6000
const useToast = create<{ shown?: { tone: Status; message: string } | undefined }>(() => ({}))

export function toast(tone: Status, message: string): void {
  const shown = { tone, message }
  useToast.setState({ shown })
  setTimeout(() => useToast.getState().shown === shown && useToast.setState({ shown: undefined }), TOAST_MILLISECONDS)
}

export function toastFailure(error: Error): void {
  toast('danger', explained(error))
}

export function ToastHost() {
  const { shown } = useToast()
  return (
    <div className="toast" aria-live="polite">
      {shown && <Notice tone={shown.tone}>{shown.message}</Notice>}
    </div>
  )
}
