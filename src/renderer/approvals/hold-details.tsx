import { formatDuration, formatMoment, formatMoney } from '../../shared/format.ts'
import { isRevocable, type Hold, type ShownHold } from '../../shared/holds.ts'
import { prettyPrint } from '../../shared/json-text.ts'
import type { SessionRow } from '../../shared/model.ts'
import { ActionButton, ShortButton } from '../components/action-button.tsx'
import { Banner } from '../components/banner.tsx'
import { Diff } from '../components/diff.tsx'
import { Facts } from '../components/facts.tsx'
import { MenuButton } from '../components/menu-button.tsx'
import { RevealButton, RevealContext } from '../components/secrets.tsx'
import { useSession } from '../state/sessions.ts'
import { attempt } from '../state/toast.ts'
import { openSession } from '../traffic/jumps.ts'
import { Block } from '../traffic/preview/block.tsx'
import { REVEAL_ID, revoke, rulesFor, showKeeper } from './actions.ts'
import { Exact, ExactJson } from './exact.tsx'
import { GatewayLink, useGatewayOf } from './gateway-link.tsx'
import { useRevealed } from './use-revealed.ts'
import { contentOf, keeperOf, outcomeOf, subjectOf } from './wording.ts'

export function Outcome({ hold }: { hold: Hold }) {
  const { label, icon: Icon, tone } = outcomeOf(hold)
  return (
    <span className={tone ? 'status' : 'status faint'} data-tone={tone}>
      <Icon />
      <span className="clipped">{label}</span>
    </span>
  )
}

function factsOf(hold: Hold, gateway: SessionRow | undefined) {
  const { decidedAt, createdAt, kind } = hold
  return {
    By: hold.actor,
    Reason: hold.reason,
    Asked: formatMoment(createdAt),
    Settled:
      decidedAt && `${formatMoment(decidedAt)}, after ${formatDuration(Math.max(0, decidedAt - createdAt))}`,
    'Kept in':
      hold.scope !== 'always' ? null : hold.config !== null ? (
        <span className="mono">{hold.config}</span>
      ) : (
        <button type="button" className="link" onClick={() => attempt(showKeeper(hold))}>
          {keeperOf(hold)}
        </button>
      ),
    Server: `${hold.server} on ${hold.host}`,
    Client: hold.client,
    From: gateway ? <GatewayLink hold={hold} gateway={gateway} /> : null,
    [kind === 'approval' ? 'Rule' : 'Breakpoint']: hold.rule,
    'Policy file': hold.ruleFile && <span className="mono">{hold.ruleFile}</span>,
    Price: hold.price === null ? null : formatMoney(hold.price),
    Id: <span className="mono">{hold.id}</span>,
  }
}

export function HoldDetails({ hold }: { hold: ShownHold }) {
  const { shown, onMaskClick, button } = useRevealed(hold)
  const session = useSession(hold.session)
  const gateway = useGatewayOf(hold)
  const content = contentOf(hold)
  const rules = rulesFor(hold)
  return (
    <section className="stack" aria-label="Decision">
      <div className="bar spares-labels">
        <h2 className="clipped">
          <Exact text={subjectOf(hold)} />
        </h2>
        <Outcome hold={hold} />
        <span className="grow" />
        <RevealButton id={REVEAL_ID} {...button} />
        {rules.length > 0 && <MenuButton actions={rules}>Write a rule</MenuButton>}
        {session && <ShortButton action={openSession(session.id)} />}
      </div>
      {isRevocable(hold) && (
        <Banner tone="info" control={<ActionButton action={revoke(hold)} />}>
          No call has used this approval yet. It serves an identical retry until{' '}
          {formatMoment(hold.expiresAt)}.
        </Banner>
      )}
      <div className="scroller padded blocks hold-details" tabIndex={0}>
        <Facts facts={factsOf(hold, gateway)} />
        <RevealContext value={onMaskClick}>
          {shown.edited === null ? (
            <Block kind={content}>
              <ExactJson text={shown.arguments} label={content} />
            </Block>
          ) : (
            <div className="card editor-frame">
              <Diff
                language="json"
                before={{ label: `Original ${content.toLowerCase()}`, text: prettyPrint(shown.arguments) }}
                after={{ label: 'Edited', text: prettyPrint(shown.edited) }}
              />
            </div>
          )}
          {shown.answer !== null && (
            <Block kind="Answer">
              <ExactJson text={shown.answer} label="Answer" />
            </Block>
          )}
        </RevealContext>
      </div>
    </section>
  )
}
