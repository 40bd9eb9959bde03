import { lazy, Suspense, useCallback, useState } from 'react'
import type { CallRow } from '../../shared/model.ts'
import { MASK } from '../../shared/secrets.ts'
import { rpc } from '../api/connection.ts'
import { useRemote } from '../api/use-remote.ts'
import { FormRow, TextField } from '../components/form.tsx'
import { Modal, ModalButtons } from '../components/modal.tsx'
import { Awaited, Loading } from '../components/placeholder.tsx'
import { Refusal } from '../components/refusal.tsx'
import { Segmented } from '../components/segmented.tsx'
import { useRequest } from '../components/use-request.ts'
import { useSession } from '../state/sessions.ts'
import { draftOf, readDraft, startingAnswer, type Draft } from './draft.ts'
import './overrides.css'
import { KIND_LABELS, showOverrides, useOverrides, type Kind } from './state.ts'

const JsonEditor = lazy(() => import('../components/json-editor.tsx'))

const KINDS = Object.entries(KIND_LABELS).map(([value, label]) => ({ value: value as Kind, label }))
const ARGUMENTS = [
  { value: 'these', label: 'These arguments' },
  { value: 'any', label: 'Any arguments' },
] as const
const SESSIONS = [
  { value: 'this', label: 'This session' },
  { value: 'any', label: 'This server' },
] as const
const HINTS: Record<Kind, string> = {
  answer: 'The client gets this response, and the server is not asked.',
  delay: 'The call waits, then goes on. Other calls do not wait for it.',
  'tool-error': 'A failed tool result, which the model reads. The server is not asked.',
  'rpc-error': 'A protocol error, which the client handles. The server is not asked.',
}

const close = () => useOverrides.setState({ adding: null })

function Form({ kind, call }: { kind: Kind; call?: CallRow }) {
  const isLive = useSession(call?.session ?? null)?.ending === null
  const [draft, setDraft] = useState(() => draftOf(kind, call, isLive))
  const [typed, setTyped] = useState<string>()
  const recorded = useRemote(
    useCallback(() => startingAnswer(call), [call]),
    () => false,
  )
  const { error, isBusy, send } = useRequest()
  const answer = typed ?? recorded.data
  const isAnswer = draft.kind === 'answer'
  const kinds = KINDS.filter(({ value }) => value !== 'tool-error' || !call || call.method === 'tools/call')

  const bind = <Field extends keyof Draft>(field: Field) => ({
    value: draft[field],
    onChange: (value: Draft[Field]) => setDraft((now) => ({ ...now, [field]: value })),
  })
  const add = async () => {
    showOverrides(await rpc.call('overrides.add', readDraft(draft, answer ?? '', call)))
    close()
  }

  return (
    <Modal title={call ? `Override ${call.name ?? call.method}` : 'Add an override'} form onDismiss={close}>
      <form
        className="form override-form"
        onSubmit={(event) => {
          event.preventDefault()
          send(add())
        }}
      >
        <TextField
          label="Calls that match"
          className="mono"
          placeholder="server:files tool:write_*"
          {...bind('filter')}
        />
        {call && (
          <FormRow label="With">
            <Segmented label="Arguments" options={ARGUMENTS} {...bind('arguments')} />
          </FormRow>
        )}
        {isLive && (
          <FormRow label="In">
            <Segmented label="Sessions" options={SESSIONS} {...bind('sessions')} />
          </FormRow>
        )}
        <TextField
          label="Times"
          inputMode="numeric"
          placeholder="Always, until Sluice closes"
          {...bind('times')}
        />
        <FormRow label="Effect" hint={HINTS[draft.kind]}>
          <Segmented label="Effect" options={kinds} {...bind('kind')} />
        </FormRow>
        {draft.kind === 'delay' && <TextField label="Wait for" placeholder="2s" {...bind('delay')} />}
        {draft.kind === 'rpc-error' && <TextField label="Code" className="mono" {...bind('code')} />}
        {draft.kind.endsWith('error') && <TextField label="Message" {...bind('message')} />}
        {isAnswer && (
          <div className="card editor-frame">
            {answer === undefined ? (
              <Awaited what="the call" error={recorded.error} reload={recorded.reload} />
            ) : (
              <Suspense fallback={<Loading />}>
                <JsonEditor label="Response" text={answer} schema={null} onChange={setTyped} />
              </Suspense>
            )}
          </div>
        )}
        {isAnswer && answer?.includes(MASK) && (
          <p className="form-note faint">
            A masked value that you leave as it is goes out as it was recorded.
          </p>
        )}
        <Refusal error={error} />
        <ModalButtons dismiss="Cancel">
          <button
            type="submit"
            className="button primary"
            disabled={isBusy || (isAnswer && answer === undefined)}
          >
            Turn on
          </button>
        </ModalButtons>
      </form>
    </Modal>
  )
}

export function OverrideDialog() {
  const adding = useOverrides((state) => state.adding)
  return adding && <Form {...adding} />
}
