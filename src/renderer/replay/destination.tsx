import { useCallback } from 'react'
import { RadioGroup } from 'radix-ui'
import type { Destination, ReplayPlan, Subject } from '../../shared/replay.ts'
import { rpc } from '../api/connection.ts'
import { useRemote, type Remote } from '../api/use-remote.ts'
import { Marked } from '../servers/marked.tsx'
import { useSessions } from '../state/sessions.ts'
import { destinationOf, missingFor } from './consent.ts'
import { change, isBusy, type Replay } from './state.ts'

const LABELS: Record<Destination, string> = { live: 'Live session', fresh: 'Fresh copy' }
const DESTINATIONS = ['live', 'fresh'] as const

/** Made again when a session of the server starts or ends. */
export function usePlan(server: string, subject: Subject): Remote<ReplayPlan> {
  const live = useSessions(({ sessions }) =>
    [...(sessions?.values() ?? [])]
      .flatMap(({ id, name, ending }) => (name === server && !ending ? id : []))
      .join(),
  )
  const key = JSON.stringify({ subject, live })
  const load = useCallback(
    () => rpc.call('replay.prepare', { subject: (JSON.parse(key) as { subject: Subject }).subject }),
    [key],
  )
  return useRemote(load, () => false)
}

function Meaning({ plan, to }: { plan: ReplayPlan; to: Destination }) {
  if (to === 'live') return 'The client never sees the call.'
  return (
    plan.fresh && (
      <span title={plan.fresh.target}>
        {plan.fresh.kind === 'command' ? 'Starts ' : 'Connects to '}
        <Marked text={plan.fresh.target.slice(0, 500)} />
      </span>
    )
  )
}

interface Props {
  replay: Replay
  plan: ReplayPlan | undefined
  onStart: () => void
}

export function DestinationBar({ replay, plan, onStart }: Props) {
  const to = destinationOf(replay, plan)
  const blocked = DESTINATIONS.filter((each) => plan?.obstacles[each])
  const [missing] = plan && !blocked.includes(to) ? missingFor(plan, to) : []
  return (
    <div className="destination">
      <span className="soft">Send to</span>
      <RadioGroup.Root
        className="segmented"
        aria-label="Send to"
        value={to}
        disabled={isBusy(replay)}
        onValueChange={(chosen) => change(replay, { to: chosen as Destination, error: undefined })}
      >
        {DESTINATIONS.map((each) => (
          <RadioGroup.Item key={each} value={each} disabled={blocked.includes(each)}>
            {LABELS[each]}
          </RadioGroup.Item>
        ))}
      </RadioGroup.Root>
      <div className="small faint grow">
        {plan && !blocked.includes(to) && (
          <p className="clipped">
            <Meaning plan={plan} to={to} />
          </p>
        )}
      </div>
      {missing && !isBusy(replay) && (
        <button
          type="button"
          className="link"
          onClick={() => {
            change(replay, { wantsToBeAsked: true })
            onStart()
          }}
        >
          Send with {missing.kind === 'variable' || missing.kind === 'header' ? missing.kind : 'secret'}s…
        </button>
      )}
      {blocked.map((each) => (
        <p key={each} className={each === to ? 'small toned' : 'small faint'} data-tone="warning">
          {LABELS[each]} unavailable. {plan?.obstacles[each]}
        </p>
      ))}
    </div>
  )
}
