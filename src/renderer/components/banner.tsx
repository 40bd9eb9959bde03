import { CircleAlert, Info, TriangleAlert, type LucideIcon } from 'lucide-react'
import type { ReactNode } from 'react'
import './messages.css'

const ICONS = { info: Info, warning: TriangleAlert, error: CircleAlert }

interface Props {
  tone: keyof typeof ICONS
  icon?: LucideIcon
  control?: ReactNode
  children: ReactNode
}

export function Banner({ tone, icon: Icon = ICONS[tone], control, children }: Props) {
  return (
    <div className="banner" data-tone={tone} role={tone === 'error' ? 'alert' : 'status'}>
      <Icon />
      <div className="grow">{children}</div>
      {control}
    </div>
  )
}
