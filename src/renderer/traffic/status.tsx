import {
  Ban,
  Check,
  CircleDashed,
  CircleSlash,
  CircleX,
  Hand,
  Hourglass,
  LoaderCircle,
  type LucideIcon,
} from 'lucide-react'
import type { CallRow, CallStatus, Flag } from '../../shared/model.ts'

export const STATUS_LOOKS: Record<
  CallStatus,
  { icon: LucideIcon; tone: 'ok' | 'busy' | 'warning' | 'error' }
> = {
  pending: { icon: LoaderCircle, tone: 'busy' },
  held: { icon: Hand, tone: 'warning' },
  ok: { icon: Check, tone: 'ok' },
  error: { icon: CircleX, tone: 'error' },
  denied: { icon: Ban, tone: 'error' },
  deferred: { icon: Hourglass, tone: 'warning' },
  cancelled: { icon: CircleSlash, tone: 'warning' },
  unanswered: { icon: CircleDashed, tone: 'warning' },
}

/** The flags that tell what a person or a policy did, where the others tell of something odd. */
export const FLAG_TAGS: Partial<Record<Flag, string>> = {
  edited: 'edited',
  'shadow-denied': 'would deny',
  reused: 'reused',
  hooked: 'hook',
  overridden: 'overridden',
  delayed: 'delayed',
}

export const isOpen = ({ status }: CallRow): boolean => status === 'pending' || status === 'held'

/** How long a call took, or has taken so far. Null if it never ended. */
export const elapsed = (call: CallRow, now: number): number | null =>
  isOpen(call) ? Math.max(0, now - call.startedAt) : call.durationMs

/** Tenths of a second matter only while a call is young. */
export function tickInterval(calls: readonly CallRow[]): number | null {
  const open = calls.filter(isOpen)
  if (open.length === 0) return null
  return open.some((call) => Date.now() - call.startedAt < 10_000) ? 100 : 1000
}

function wording({ status, progress }: CallRow): string {
  if (status !== 'pending' || !progress) return status
  return progress.total ? `${Math.round((100 * progress.value) / progress.total)}%` : `at ${progress.value}`
}

export function Status({ call }: { call: CallRow }) {
  const { icon: Icon, tone } = STATUS_LOOKS[call.status]
  return (
    <span className="status" data-tone={tone}>
      <Icon className={call.status === 'pending' ? 'spinning' : undefined} />
      <span className="clipped" title={call.status}>
        {wording(call)}
      </span>
    </span>
  )
}
