import { Copy, Waypoints } from 'lucide-react'
import { useState } from 'react'
import { joinCommand } from '../../shared/command-line.ts'
import { rpc } from '../api/connection.ts'
import { ActionButton } from '../components/action-button.tsx'
import { FormRow } from '../components/form.tsx'
import { Modal, ModalButtons } from '../components/modal.tsx'
import { Segmented } from '../components/segmented.tsx'
import { showScreen } from '../state/navigation.ts'
import { useService } from '../state/service.ts'
import { attempt, copyText } from '../state/toast.ts'
import { showDialog } from './actions.ts'
import { mockTitle, type OpenMock } from './state.ts'

const FORMS = [
  { value: 'config', label: 'Client config' },
  { value: 'stdio', label: 'Command' },
  { value: 'http', label: 'Command for HTTP' },
] as const

const close = () => showDialog(null)

async function serveAsRoute(name: string, command: string[]): Promise<void> {
  const routes = await rpc.call('routes.list', {})
  const same = routes.find(
    ({ config: { server } }) =>
      server.kind === 'command' && joinCommand(server.command) === joinCommand(command),
  )
  if (same) await rpc.call('routes.setRunning', { name: same.config.name, running: true })
  else await rpc.call('routes.save', { route: { name, server: { kind: 'command', command } } })
  close()
  showScreen('routes')
}

export function ServeDialog({ mock: { saved, isUnsaved } }: { mock: OpenMock }) {
  const launcher = useService(({ info }) => info?.launcher) ?? 'sluice'
  const [form, setForm] = useState<(typeof FORMS)[number]['value']>('config')
  const name = `${mockTitle(saved.name)}-mock`
  const args = ['mock', 'serve', saved.file]
  const snippet = {
    config: JSON.stringify({ mcpServers: { [name]: { command: launcher, args } } }, null, 2),
    stdio: joinCommand([launcher, ...args]),
    http: joinCommand([launcher, ...args, '--transport', 'http']),
  }[form]
  const route = () => attempt(serveAsRoute(name, [launcher, ...args]))
  return (
    <Modal title={`Serve “${mockTitle(saved.name)}”`} form onDismiss={close}>
      <p className="soft">
        Give a client one of these in place of the real server, or let the app keep the mock at a local URL.
        {isUnsaved && ' Your changes are not saved, so they would not be served.'}
      </p>
      <div className="form">
        <FormRow label="Form">
          <Segmented label="Form" options={FORMS} value={form} onChange={setForm} />
        </FormRow>
        <pre className="snippet" role="group" aria-label="Snippet">
          {snippet}
        </pre>
      </div>
      <ModalButtons dismiss="Close">
        <ActionButton action={{ label: 'Serve as a route', icon: Waypoints, run: route }} />
        <ActionButton look="primary" action={{ label: 'Copy', icon: Copy, run: () => copyText(snippet) }} />
      </ModalButtons>
    </Modal>
  )
}
