import { plural } from '../../../shared/format.ts'
import { ConfirmDelete } from '../../components/confirm-delete.tsx'
import { deleteSession, sessionsBehind, sessionTitle, useSession, useSessions } from '../../state/sessions.ts'
import { useView } from '../view.ts'

const close = () => useView.setState({ deleting: null })

export function DeleteDialog() {
  const session = useSession(useView((view) => view.deleting))
  const sessions = useSessions((state) => state.sessions)
  if (!session) return null
  const behind = sessionsBehind(sessions, session.id).filter(({ pinned }) => !pinned)
  const total = behind.reduce((sum, { calls }) => sum + calls, session.calls)
  return (
    <ConfirmDelete what="session" onDelete={() => deleteSession(session.id)} onClose={close}>
      <strong>{sessionTitle(session)}</strong>
      {behind.length > 0 && ` and the ${plural(behind.length, 'session')} behind it`}, with{' '}
      {plural(total, 'call')}, will be deleted for good, along with any stars and notes on them.
      {session.ending === null &&
        ' Its server keeps running, so the session will come back with its next message.'}
    </ConfirmDelete>
  )
}
