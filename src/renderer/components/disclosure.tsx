import { ChevronRight } from 'lucide-react'
import { useState, type ReactNode } from 'react'

interface Props {
  title: string
  startsOpen?: boolean
  children: ReactNode
}

export function Disclosure({ title, startsOpen = false, children }: Props) {
  const [open] = useState(startsOpen)
  return (
    <details className="disclosure" open={open}>
      <summary>
        <ChevronRight />
        {title}
      </summary>
      {children}
    </details>
  )
}
