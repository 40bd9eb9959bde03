import { plural } from '../../../shared/format.ts'
import { ConfirmDelete } from '../../components/confirm-delete.tsx'
import { deleteSession, sessionTitle, useSession } from '../../state/sessions.ts'
import { useView } from '../view.ts'

const close = () => useView.setState({ deleting: null })

export function DeleteDialog() {
  const session = useSession(useView((view) => view.deleting))
  if (!session) return null
  return (
    <ConfirmDelete what="session" onDelete={() => deleteSession(session.id)} onClose={close}>
      <strong>{sessionTitle(session)}</strong>, with {plural(session.calls, 'call')}, will be deleted for
      good, along with any stars and notes on them.
      {session.ending === null &&
        ' Its server keeps running, so the session will come back with its next message.'}
    </ConfirmDelete>
  )
}
