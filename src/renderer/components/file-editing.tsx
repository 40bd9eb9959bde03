// What the editors of policies and mocks both need.
import type { Action } from '../state/actions.ts'
import { Banner } from './banner.tsx'
import { Diff } from './diff.tsx'
import { keyLabel } from './keys.tsx'
import { Modal, ModalButtons } from './modal.tsx'

export function SaveButton({
  action: { label, key = '', run },
  isUnsaved,
}: {
  action: Action
  isUnsaved: boolean
}) {
  return (
    <button
      type="button"
      className={isUnsaved ? 'button primary' : 'button'}
      title={isUnsaved ? `${label} (${keyLabel(key)})` : undefined}
      disabled={!isUnsaved}
      onClick={run}
    >
      {isUnsaved ? label : 'Saved'}
    </button>
  )
}

export function ConflictBanner({ onCompare }: { onCompare: () => void }) {
  return (
    <Banner
      tone="warning"
      control={
        <button type="button" className="button" onClick={onCompare}>
          Compare
        </button>
      }
    >
      <strong>The file changed on disk</strong> while you edited it.
    </Banner>
  )
}

interface ConflictProps {
  /** Null if the file is gone. */
  onDisk: string | null
  text: string
  /** Who may have changed it. */
  cause: string
  onDiscard: () => void
  onOverwrite: () => void
  onClose: () => void
}

export function ConflictDialog({ onDisk, text, cause, onDiscard, onOverwrite, onClose }: ConflictProps) {
  const choose = (act: () => void) => () => {
    onClose()
    act()
  }
  return (
    <Modal title="The file changed while you edited it" form role="alertdialog" onDismiss={onClose}>
      <p className="soft">{cause}</p>
      <div className="card editor-frame">
        <Diff
          language="yaml"
          before={{ label: onDisk === null ? 'Deleted on disk' : 'On disk', text: onDisk ?? '' }}
          after={{ label: 'Yours', text }}
        />
      </div>
      <ModalButtons dismiss="Cancel">
        <button type="button" className="button" onClick={choose(onDiscard)}>
          Discard mine
        </button>
        <button type="button" className="button danger" onClick={choose(onOverwrite)}>
          Overwrite the file
        </button>
      </ModalButtons>
    </Modal>
  )
}
