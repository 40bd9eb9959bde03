import type { CSSProperties } from 'react'
import { formatBriefDuration, formatTime } from '../../../shared/format.ts'
import type { Origin } from '../../../shared/model.ts'
import type { SequenceCall, Step } from '../../../shared/timeline.ts'
import { spellHidden } from '../../components/hidden-characters.ts'
import { senderOf } from '../detail/sender.ts'
import { Direction } from '../table/direction.tsx'
import type { Activation } from './activations.ts'
import { callIdOf, chooseStep } from './step-list.ts'
import { wordingOf } from './wording.ts'

const LANE_PIXELS = 7
const ORDER: Record<Origin, number> = { client: 0, sluice: 1, server: 2, stderr: 2 }

/** Where a lifeline, or one of its bars, stands. Bars pile up away from the arrows. */
export function placeOf(side: Origin, lane = 0): string {
  const line = ['0%', '50%', '100%'][ORDER[side]]
  return `calc(${line} + ${(side === 'client' ? -lane : lane) * LANE_PIXELS}px)`
}

interface Props {
  step: Step
  position: number
  calls: ReadonlyMap<number, SequenceCall>
  /** Those of its call that it touches. */
  bars: Activation[]
  isChosen: boolean
  isRelated: boolean
}

export function StepRow({ step, position, calls, bars, isChosen, isRelated }: Props) {
  const { from, to, kind, gapMs } = step
  const call = calls.get(callIdOf(step) ?? 0)
  const { lead, name, rest, tone } = wordingOf(step, calls)
  const isLeftward = to !== null && ORDER[to] < ORDER[from]
  const [left, right] = (isLeftward ? [to, from] : [from, to ?? from]).map((side) =>
    placeOf(side, bars.find(({ on }) => on === side)?.lane),
  )
  /** How far the arrow reaches past a lifeline, which its label must keep clear of. */
  const laneOn = (side: Origin) =>
    `${(side === from || side === to ? (bars.find(({ on }) => on === side)?.lane ?? 0) : 0) * LANE_PIXELS}px`
  const route = to ? `From ${senderOf(from)} to ${senderOf(to)}: ` : from === 'sluice' ? 'Sluice: ' : ''
  return (
    <div
      id={`step-${position}`}
      className="step"
      role="row"
      aria-rowindex={position + 2}
      aria-selected={isChosen}
      data-related={isRelated || undefined}
      data-filtered={call?.matches === false || undefined}
      onMouseDown={(event) => event.button === 0 && chooseStep(position)}
    >
      <div role="gridcell" className="soft">
        {formatTime(step.at)}
      </div>
      <div role="gridcell" className={(gapMs ?? 0) >= 1000 ? 'strong' : 'faint'}>
        {gapMs !== null && `+${formatBriefDuration(gapMs)}`}
      </div>
      <div role="gridcell" className="lifelines">
        <div
          className={to ? 'arrow' : 'aside'}
          data-kind={kind}
          data-from={from}
          data-leftward={isLeftward || undefined}
          data-tone={tone}
          style={
            {
              '--left': left,
              '--right': right,
              '--left-lane': laneOn('client'),
              '--right-lane': laneOn('server'),
            } as CSSProperties
          }
        >
          <span className="step-label" title={[lead, name, rest].filter(Boolean).join(' ')}>
            <span className="visually-hidden">{route}</span>
            {call?.parent && kind === 'request' && <Direction call={call} />}
            <span className="clipped">
              {lead && <span className="step-lead">{spellHidden(lead)} </span>}
              {name && <bdi className="strong">{spellHidden(name)} </bdi>}
              {rest && <bdi className="step-rest">{spellHidden(rest)}</bdi>}
            </span>
          </span>
        </div>
      </div>
    </div>
  )
}
