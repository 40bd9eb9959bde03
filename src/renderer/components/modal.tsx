import { Dialog } from 'radix-ui'
import { useState, type ReactNode } from 'react'
import './overlays.css'

interface Props {
  title: string
  /** No padding and no visible title. */
  bare?: boolean
  /** Wider, and a stray click beside it does not throw away what was typed. */
  form?: boolean
  role?: 'dialog' | 'alertdialog'
  onDismiss: () => void
  /** Runs once the dialog is gone and the focus is back where it was. */
  onClosed?: () => void
  children: ReactNode
}

/** Open for as long as it is rendered. */
export function Modal({
  title,
  bare = false,
  form = false,
  role = 'dialog',
  onDismiss,
  onClosed,
  children,
}: Props) {
  const [opener] = useState(() => document.activeElement)
  return (
    <Dialog.Root open onOpenChange={onDismiss}>
      <Dialog.Portal>
        <Dialog.Overlay className="scrim" />
        <Dialog.Content
          className="popup modal"
          role={role}
          data-bare={bare || undefined}
          data-form={form || undefined}
          onInteractOutside={(event) => form && event.preventDefault()}
          onEscapeKeyDown={(event) => {
            const editor = event.target instanceof Element && event.target.closest('.code-editor')
            if (!editor) return
            // It closes the editor's suggestions, or else leaves the editor: one stray press loses no text.
            event.preventDefault()
            if (!editor.querySelector('.suggest-widget.visible, .find-widget.visible'))
              editor.closest<HTMLElement>('.modal')?.focus()
          }}
          aria-describedby={undefined}
          onCloseAutoFocus={() => {
            if (opener instanceof HTMLElement) opener.focus()
            onClosed?.()
          }}
        >
          <Dialog.Title className={bare ? 'visually-hidden' : 'modal-title'}>{title}</Dialog.Title>
          {children}
        </Dialog.Content>
      </Dialog.Portal>
    </Dialog.Root>
  )
}

interface ButtonsProps {
  /** The button that does what Esc does: `Cancel` gives something up, and `Close` does not. */
  dismiss: 'Cancel' | 'Close' | null
  focusesDismiss?: boolean
  /** Stands at the left. */
  note?: ReactNode
  /** The main one last. */
  children?: ReactNode
}

export function ModalButtons({ dismiss, focusesDismiss, note, children }: ButtonsProps) {
  return (
    <div className="modal-buttons">
      <div className="grow">{note}</div>
      {dismiss && (
        <Dialog.Close className="button" autoFocus={focusesDismiss}>
          {dismiss}
        </Dialog.Close>
      )}
      {children}
    </div>
  )
}
