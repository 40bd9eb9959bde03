import { Info, Siren, TriangleAlert } from 'lucide-react'
import type { Severity } from '../../shared/model.ts'

/** Each has a shape of its own, so colour is never needed to tell them apart. */
export const SEVERITY_LOOKS = {
  error: { icon: Siren, tone: 'error', name: 'Error' },
  warning: { icon: TriangleAlert, tone: 'warning', name: 'Warning' },
  note: { icon: Info, tone: 'info', name: 'Note' },
} as const

export function SeverityMark({ severity, label }: { severity: Severity; label?: string }) {
  const { icon: Icon, tone, name } = SEVERITY_LOOKS[severity]
  return (
    <span className="toned" data-tone={tone} role="img" aria-label={label ?? name} title={label ?? name}>
      <Icon />
    </span>
  )
}
