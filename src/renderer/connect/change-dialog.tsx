// Every change to a client's config passes through here: its diff first, then what came of it.
import { useCallback, useEffect, useState } from 'react'
import type { Change, Outcome, Plan } from '../../shared/clients.ts'
import { plural } from '../../shared/format.ts'
import { rpc } from '../api/connection.ts'
import { Modal, ModalButtons } from '../components/modal.tsx'
import { Loading } from '../components/placeholder.tsx'
import { Refusal } from '../components/refusal.tsx'
import { useRequest } from '../components/use-request.ts'
import { Applied } from './applied.tsx'
import { FileDiff } from './file-diff.tsx'
import { Remarks } from './remarks.tsx'
import { loadClients, useClients } from './state.ts'

const WORDS = {
  wrap: {
    verb: 'Connect',
    done: 'Connected',
    effect: 'A connected server runs through Sluice, with this window closed too.',
    nothing: 'No server is left to connect.',
  },
  unwrap: {
    verb: 'Disconnect',
    done: 'Disconnected',
    effect: 'A disconnected server is reached directly again. What was recorded stays.',
    nothing: 'No server is left to disconnect.',
  },
}

const close = () => useClients.setState({ change: null })

function serversIn(files: { servers: string[] }[]): string {
  const names = files.flatMap(({ servers }) => servers)
  return (names.length === 1 && names[0]) || plural(names.length, 'server')
}

function titleOf({ action }: Change, plan?: Plan, outcome?: Outcome): string {
  const { verb, done } = WORDS[action]
  if (outcome)
    return outcome.changed.length > 0 ? `${done} ${serversIn(outcome.changed)}` : 'Nothing was changed'
  if (!plan) return verb
  return plan.edits.length > 0 ? `${verb} ${serversIn(plan.edits)}?` : 'Nothing to change'
}

function Planned({ action, plan: { edits, skipped } }: { action: Change['action']; plan: Plan }) {
  const { effect, nothing } = WORDS[action]
  const backup =
    edits.length === 1 ? 'The file is backed up first.' : `The ${edits.length} files are backed up first.`
  // Above the diffs, since the button can be pressed without scrolling through them.
  const warnings = edits.flatMap(({ file, warnings: own }) =>
    own.map((reason) => ({ file, server: null, reason })),
  )
  return (
    <>
      <p className="soft">{edits.length > 0 ? `${effect} ${backup}` : nothing}</p>
      <Remarks tone="warning" title="Before you go on" items={warnings} />
      <Remarks tone="info" title="Left as it is" items={skipped} />
      {edits.map((edit) => (
        <FileDiff key={edit.file} edit={edit} />
      ))}
    </>
  )
}

export function ChangeDialog({ change }: { change: Change }) {
  const [{ plan, outcome }, setStep] = useState<{ plan?: Plan; outcome?: Outcome }>({})
  const { isBusy, error, send } = useRequest()

  const makePlan = useCallback(
    () => send(rpc.call('clients.plan', change).then((made) => setStep({ plan: made }))),
    [change, send],
  )
  useEffect(makePlan, [makePlan])

  const apply = ({ edits }: Plan) => {
    const stamps = Object.fromEntries(edits.map(({ file, stamp }) => [file, stamp]))
    const work = rpc.call('clients.apply', { ...change, stamps })
    send(work.then((result) => setStep({ outcome: result })).finally(loadClients))
  }

  const hasFailed = error !== undefined || (outcome?.failed.length ?? 0) > 0
  const toApply = !hasFailed && plan && plan.edits.length > 0 ? plan : undefined
  // Closing would hide the outcome of a write that is under way.
  const dismiss = () => !(isBusy && toApply) && close()
  // One button throughout, so that it keeps the focus from step to step.
  const next = hasFailed
    ? { label: 'Review again', run: makePlan }
    : toApply
      ? { label: WORDS[change.action].verb, run: () => apply(toApply) }
      : { label: 'Done', run: close }

  return (
    <Modal title={titleOf(change, plan, outcome)} form onDismiss={dismiss}>
      <div className="change" role="group" aria-label="Details" tabIndex={0}>
        <Refusal error={error} />
        {outcome && <Applied action={change.action} outcome={outcome} />}
        {plan && <Planned action={change.action} plan={plan} />}
        {!plan && !outcome && !hasFailed && <Loading />}
      </div>
      <ModalButtons dismiss={next.run === close && !isBusy ? null : outcome ? 'Close' : 'Cancel'}>
        {(plan || outcome || hasFailed) && (
          <button
            type="button"
            className="button primary"
            aria-disabled={isBusy}
            // The second half of a double click would answer the next step unseen.
            onClick={({ detail }) => !isBusy && detail < 2 && next.run()}
          >
            {next.label}
          </button>
        )}
      </ModalButtons>
    </Modal>
  )
}
