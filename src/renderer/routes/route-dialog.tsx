import { useState } from 'react'
import { flushSync } from 'react-dom'
import { messageOf } from '../../shared/errors.ts'
import type { RouteConfig } from '../../shared/routes.ts'
import { rpc } from '../api/connection.ts'
import { Disclosure } from '../components/disclosure.tsx'
import { FormRow, TextField } from '../components/form.tsx'
import { Modal, ModalButtons } from '../components/modal.tsx'
import { Refusal } from '../components/refusal.tsx'
import { Segmented } from '../components/segmented.tsx'
import { draftOf, readDraft, type Draft, type ServerKind } from './draft.ts'
import { PairsField } from './pairs-field.tsx'
import { useRoutes } from './state.ts'

const KINDS = [
  { value: 'remote', label: 'Remote URL' },
  { value: 'command', label: 'Command' },
] as const
const TRANSPORTS = [
  { value: 'http', label: 'Streamable HTTP' },
  { value: 'sse', label: 'SSE' },
] as const

/** Ties a control to one field of the draft. */
type Bind = <Field extends keyof Draft>(
  field: Field,
) => { value: Draft[Field]; problem: string | undefined; onChange: (value: Draft[Field]) => void }

const close = () => useRoutes.setState({ editing: null })

function RemoteFields({ bind }: { bind: Bind }) {
  return (
    <>
      <TextField label="URL" className="mono" placeholder="https://example.com/mcp" {...bind('url')} />
      <PairsField label="Headers" noun="header" example="Authorization" {...bind('headers')} />
    </>
  )
}

function MoreRemoteFields({ bind }: { bind: Bind }) {
  const insecure = bind('insecure')
  const isInUse = (['caFile', 'insecure', 'clientId', 'scope'] as const).some((field) => bind(field).value)
  return (
    <Disclosure title="More: certificates and OAuth" startsOpen={isInUse}>
      <TextField
        label="CA file"
        className="mono"
        placeholder="A PEM file of extra authorities"
        {...bind('caFile')}
      />
      <FormRow label="" hint={insecure.value && 'Anyone on the network could then pose as the server.'}>
        <label className="check">
          <input
            type="checkbox"
            checked={insecure.value}
            onChange={(event) => insecure.onChange(event.target.checked)}
          />
          Skip certificate verification
        </label>
      </FormRow>
      <TextField
        label="OAuth client id"
        placeholder="Only if the server does not register clients"
        {...bind('clientId')}
      />
      <TextField label="OAuth scope" placeholder="What the server asks for" {...bind('scope')} />
    </Disclosure>
  )
}

function CommandFields({ bind }: { bind: Bind }) {
  return (
    <>
      <TextField
        label="Command"
        className="mono"
        placeholder="npx -y @modelcontextprotocol/server-everything"
        hint="Quote what has spaces. No shell runs it, so ~, * and $NAME stay as typed."
        {...bind('command')}
      />
      <TextField label="Working directory" className="mono" placeholder="Optional" {...bind('cwd')} />
      <PairsField label="Variables" noun="variable" example="API_KEY" {...bind('env')} />
    </>
  )
}

export function RouteDialog({ kind, config: before }: { kind: ServerKind; config?: RouteConfig }) {
  const [draft, setDraft] = useState(() => draftOf(kind, before))
  const [wasSubmitted, setSubmitted] = useState(false)
  const [isSaving, setSaving] = useState(false)
  const [refusal, setRefusal] = useState<string>()
  const isRunning = useRoutes(
    ({ routes }) => routes?.find(({ config }) => config.name === before?.name)?.state === 'running',
  )
  const { config, problems } = readDraft(draft)
  const isRemote = draft.kind === 'remote'

  const bind: Bind = (field) => ({
    value: draft[field],
    problem: wasSubmitted ? problems[field] : undefined,
    onChange(value) {
      setRefusal(undefined)
      setDraft((now) => ({ ...now, [field]: value }))
    },
  })

  const save = (form: HTMLFormElement) => {
    flushSync(() => setSubmitted(true))
    if (!config) return form.querySelector<HTMLElement>('[aria-invalid=true]')?.focus()
    setSaving(true)
    rpc.call('routes.save', { route: config, replaces: before?.name }).then(close, (error: unknown) => {
      setRefusal(messageOf(error))
      setSaving(false)
    })
  }

  return (
    <Modal title={before ? 'Edit the route' : 'Add a route'} form onDismiss={close}>
      <form
        className="form"
        onSubmit={(event) => {
          event.preventDefault()
          save(event.currentTarget)
        }}
      >
        <TextField label="Name" placeholder="What its traffic is listed under" {...bind('name')} />
        <FormRow label="Server">
          <Segmented label="Kind of server" options={KINDS} {...bind('kind')} />
        </FormRow>
        {isRemote ? <RemoteFields bind={bind} /> : <CommandFields bind={bind} />}
        <FormRow
          label="Transport"
          hint={isRemote ? 'The client and the server must both speak it.' : 'What the client speaks.'}
        >
          <Segmented label="Transport" options={TRANSPORTS} {...bind('transport')} />
        </FormRow>
        <TextField
          label="Local port"
          inputMode="numeric"
          placeholder="Any free port, kept from then on"
          {...bind('port')}
        />
        {isRemote && <MoreRemoteFields bind={bind} />}
        <Refusal error={refusal} />
        <ModalButtons dismiss="Cancel">
          <button type="submit" className="button primary" disabled={isSaving}>
            {before ? `Save and ${isRunning ? 'restart' : 'start'}` : 'Add and start'}
          </button>
        </ModalButtons>
      </form>
    </Modal>
  )
}
