// What stands on a step's arrow.
import { formatDuration } from '../../../shared/format.ts'
import type { SequenceCall, Step } from '../../../shared/timeline.ts'
import { notificationLabel } from '../detail/notification-label.ts'
import { lineOf } from '../log/log-line.tsx'
import { STATUS_LOOKS } from '../status.tsx'
import { inShort } from '../table/cells.tsx'

const SHOWN_CHARACTERS = 300

export interface Wording {
  /** Such as the method. */
  lead: string
  name?: string | null
  rest?: string | null
  tone?: string
}

function answerWording(step: Step, call: SequenceCall): Wording {
  const name = call.name ?? call.method
  if (step.flags.includes('late-answer')) return { lead: 'late answer', name, tone: 'warning' }
  if (step.to === 'sluice' && call.requester !== 'sluice') return { lead: 'answer', name }
  if (step.round < call.rounds || call.durationMs === null)
    return { lead: 'input required', name, rest: `round ${step.round}` }
  const { tone } = STATUS_LOOKS[call.status]
  return {
    lead: call.status,
    name,
    rest: [formatDuration(call.durationMs), call.problem].filter(Boolean).join(' · '),
    tone: tone === 'ok' ? undefined : tone,
  }
}

function lineWording(step: Step): Wording {
  const { source, text, tone } = lineOf(step)
  return { lead: source === 'Sluice' ? '' : source, rest: text.slice(0, SHOWN_CHARACTERS), tone }
}

export function wordingOf(step: Step, calls: ReadonlyMap<number, SequenceCall>): Wording {
  const call = calls.get(step.call ?? 0)
  switch (step.kind) {
    case 'request':
      return {
        lead: call?.method ?? 'request',
        name: call?.name,
        rest: step.round > 1 ? `round ${step.round}` : inShort(call?.summary ?? ''),
      }
    case 'response':
      return call ? answerWording(step, call) : { lead: 'stray answer', tone: 'warning' }
    case 'outgoing':
      return { lead: call?.method ?? 'outgoing', name: call?.name, rest: call?.summary }
    case 'outgoing-end':
      return call ? answerWording(step, call) : { lead: 'outgoing' }
    case 'edit':
      return { lead: 'edited request', name: call?.name }
    case 'batch': {
      const names = step.batched.flatMap((id) => calls.get(id) ?? []).map((each) => each.name ?? each.method)
      return { lead: 'batch', rest: names.join(', ') }
    }
    case 'notification':
      if (call) return { lead: notificationLabel(step), name: call.name }
      if (step.method === 'notifications/message') return lineWording(step)
      return { lead: step.method ?? '', rest: lineOf(step).text.slice(step.method?.length, SHOWN_CHARACTERS) }
    case 'note':
      if (!call?.holds.some(({ from }) => from === step.at)) return lineWording(step)
      return { lead: 'held', name: call.name, rest: call.rule, tone: 'warning' }
    case 'gap':
    case 'noise':
    case 'stderr':
      return lineWording(step)
  }
}
