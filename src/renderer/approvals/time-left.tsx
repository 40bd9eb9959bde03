import { Clock } from 'lucide-react'
import type { Hold } from '../../shared/holds.ts'
import { useNow } from '../state/use-now.ts'
import { formatTimeLeft } from './wording.ts'

const DAY_MS = 86_400_000
const BY_AGENT = {
  later: 'Then the agent is told to try again.',
  retry: "An approval now serves the agent's retry.",
}
const BY_SLUICE = {
  later: 'Then you must send it again.',
  retry: 'An approval now serves when you send it again.',
}

function wording({ kind, client, openUntil, expiresAt }: Hold, now: number): [string, string] {
  const expiry = formatTimeLeft(expiresAt - now)
  if (kind === 'breakpoint')
    return [expiresAt - now > DAY_MS ? 'Paused' : `${expiry} left`, 'The client may give up before that.']
  if (openUntil >= expiresAt) return [`${expiry} left`, 'Then the call is refused.']
  const { later, retry } = client === 'Sluice' ? BY_SLUICE : BY_AGENT
  return now < openUntil
    ? [`Open for ${formatTimeLeft(openUntil - now)}`, later]
    : [`Expires in ${expiry}`, retry]
}

export function TimeLeft({ hold }: { hold: Hold }) {
  const [time, consequence] = wording(hold, useNow(1000))
  return (
    <div className="line grow time-left" role="timer" title={consequence}>
      <Clock />
      <span className="strong">{time}</span>
      <span className="clipped soft">· {consequence}</span>
    </div>
  )
}
