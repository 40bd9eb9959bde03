import { formatClock, plural } from '../../shared/format.ts'
import type { PolicyText } from '../../shared/policies.ts'
import { Banner } from '../components/banner.tsx'
import { sessionTitle, useSessions } from '../state/sessions.ts'
import { showSession } from '../traffic/jumps.ts'

const MOST_NAMED = 3

/** The running sessions that this policy would cover, had they not been given another file. */
export function OutOfReach({ policy: { server, file } }: { policy: PolicyText }) {
  const sessions = useSessions((state) => state.sessions)
  const others = [...(sessions?.values() ?? [])].filter(
    ({ name, ending, policyFile = file }) =>
      ending === null && name === (server ?? name) && policyFile !== file,
  )
  if (others.length === 0) return null
  return (
    <Banner tone="warning">
      <strong>This policy does not reach {plural(others.length, 'running session')},</strong> started with{' '}
      <code>-c</code> and another file.
      {others.slice(0, MOST_NAMED).map((session) => (
        <p key={session.id} className="line">
          <button type="button" className="link" onClick={() => showSession(session.id)}>
            {sessionTitle(session)} {formatClock(session.startedAt)}
          </button>
          <span className="clipped mono soft" title={session.policyFile}>
            {session.policyFile}
          </span>
        </p>
      ))}
      {others.length > MOST_NAMED && <p className="soft">And {others.length - MOST_NAMED} more.</p>}
    </Banner>
  )
}
