import type { ReactNode } from 'react'
import { attempt } from '../state/toast.ts'
import { Modal, ModalButtons } from './modal.tsx'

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
      <ModalButtons dismiss="Cancel">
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
      </ModalButtons>
    </Modal>
  )
}
