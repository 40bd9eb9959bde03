import { plural } from '../../../shared/format.ts'
import { Modal } from '../../components/modal.tsx'
import { deleteSession, sessionTitle, useSession } from '../../state/sessions.ts'
import { attempt } from '../../state/toast.ts'
import { useView } from '../view.ts'

const close = () => useView.setState({ deleting: null })

export function DeleteDialog() {
  const session = useSession(useView((view) => view.deleting))
  if (!session) return null
  return (
    <Modal title="Delete this session?" role="alertdialog" onDismiss={close}>
      <p>
        <strong>{sessionTitle(session)}</strong>, with {plural(session.calls, 'call')}, will be deleted for
        good.
        {session.ending === null &&
          ' Its server keeps running, so the session will come back with its next message.'}
      </p>
      <div className="modal-buttons">
        <button type="button" className="button" onClick={close}>
          Cancel
        </button>
        <button
          type="button"
          className="button danger"
          onClick={() => {
            close()
            attempt(deleteSession(session.id))
          }}
        >
          Delete
        </button>
      </div>
    </Modal>
  )
}
