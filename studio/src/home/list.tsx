import { ChevronRight, type LucideIcon } from 'lucide-react'
import type { ComponentProps, ReactNode } from 'react'
import { Link } from '../shell/place.tsx'
import { Tile, type Tone } from '../ui/feedback.tsx'

interface ListLinkProps extends ComponentProps<typeof Link> {
  icon: LucideIcon
  tone: Tone
  name: string
}

export function ListLink({ icon, tone, name, children, ...link }: ListLinkProps) {
  return (
    <li>
      <Link className="list-row" {...link}>
        <Tile icon={icon} tone={tone} />
        <strong className="truncate">{name}</strong>
        {children}
        <ChevronRight />
      </Link>
    </li>
  )
}

export function List({ label, empty, children }: { label: string; empty?: ReactNode; children: ReactNode[] }) {
  if (children.length === 0) return <div className="list">{empty}</div>
  return (
    <ul className="list" aria-label={label}>
      {children}
    </ul>
  )
}
