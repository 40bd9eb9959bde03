import { formatBytes, formatDate, formatDuration, formatTime } from '../../../shared/format.ts'
import { isInnerCall, isOutgoing, type CallDetail, type CallRow } from '../../../shared/model.ts'
import type { Stretch } from '../../../shared/timeline.ts'
import { Facts } from '../../components/facts.tsx'
import { useNow } from '../../state/use-now.ts'
import { elapsed, isOpen, STATUS_LOOKS, tickInterval } from '../status.tsx'
import { percent } from '../time-ticks.ts'
import { useMarks } from '../use-marks.ts'
import { notificationLabel } from './notification-label.ts'
import { Omitted } from './omitted.tsx'
import { CallLink, useRelatives } from './relatives.tsx'
import { roundsOf } from './rounds.ts'

/** A stretch of time or, with no end, a moment. */
interface Step {
  label: string
  start: number
  end?: number
  tone?: string
  isHeld?: boolean
  isTurn?: boolean
  child?: CallRow
}

function stepsOf(
  { call, frames, http }: CallDetail,
  held: Stretch[],
  children: CallRow[],
  end: number,
): Step[] {
  const rounds = roundsOf(frames)
  const [asker, answerer] =
    call.requester === 'server' ? ['server', isOutgoing(call) ? 'service' : 'client'] : ['client', 'server']
  const holds = held.map(({ from, to }) => ({
    label: 'Waiting for a person',
    start: from,
    end: to ?? end,
    isHeld: true,
  }))
  const nested = children.map((child) => ({
    label: isInnerCall(child)
      ? `${child.server} · ${child.name ?? child.method}`
      : `${child.method}${child.parent?.basis === 'uncertain' ? ' (uncertain)' : ''}${isOutgoing(child) ? ` · ${child.name ?? ''}` : ''}`,
    start: child.startedAt,
    end: Math.min(end, child.startedAt + (elapsed(child, end) ?? Infinity)),
    tone: STATUS_LOOKS[child.status].tone,
    child,
  }))
  const spans = rounds.flatMap(({ request, response, replaced }, index) => {
    const next = rounds[index + 1]
    const answeredAt = (replaced ?? response)?.at ?? end
    const hold = holds.findLast(({ start }) => start >= request.at && start < answeredAt)
    const wasNeverSent = call.status === 'held' ? !response : (replaced ?? response)?.from === 'sluice'
    if (hold && wasNeverSent) return []
    const steps: Step[] = [
      {
        label:
          rounds.length > 1
            ? `Round ${index + 1}: waiting for the ${answerer}`
            : `Waiting for the ${answerer}`,
        start: hold?.end ?? request.at,
        end: answeredAt,
        tone: next ? 'ok' : STATUS_LOOKS[call.status].tone,
      },
    ]
    if (response && (next || call.status === 'pending'))
      steps.push({
        label: `Waiting for the ${asker}'s input`,
        start: response.at,
        end: next?.request.at ?? end,
        isTurn: true,
      })
    return steps
  })
  const moments = frames
    .filter((frame) => frame.kind === 'notification')
    .map((frame) => ({
      label: notificationLabel(frame),
      start: frame.at,
      tone: frame.method === 'notifications/cancelled' ? 'warning' : 'ok',
    }))
  const bySluice = frames
    .filter(({ from, kind }) => from === 'sluice' && (kind === 'note' || kind === 'response'))
    .filter(({ at }) => !held.some(({ from }) => from === at))
    .map(({ kind, text, at }) => ({
      label: kind === 'note' ? (call.rule === null ? `Ended: ${text}` : text) : 'Answered by Sluice',
      start: at,
      tone: STATUS_LOOKS[call.status].tone,
    }))
  const firstBytes = http
    .filter(({ firstByteMs }) => firstByteMs !== null)
    .map(({ status, startedAt, firstByteMs }) => ({
      label: `First byte: HTTP ${status}`,
      start: Math.min(end, startedAt + (firstByteMs ?? 0)),
      tone: 'ok',
    }))
  return [...holds, ...bySluice, ...spans, ...nested, ...firstBytes, ...moments].sort(
    (a, b) => a.start - b.start,
  )
}

export function TimingTab({ detail }: { detail: CallDetail }) {
  const { call, frames, rpcIds } = detail
  const now = useNow(tickInterval([call]))
  const children = useRelatives(call.id)?.children ?? []
  const marks = useMarks([call, ...children])
  const holdsOf = (row: CallRow | undefined) => (row && marks.get(row.id)?.holds) ?? []
  const end = Math.max(frames.at(-1)?.at ?? call.startedAt, isOpen(call) ? now : 0)
  const share = (ms: number) => percent(ms / Math.max(end - call.startedAt, 0.001))
  return (
    <div className="scroller padded blocks" tabIndex={0}>
      <ol className="timeline" aria-label="Time line">
        {stepsOf(detail, holdsOf(call), children, end).map((step, index) => (
          <li key={index} data-moment={step.end === undefined || undefined} data-nested={step.child && true}>
            <span className="clipped" title={step.label}>
              {step.child ? <CallLink call={step.child} label={step.label} /> : step.label}
            </span>
            <span className="track">
              <span
                className="span"
                data-tone={step.tone}
                data-held={step.isHeld}
                data-turn={step.isTurn}
                style={{
                  left: share(step.start - call.startedAt),
                  width: step.end && share(step.end - step.start),
                }}
              />
              {holdsOf(step.child).map(({ from, to }) => (
                <span
                  key={from}
                  className="span"
                  data-held
                  title="Waiting for a person"
                  style={{
                    left: share(from - call.startedAt),
                    width: share(Math.min(to ?? end, end) - from),
                  }}
                />
              ))}
            </span>
            <span>
              {step.end === undefined
                ? `at ${formatDuration(step.start - call.startedAt)}`
                : formatDuration(step.end - step.start)}
            </span>
          </li>
        ))}
      </ol>
      <Omitted count={detail.omittedFrames} />
      <Facts
        facts={{
          Started: `${formatDate(call.startedAt)} ${formatTime(call.startedAt)}`,
          Took: call.durationMs === null ? null : formatDuration(call.durationMs),
          'Of that, held': call.heldMs > 0 ? formatDuration(call.heldMs) : null,
          Rule: call.rule,
          Request: formatBytes(call.requestBytes),
          Response: call.responseBytes > 0 ? formatBytes(call.responseBytes) : null,
          [rpcIds.length > 1 ? 'JSON-RPC ids' : 'JSON-RPC id']: isOutgoing(call) ? null : (
            <span className="mono">{rpcIds.join(', ')}</span>
          ),
        }}
      />
    </div>
  )
}
