import { useCallback } from 'react'
import { joinCommand } from '../../../shared/command-line.ts'
import { rpc, touchesSession } from '../../api/connection.ts'
import { useRemote } from '../../api/use-remote.ts'
import { ShortButton } from '../../components/action-button.tsx'
import { MenuButton } from '../../components/menu-button.tsx'
import { Awaited } from '../../components/placeholder.tsx'
import { SessionProblems } from '../../problems/banners.tsx'
import { sessionTitle, useSession } from '../../state/sessions.ts'
import { sessionActions } from '../actions.ts'
import { useLayout } from '../layout.ts'
import { LogView } from '../log/log-view.tsx'
import { SessionDot, SessionState } from '../sessions/session-state.tsx'
import './overview.css'
import { SessionFacts } from './session-facts.tsx'

/** `isAlone` if there are no calls above it, and so no log beside them. */
export function SessionPane({ id, isAlone }: { id: string; isAlone: boolean }) {
  const showsLog = useLayout(({ log }) => isAlone || !log)
  const session = useSession(id)
  const { data, error, reload } = useRemote(
    useCallback(() => rpc.call('sessions.get', { id }), [id]),
    (batch) => touchesSession(batch, id),
  )
  if (!session) return null
  const { run, use, keep } = sessionActions(session)
  return (
    <section className="stack pane" aria-label="Session">
      <div className="bar pane-bar">
        <SessionDot session={session} />
        <h2 className="clipped">{sessionTitle(session)}</h2>
        {session.imported && <span className="tag">Imported</span>}
        <SessionState session={session} />
        <span className="grow" />
        {run.map((action) => (
          <ShortButton key={action.label} action={action} />
        ))}
        <MenuButton className="button quiet" actions={[...use, ...keep]}>
          More
        </MenuButton>
      </div>
      <SessionProblems id={id} facts={data ? [data.command && joinCommand(data.command), data.cwd] : []} />
      <div className="fill overview">
        {data ? (
          <SessionFacts session={data} />
        ) : (
          <Awaited what="the session" error={error} reload={reload} />
        )}
        {showsLog && (
          <LogView session={id} heading={<h3 className="caption">Log</h3>} emptyTitle="Nothing logged" />
        )}
      </div>
    </section>
  )
}
