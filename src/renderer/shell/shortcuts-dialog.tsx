import { Keys } from '../components/keys.tsx'
import { Modal, ModalButtons } from '../components/modal.tsx'
import { SHORTCUT_GROUPS } from '../state/actions.ts'
import { showOverlay } from '../state/navigation.ts'

export function ShortcutsDialog() {
  const close = () => showOverlay(null)
  return (
    <Modal title="Keyboard shortcuts" onDismiss={close}>
      <div className="shortcuts">
        {Object.entries(SHORTCUT_GROUPS).map(([title, shortcuts]) => (
          <section key={title}>
            <h3 className="caption">{title}</h3>
            <ul>
              {Object.values(shortcuts).map(({ key, does }) => (
                <li key={key}>
                  {does} <Keys keys={key} />
                </li>
              ))}
            </ul>
          </section>
        ))}
      </div>
      <ModalButtons dismiss="Close" />
    </Modal>
  )
}
