import { useState, type SubmitEvent } from 'react'
import type { GatewaySetup } from '../../shared/gateway-setup.ts'
import { rpc } from '../api/connection.ts'
import { FormRow, TextField } from '../components/form.tsx'
import { Modal, ModalButtons } from '../components/modal.tsx'
import { Refusal } from '../components/refusal.tsx'
import { Segmented } from '../components/segmented.tsx'
import { useRequest } from '../components/use-request.ts'
import { attempt } from '../state/toast.ts'
import { changeSetup, showDialog, startGateway, useGateway } from './state.ts'

const MODES = [
  { value: 'lua', label: 'Lua' },
  { value: 'direct', label: 'Direct' },
] as const
const HINTS = {
  lua: 'Clients see five tools, and call the rest from scripts.',
  direct: 'Clients see every tool, as SERVER__TOOL. That saves no tokens.',
}

const close = () => showDialog(null)

export function OptionsDialog({ setup }: { setup: GatewaySetup }) {
  const [typed, setTyped] = useState(setup.port === 0 ? '' : String(setup.port))
  const [tools, setTools] = useState(setup.tools)
  const hasFailed = useGateway(({ status }) => status?.state === 'failed')
  const { isBusy, error, send } = useRequest()
  const port = Number(typed)
  const problem =
    /^\s*\d*\s*$/.test(typed) && port <= 65_535 ? undefined : 'The port must be a whole number up to 65535.'

  const save = async () => {
    await changeSetup(rpc.call('gatewaySetup.update', { port, tools }))
    close()
    if (hasFailed) attempt(startGateway())
  }
  const submit = (event: SubmitEvent) => {
    event.preventDefault()
    if (!problem && !isBusy) send(save())
  }
  return (
    <Modal title="Gateway options" form onDismiss={close}>
      <form className="form" onSubmit={submit}>
        <TextField
          label="Port"
          inputMode="numeric"
          placeholder="A free one"
          hint="Leave it empty to take a free port, which is then kept."
          problem={problem}
          value={typed}
          onChange={setTyped}
        />
        <FormRow label="Tools" hint={HINTS[tools]}>
          <Segmented label="Tools" options={MODES} value={tools} onChange={setTools} />
        </FormRow>
        <FormRow label="File" hint="It also takes servers of your own, and limits for scripts.">
          <p className="mono soft as-written gateway-file">{setup.file}</p>
        </FormRow>
        <Refusal error={error} />
        <ModalButtons dismiss="Cancel">
          <button type="submit" className="button primary">
            {hasFailed ? 'Save and start' : 'Save'}
          </button>
        </ModalButtons>
      </form>
    </Modal>
  )
}
