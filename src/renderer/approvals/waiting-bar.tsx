import { ChevronLeft, ChevronRight, ChevronsDown, ChevronsUp, Hand } from 'lucide-react'
import { useMemo } from 'react'
import { formatBytes, formatMoney, plural } from '../../shared/format.ts'
import type { ShownHold } from '../../shared/holds.ts'
import { Facts } from '../components/facts.tsx'
import { LongText } from '../components/gradual.tsx'
import { IconButton } from '../components/icon-button.tsx'
import { Refusal } from '../components/refusal.tsx'
import { RevealButton, RevealContext } from '../components/secrets.tsx'
import { useRequest } from '../components/use-request.ts'
import './approvals.css'
import { Decisions } from './decisions.tsx'
import { Exact, ExactJson } from './exact.tsx'
import { hasHidden } from '../components/hidden-characters.ts'
import { GatewayLink, useGatewayOf } from './gateway-link.tsx'
import { HoldFormDialog } from './hold-form.tsx'
import { decide, stepThroughWaiting, useHolds } from './state.ts'
import { TimeLeft } from './time-left.tsx'
import { useRevealed } from './use-revealed.ts'
import { contentOf, subjectOf } from './wording.ts'

export const BAR_ID = 'waiting-call'

function Headline({ hold }: { hold: ShownHold }) {
  const client = useGatewayOf(hold)?.client ?? hold.client
  const name = (text: string) => (
    <bdi className="clipped strong" title={text}>
      <Exact text={text} />
    </bdi>
  )
  return (
    <h2 className="line grow">
      {hold.kind === 'approval' ? (
        <>
          {name(client ?? 'A client')} wants to {hold.price === null ? 'run' : 'pay for'}{' '}
        </>
      ) : (
        `Paused the ${hold.on === 'request' ? 'request to' : 'response from'} `
      )}
      {name(subjectOf(hold))} on {name(hold.server)}
      {hold.price !== null && <span className="price">{formatMoney(hold.price)}</span>}
    </h2>
  )
}

function Review({ hold }: { hold: ShownHold }) {
  const { shown, onMaskClick, button } = useRevealed(hold)
  const { isBusy, error, send } = useRequest()
  const gateway = useGatewayOf(hold)
  const isSuspect = useMemo(() => hasHidden(shown.arguments), [shown.arguments])
  const size = useMemo(() => formatBytes(new Blob([shown.arguments]).size), [shown.arguments])
  return (
    <>
      <div className="waiting-body">
        <div className="card block">
          <header>
            <span className="soft">{contentOf(hold)}</span>
            <span className="faint grow">{size}</span>
            {isSuspect && (
              <span className="toned hidden-warning" data-tone="error">
                Has hidden characters
              </span>
            )}
            <RevealButton {...button} />
          </header>
          <RevealContext value={onMaskClick}>
            <ExactJson text={shown.arguments} label={contentOf(hold)} />
          </RevealContext>
        </div>
        <div className="waiting-facts">
          <Facts
            facts={{
              [hold.kind === 'approval' ? 'Rule' : 'Breakpoint']: (
                <span title={hold.ruleFile ?? undefined}>{hold.rule}</span>
              ),
              Client: hold.kind === 'breakpoint' ? hold.client : null,
              From: gateway ? <GatewayLink hold={hold} gateway={gateway} /> : null,
              Machine: hold.host,
              Tool: hold.description ? (
                <span className="as-written">
                  <LongText text={hold.description} first={2000} as={Exact} />
                </span>
              ) : null,
            }}
          />
        </div>
      </div>
      <Refusal error={error} />
      <footer className="line">
        <TimeLeft hold={hold} />
        <Decisions hold={hold} isBusy={isBusy} onDecide={(decision) => send(decide(hold.id, decision))} />
      </footer>
    </>
  )
}

function Bar({ hold }: { hold: ShownHold }) {
  const { waiting, folded } = useHolds()
  const fold = {
    label: folded ? 'Show the waiting call' : 'Fold the waiting call away',
    icon: folded ? ChevronsUp : ChevronsDown,
    run: () => useHolds.setState({ folded: !folded }),
  }
  return (
    <section
      id={BAR_ID}
      className="waiting-bar"
      aria-label="Waiting call"
      data-tone="warning"
      data-several={waiting.length > 1 || undefined}
      tabIndex={-1}
    >
      <header className="line">
        <Hand className="toned" />
        <Headline hold={hold} />
        {waiting.length > 1 && (
          <>
            <IconButton
              action={{
                label: 'Previous waiting call',
                icon: ChevronLeft,
                run: () => stepThroughWaiting(-1),
              }}
            />
            <span className="soft">
              {waiting.indexOf(hold) + 1} of {waiting.length}
            </span>
            <IconButton
              action={{ label: 'Next waiting call', icon: ChevronRight, run: () => stepThroughWaiting(1) }}
            />
          </>
        )}
        <IconButton action={fold} />
      </header>
      {/* New buttons for each hold: neither the focus nor a press carries over to the next. */}
      {!folded && <Review key={hold.id} hold={hold} />}
    </section>
  )
}

export function WaitingBar() {
  const { waiting, current, form } = useHolds()
  const hold = waiting.find(({ id }) => id === current)
  return (
    <>
      <div className="visually-hidden" aria-live="polite">
        {hold && `${plural(waiting.length, 'call')} waiting for you`}
      </div>
      {hold && <Bar hold={hold} />}
      {form && <HoldFormDialog {...form} />}
    </>
  )
}
