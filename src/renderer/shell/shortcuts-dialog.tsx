import { Keys } from '../components/keys.tsx'
import { Modal, ModalButtons } from '../components/modal.tsx'
import { SHORTCUTS } from '../state/actions.ts'
import { showOverlay } from '../state/navigation.ts'

export function ShortcutsDialog() {
  const close = () => showOverlay(null)
  return (
    <Modal title="Keyboard shortcuts" onDismiss={close}>
      <ul className="shortcuts">
        {Object.values(SHORTCUTS).map(({ key, does }) => (
          <li key={key}>
            {does} <Keys keys={key} />
          </li>
        ))}
      </ul>
      <ModalButtons dismiss="Close" />
    </Modal>
  )
}
