// The decisions that take some typing.
import { lazy, Suspense, useCallback, useState, type ReactNode } from 'react'
import type { Input } from '../../shared/api.ts'
import type { ShownHold } from '../../shared/holds.ts'
import { prettyPrint, textAt } from '../../shared/json-text.ts'
import { rpc } from '../api/connection.ts'
import { useRemote } from '../api/use-remote.ts'
import { Banner } from '../components/banner.tsx'
import '../components/editors.css'
import { Modal, ModalButtons } from '../components/modal.tsx'
import { Awaited, Loading } from '../components/placeholder.tsx'
import { Refusal } from '../components/refusal.tsx'
import { useRequest } from '../components/use-request.ts'
import { spellHidden } from '../components/hidden-characters.ts'
import { decide, useHolds, type HoldForm } from './state.ts'
import { TimeLeft } from './time-left.tsx'
import { contentOf, outcomeOf, subjectOf } from './wording.ts'

const JsonEditor = lazy(() => import('../components/json-editor.tsx'))

const LONGEST_REASON = 2000
const EMPTY_TOOL_RESULT = '{"content":[{"type":"text","text":""}]}'

const close = () => useHolds.setState({ form: null })

interface FormProps {
  hold: ShownHold
  title: string
  submit: string
  /** Undefined while there is nothing to submit. */
  decision: Input<'holds.decide'>['decision'] | undefined
  children: ReactNode
}

function Form({ hold, title, submit, decision, children }: FormProps) {
  const latest = useHolds(({ holds }) => holds?.find(({ id }) => id === hold.id)) ?? hold
  const { isBusy, error, send } = useRequest()
  const waits = latest.status === 'pending'
  return (
    <Modal title={spellHidden(title)} form onDismiss={close}>
      <form
        className="hold-form"
        onSubmit={(event) => {
          event.preventDefault()
          if (decision) send(decide(hold.id, decision).then(close))
        }}
      >
        {children}
        <div className="blocks">
          {waits || isBusy ? (
            <Refusal error={error} />
          ) : (
            <Banner tone="warning">
              This call no longer waits: {outcomeOf(latest).label.toLowerCase()}.
            </Banner>
          )}
        </div>
        <ModalButtons dismiss="Cancel" note={waits && <TimeLeft hold={hold} />}>
          <button
            type="submit"
            className={decision?.verdict === 'deny' ? 'button danger' : 'button primary'}
            disabled={!decision || !waits || isBusy}
          >
            {submit}
          </button>
        </ModalButtons>
      </form>
    </Modal>
  )
}

function DenyForm({ hold, scope }: { hold: ShownHold; scope: 'once' | 'always' }) {
  const [reason, setReason] = useState('')
  const verb = scope === 'always' ? 'Always deny' : 'Deny'
  return (
    <Form
      hold={hold}
      title={`${verb} ${subjectOf(hold)}`}
      submit={verb}
      decision={{ verdict: 'deny', scope, reason: reason.trim() || undefined }}
    >
      <p className="soft">
        {scope === 'always' && `This adds a rule to the policy of ${hold.server}. `}
        The agent reads the reason, so say what it should do instead.
      </p>
      <label className="field">
        <input
          aria-label="Reason"
          placeholder="Write to the drafts folder instead"
          maxLength={LONGEST_REASON}
          value={reason}
          onChange={(event) => setReason(event.target.value)}
        />
      </label>
    </Form>
  )
}

function answerToStartFrom({ on, method, arguments: message }: ShownHold): string {
  const result = on === 'response' ? textAt(message, ['result']) : undefined
  return result ?? (method === 'tools/call' ? EMPTY_TOOL_RESULT : '{}')
}

function JsonForm({ hold, isAnswer }: { hold: ShownHold; isAnswer: boolean }) {
  // An edit of the masked text would send the masks on.
  const load = useCallback(() => rpc.call('holds.get', { id: hold.id, reveal: true }), [hold.id])
  const { data: revealed, error, reload } = useRemote(load, () => false)
  const [typed, setTyped] = useState<string>()
  const original = revealed && prettyPrint(isAnswer ? answerToStartFrom(revealed) : revealed.arguments)
  const text = typed ?? original
  const schema = hold.kind === 'approval' ? hold.inputSchema : null
  const label = isAnswer ? 'Result' : contentOf(hold)
  const edited = text === original ? undefined : text
  return (
    <Form
      hold={hold}
      title={`${isAnswer ? 'Answer' : `Edit the ${label.toLowerCase()} of`} ${subjectOf(hold)}`}
      submit={
        isAnswer
          ? 'Send the answer'
          : hold.kind === 'approval'
            ? 'Allow with this edit'
            : 'Forward with this edit'
      }
      decision={
        text === undefined
          ? undefined
          : isAnswer
            ? { verdict: 'answer', result: text }
            : { verdict: 'allow', edited }
      }
    >
      <p className="soft">
        {isAnswer
          ? `The client gets this result ${hold.on === 'request' ? 'and the server is not asked' : "in place of the server's"}.`
          : 'The record keeps both the original and your edit.'}
        {schema !== null && " It is checked against the tool's schema."}
      </p>
      <div className="card editor-frame">
        {text === undefined ? (
          <Awaited what="the call" error={error} reload={reload} />
        ) : (
          <Suspense fallback={<Loading />}>
            <JsonEditor label={label} text={text} schema={schema} onChange={setTyped} />
          </Suspense>
        )}
      </div>
    </Form>
  )
}

export function HoldFormDialog({ kind, hold }: { kind: HoldForm; hold: ShownHold }) {
  if (kind === 'edit' || kind === 'answer') return <JsonForm hold={hold} isAnswer={kind === 'answer'} />
  return <DenyForm hold={hold} scope={kind === 'deny' ? 'once' : 'always'} />
}
