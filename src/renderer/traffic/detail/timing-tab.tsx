import { formatBytes, formatDate, formatDuration, formatTime } from '../../../shared/format.ts'
import type { CallDetail, FrameBody } from '../../../shared/model.ts'
import { Facts } from '../../components/facts.tsx'
import { messageIn } from '../../components/json.ts'
import { useNow } from '../../state/use-now.ts'
import { isOpen, STATUS_LOOKS, tickInterval } from '../status.tsx'
import { percent } from '../table/waterfall.tsx'
import { Omitted } from './omitted.tsx'
import { roundsOf } from './rounds.ts'

/** A stretch of time or, with no end, a moment. */
interface Step {
  label: string
  start: number
  end?: number
  tone?: string
  isHeld?: boolean
}

function notificationLabel({ method, text }: FrameBody): string {
  const params = messageIn(text).get('params')
  const [progress, total, message, reason] = ['progress', 'total', 'message', 'reason'].map((key) =>
    params?.get(key)?.display.slice(0, 200),
  )
  if (method === 'notifications/cancelled') return reason ? `Cancelled: ${reason}` : 'Cancelled'
  if (method !== 'notifications/progress') return method ?? 'Notification'
  return `Progress ${progress ?? ''}${total ? ` of ${total}` : ''}${message ? `: ${message}` : ''}`
}

const beginsHold = ({ kind, text }: FrameBody) => kind === 'note' && /^(Held for|Stopped at)/.test(text)

/** A hold lasts until Sluice's next word on the call. */
const holdsIn = (frames: FrameBody[], end: number) =>
  frames.filter(beginsHold).map(({ seq, at }) => ({
    label: 'Waiting for a person',
    start: at,
    end:
      frames.find((next) => next.seq > seq && next.from === 'sluice' && next.kind !== 'notification')?.at ??
      end,
    isHeld: true,
  }))

function stepsOf({ call, frames, http }: CallDetail, end: number): Step[] {
  const rounds = roundsOf(frames)
  const [asker, answerer] = call.requester === 'server' ? ['server', 'client'] : ['client', 'server']
  const holds = holdsIn(frames, end)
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
        tone: 'warning',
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
    .filter((frame) => !beginsHold(frame))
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
  return [...holds, ...bySluice, ...spans, ...firstBytes, ...moments].sort((a, b) => a.start - b.start)
}

export function TimingTab({ detail }: { detail: CallDetail }) {
  const { call, frames, rpcIds } = detail
  const now = useNow(tickInterval([call]))
  const end = Math.max(frames.at(-1)?.at ?? call.startedAt, isOpen(call) ? now : 0)
  const share = (ms: number) => percent(ms / Math.max(end - call.startedAt, 0.001))
  return (
    <div className="scroller padded blocks">
      <ol className="timeline" aria-label="Time line">
        {stepsOf(detail, end).map((step, index) => (
          <li key={index} data-moment={step.end === undefined || undefined}>
            <span className="clipped" title={step.label}>
              {step.label}
            </span>
            <span className="track">
              <span
                className="span"
                data-tone={step.tone}
                data-held={step.isHeld}
                style={{
                  left: share(step.start - call.startedAt),
                  width: step.end && share(step.end - step.start),
                }}
              />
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
          [rpcIds.length > 1 ? 'JSON-RPC ids' : 'JSON-RPC id']: (
            <span className="mono">{rpcIds.join(', ')}</span>
          ),
        }}
      />
    </div>
  )
}
