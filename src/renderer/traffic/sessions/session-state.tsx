import { formatState } from '../../../shared/format.ts'
import type { SessionRow } from '../../../shared/model.ts'

/** These are how a client ordinarily stops a server. */
const ORDINARY_SIGNALS = ['SIGTERM', 'SIGINT', 'SIGHUP']

function endedBadly({ ending }: SessionRow): boolean {
  if (ending?.reason !== 'exited') return ending !== null && ending.reason !== 'closed'
  return ending.signal === null ? ending.exitCode !== 0 : !ORDINARY_SIGNALS.includes(ending.signal)
}

export function SessionDot({ session }: { session: SessionRow }) {
  return <span className="dot" data-live={session.ending === null || undefined} />
}

export function SessionState({ session }: { session: SessionRow }) {
  return (
    <span className="session-state" data-tone={endedBadly(session) ? 'error' : undefined}>
      {formatState(session)}
    </span>
  )
}
