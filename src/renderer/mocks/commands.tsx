// The commands that record and run a mock of outgoing calls.
import { joinCommand } from '../../shared/command-line.ts'
import { CopyButton } from '../components/copy-button.tsx'
import { Modal, ModalButtons } from '../components/modal.tsx'
import { useService } from '../state/service.ts'
import { showDialog } from './actions.ts'

/** What is copied ends where the user's own command goes. */
export function Command({ args }: { args: string[] }) {
  const launcher = useService(({ info }) => info?.launcher) ?? 'sluice'
  const text = `${joinCommand([launcher, 'mock', ...args])} -- `
  return (
    <div className="card mock-command" role="group" aria-label="Command">
      <pre className="grow">
        {text}
        <span className="faint">YOUR-COMMAND</span>
      </pre>
      <CopyButton label="Copy the command" text={text} />
    </div>
  )
}

function HowToRecord() {
  return (
    <>
      <p>
        To run a program without its APIs and databases, record its outgoing calls once. For a database, add a
        port such as <code className="mock-flag">--tcp postgres:15432:localhost:5432</code> and point the
        program at it.
      </p>
      <Command args={['record']} />
    </>
  )
}

const close = () => showDialog(null)

export function RecordDialog() {
  return (
    <Modal title="Record a mock of outgoing calls" form onDismiss={close}>
      <div className="blocks soft">
        <HowToRecord />
        <p>The file appears here when the command ends.</p>
      </div>
      <ModalButtons dismiss="Close" />
    </Modal>
  )
}
