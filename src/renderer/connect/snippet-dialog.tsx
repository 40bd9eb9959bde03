import { Copy } from 'lucide-react'
import { useState } from 'react'
import { messageOf } from '../../shared/errors.ts'
import { ActionButton } from '../components/action-button.tsx'
import { FormRow, TextField } from '../components/form.tsx'
import { Modal, ModalButtons } from '../components/modal.tsx'
import { Segmented } from '../components/segmented.tsx'
import { copyText } from '../state/toast.ts'
import { openSnippet } from './actions.ts'
import { listed } from './inventory.ts'
import { snippetFor } from './snippet.ts'
import { useClients } from './state.ts'

const EXAMPLE = { name: 'my-server', server: 'npx -y @modelcontextprotocol/server-everything' }
const FORMS = [
  { value: 'json', label: 'Client config' },
  { value: 'line', label: 'Command' },
] as const

const close = () => useClients.setState({ isSnippetOpen: false })

function read(launcher: string, name: string, server: string) {
  try {
    return { snippet: snippetFor(launcher, name.trim() || EXAMPLE.name, server.trim() || EXAMPLE.server) }
  } catch (error) {
    return { problem: messageOf(error) }
  }
}

export function SnippetDialog({ launcher }: { launcher: string }) {
  const [server, setServer] = useState('')
  const [name, setName] = useState('')
  const [form, setForm] = useState<'json' | 'line'>('json')
  const { snippet, problem } = read(launcher, name, server)
  const missing = form === 'line' ? (snippet?.variables ?? []) : []
  return (
    <Modal title={openSnippet.label} form onDismiss={close}>
      <p className="soft">
        Put this in place of the server's entry in the client's config, and restart the client.
      </p>
      <div className="form">
        <TextField
          label="Command or URL"
          className="mono"
          placeholder={EXAMPLE.server}
          hint="Quote what has spaces. Keep the variables that the entry has now."
          problem={problem}
          value={server}
          onChange={setServer}
        />
        <TextField label="Name" placeholder={EXAMPLE.name} value={name} onChange={setName} />
        <FormRow label="Form" hint={missing.length > 0 && `Set ${listed(missing)} in the client.`}>
          <Segmented label="Form" options={FORMS} value={form} onChange={setForm} />
        </FormRow>
        {snippet && (
          <pre className="snippet" role="group" aria-label="Snippet">
            {snippet[form]}
          </pre>
        )}
      </div>
      <ModalButtons dismiss="Close">
        {snippet && (
          <ActionButton
            look="primary"
            action={{ label: 'Copy', icon: Copy, run: () => copyText(snippet[form]) }}
          />
        )}
      </ModalButtons>
    </Modal>
  )
}
