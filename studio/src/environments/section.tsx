import { type LucideIcon, Plus } from 'lucide-react'
import type { ReactNode } from 'react'
import { Button } from '../ui/button.tsx'
import { Empty, Prose } from '../ui/feedback.tsx'

interface SectionProps {
  /** What each row is. */
  noun: 'variable' | 'parameter'
  title: string
  help: string
  icon: LucideIcon
  onAdd: () => void
  /** The rows of its table. */
  children: readonly ReactNode[]
}

export function Section({ noun, title, help, icon, onAdd, children }: SectionProps) {
  return (
    <section>
      <div className="row">
        <div className="spacer">
          <h2>{title}</h2>
          <p className="muted">
            <Prose>{help}</Prose>
          </p>
        </div>
        <Button icon={Plus} onClick={onAdd}>
          New {noun}
        </Button>
      </div>
      <div className="list">
        {children.length === 0 ? (
          <Empty icon={icon} title={`No ${noun}s yet`} />
        ) : (
          <table className="table" aria-label={title}>
            <tbody>{children}</tbody>
          </table>
        )}
      </div>
    </section>
  )
}
