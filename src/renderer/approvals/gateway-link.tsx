import { useCallback } from 'react'
import type { Hold } from '../../shared/holds.ts'
import type { CallRow, SessionRow } from '../../shared/model.ts'
import { isScript } from '../../shared/script-line.ts'
import { rpc, touchesSession } from '../api/connection.ts'
import { useRemote } from '../api/use-remote.ts'
import { useSession } from '../state/sessions.ts'
import { attempt } from '../state/toast.ts'
import { showCall, showSession } from '../traffic/jumps.ts'

/** How far apart a hold and the start of its call may be. */
const SLACK_MS = 5000
const MOST_CANDIDATES = 200

/** The gateway's session that a held call came through. */
export const useGatewayOf = (hold: Hold): SessionRow | undefined =>
  useSession(useSession(hold.session)?.behind ?? null)

/** A hold does not name its call, so there is an answer only if all calls that it could be have one parent. */
async function causeOf(session: string, tool: string | null, at: number): Promise<CallRow | null> {
  const range = { from: at - SLACK_MS, to: at + SLACK_MS }
  const { rows, total } = await rpc.call('calls.page', {
    query: { session, range, filter: '', sort: 'time', descending: false },
    offset: 0,
    limit: MOST_CANDIDATES,
  })
  const held = rows.filter(({ name, status, heldMs }) => name === tool && (status === 'held' || heldMs > 0))
  const [first] = held
  if (!first || total > rows.length || held.some(({ parent }) => parent?.id !== first.parent?.id)) return null
  return (await rpc.call('calls.relatives', { id: first.id })).parent
}

export function GatewayLink({ hold, gateway }: { hold: Hold; gateway: SessionRow }) {
  const { session, tool, createdAt } = hold
  const { data } = useRemote(
    useCallback(
      async () => ({ createdAt, cause: await causeOf(session, tool, createdAt) }),
      [session, tool, createdAt],
    ),
    (batch) => touchesSession(batch, session),
  )
  const cause = data?.createdAt === createdAt ? data.cause : null
  return (
    <button
      type="button"
      className="link"
      onClick={() => (cause ? attempt(showCall(cause.id)) : showSession(gateway.id))}
    >
      {cause && isScript(cause) ? 'A gateway script' : 'A gateway call'} of {gateway.client ?? 'a client'}
    </button>
  )
}
