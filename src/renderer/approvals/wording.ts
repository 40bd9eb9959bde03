import { Ban, Check, CircleSlash, Clock, Hand, Reply, type LucideIcon } from 'lucide-react'
import { REVOKED, type Hold } from '../../shared/holds.ts'
import { textAt } from '../../shared/json-text.ts'

export const subjectOf = ({ tool, method }: Hold): string => tool ?? method

/** What `arguments` holds. */
export const contentOf = ({ kind, on }: Hold): string =>
  kind === 'approval' ? 'Arguments' : on === 'request' ? 'Request' : 'Response'

/** In the largest unit that says enough, so that it does not flicker. */
export function formatTimeLeft(ms: number): string {
  const seconds = Math.max(0, Math.ceil(ms / 1000))
  if (seconds < 100) return `${seconds} s`
  const minutes = Math.round(seconds / 60)
  return minutes < 100 ? `${minutes} min` : `${Math.round(minutes / 60)} h`
}

interface Outcome {
  label: string
  icon: LucideIcon
  tone: 'ok' | 'warning' | 'error' | undefined
}

const ALLOWED = { once: 'Allowed', session: 'Allowed for the session', always: 'Always allowed' }

export function outcomeOf({ kind, status, scope, edited, answer, reason }: Hold): Outcome {
  if (status === 'pending') return { label: 'Waiting', icon: Hand, tone: 'warning' }
  if (status === 'expired') return { label: 'Expired', icon: Clock, tone: undefined }
  if (status === 'cancelled')
    return {
      label: reason?.startsWith(REVOKED) ? 'Revoked' : 'Cancelled',
      icon: CircleSlash,
      tone: undefined,
    }
  if (answer !== null) return { label: 'Answered by hand', icon: Reply, tone: 'ok' }
  if (status === 'denied') {
    const label = kind === 'breakpoint' ? 'Dropped' : scope === 'always' ? 'Always denied' : 'Denied'
    return { label, icon: Ban, tone: 'error' }
  }
  const label = kind === 'breakpoint' ? 'Forwarded' : ALLOWED[scope]
  return { label: edited === null ? label : `${label}, edited`, icon: Check, tone: 'ok' }
}

/** Where "always" was written down, and so where to take it back. */
export const keeperOf = ({ status, ruleFile, config, server }: Hold): string =>
  config ?? (status === 'denied' ? `the policy of ${server}` : (ruleFile ?? 'Intercept'))

const LONGEST_GLIMPSE = 300

/** The start of what a call was given, as JSON text. At a breakpoint that lies inside the message. */
export function glimpseOf({ kind, arguments: original, edited }: Hold): string {
  const text = edited ?? original
  const inner =
    kind === 'approval'
      ? text
      : (textAt(text, ['params', 'arguments']) ??
        textAt(text, ['params']) ??
        textAt(text, ['result']) ??
        text)
  return inner.trimStart().slice(0, LONGEST_GLIMPSE)
}
