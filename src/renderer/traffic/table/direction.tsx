import { Cable, CornerDownLeft, CornerDownRight, Send } from 'lucide-react'
import { isInnerCall, isOutgoing, type CallRow, type Parent } from '../../../shared/model.ts'

const NESTING: Record<Parent['basis'], string> = {
  exact: "That call's HTTP response carried this request.",
  inferred: 'It was the only call that the server was working on.',
  uncertain: 'Several calls were open, and this was the newest.',
}

/** Why a call has the parent that it has. */
export const nestingOf = (call: CallRow): string =>
  call.parent?.basis === 'uncertain' && isOutgoing(call) && call.method !== 'http' && call.method !== 'grpc'
    ? 'Several calls were open, or several copies of the server share the port.'
    : NESTING[call.parent?.basis ?? 'exact']

export function originOf(call: CallRow): string {
  const { requester, parent } = call
  if (isInnerCall(call)) return 'Called through the gateway'
  if (requester !== 'server') return 'Asked by Sluice'
  const during =
    parent?.basis === 'uncertain' ? ', during one of several calls' : parent ? ', during a call' : ''
  return `${isOutgoing(call) ? 'An outgoing call of the server' : 'Asked by the server'}${during}`
}

/** Marks a request that the client did not send, and indents one that another call caused. */
export function Direction({ call }: { call: CallRow }) {
  const { requester, parent } = call
  if (requester === 'client' && !parent) return null
  const isUncertain = parent?.basis === 'uncertain'
  const label = originOf(call)
  return (
    <span className="direction" data-nested={parent?.basis} role="img" aria-label={label} title={label}>
      {parent ? (
        <CornerDownRight />
      ) : requester === 'sluice' ? (
        <Send />
      ) : isOutgoing(call) ? (
        <Cable />
      ) : (
        <CornerDownLeft />
      )}
      {isUncertain && '?'}
    </span>
  )
}
