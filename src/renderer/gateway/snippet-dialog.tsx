import { Copy } from 'lucide-react'
import { useState } from 'react'
import { joinCommand } from '../../shared/command-line.ts'
import type { GatewayStatus } from '../../shared/gateway.ts'
import { ActionButton } from '../components/action-button.tsx'
import { FormRow } from '../components/form.tsx'
import { Modal, ModalButtons } from '../components/modal.tsx'
import { Segmented } from '../components/segmented.tsx'
import { useService } from '../state/service.ts'
import { copyText } from '../state/toast.ts'
import { hostActions } from './actions.ts'
import { showDialog } from './state.ts'

const OWN_COPY = 'The client starts a gateway of its own, which works while Sluice is closed.'

const close = () => showDialog(null)
const configOf = (gateway: object) => JSON.stringify({ mcpServers: { 'sluice-gateway': gateway } }, null, 2)

export function SnippetDialog({
  file,
  status: { url, needsToken },
}: {
  file: string
  status: GatewayStatus
}) {
  const command = useService(({ info }) => info?.launcher) ?? 'sluice'
  const args = ['gateway', '--config', file, '--transport', 'stdio']
  const json = { value: 'json', label: 'Client config', hint: OWN_COPY, text: configOf({ command, args }) }
  const forms = [
    json,
    { value: 'line', label: 'Command', hint: OWN_COPY, text: joinCommand([command, ...args]) },
    ...(url
      ? [
          {
            value: 'url',
            label: 'URL',
            hint: `It works while the gateway runs here.${needsToken ? ' For TOKEN, put the one in gateway.json.' : ''}`,
            text: configOf({
              type: 'http',
              url,
              headers: needsToken ? { Authorization: 'Bearer TOKEN' } : undefined,
            }),
          },
        ]
      : []),
  ]
  const [chosen, choose] = useState(json.value)
  const { value, hint, text } = forms.find((form) => form.value === chosen) ?? json
  return (
    <Modal title={hostActions.snippet.label} form onDismiss={close}>
      <p className="soft">Add this to the client's config, and restart the client.</p>
      <div className="form">
        <FormRow label="Form" hint={hint}>
          <Segmented label="Form" options={forms} value={value} onChange={choose} />
        </FormRow>
        <pre className="snippet" role="group" aria-label="Snippet">
          {text}
        </pre>
      </div>
      <ModalButtons dismiss="Close">
        <ActionButton look="primary" action={{ label: 'Copy', icon: Copy, run: () => copyText(text) }} />
      </ModalButtons>
    </Modal>
  )
}
