import { createLucideIcon, Info, TriangleAlert } from 'lucide-react'
import type { Severity } from '../../shared/model.ts'

/** In outline, a small octagon looks like the circle of a failed call. */
const SolidAlert = createLucideIcon('solid-alert', [
  ['path', { key: 'sign', d: 'M8 2h8l6 6v8l-6 6H8l-6-6V8z', fill: 'currentColor' }],
  ['path', { key: 'mark', d: 'M12 6.5v6M12 17.5h.01', stroke: 'var(--surface)', strokeWidth: '3' }],
])

/** Each has a shape of its own, so colour is never needed to tell them apart. */
export const SEVERITY_LOOKS = {
  error: { icon: SolidAlert, tone: 'error', name: 'Error' },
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
