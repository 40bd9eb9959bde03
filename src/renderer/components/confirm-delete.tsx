import type { ReactNode } from 'react'
import { attempt } from '../state/toast.ts'
import { Modal } from './modal.tsx'

interface Props {
  what: string
  onDelete: () => Promise<unknown>
  onClose: () => void
  children: ReactNode
}

export function ConfirmDelete({ what, onDelete, onClose, children }: Props) {
  return (
    <Modal title={`Delete this ${what}?`} role="alertdialog" onDismiss={onClose}>
      <p>{children}</p>
      <div className="modal-buttons">
        <button type="button" className="button" onClick={onClose}>
          Cancel
        </button>
        <button
          type="button"
          className="button danger"
          onClick={() => {
            onClose()
            attempt(onDelete())
          }}
        >
          Delete
        </button>
      </div>
    </Modal>
  )
}
