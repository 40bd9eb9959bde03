import { CornerDownLeft, CornerDownRight, Send } from 'lucide-react'
import { isInnerCall, type CallRow, type Parent } from '../../../shared/model.ts'

export const NESTING: Record<Parent['basis'], string> = {
  exact: "That call's HTTP response carried this request.",
  inferred: 'It was the only call that the server was working on.',
  uncertain: 'Several calls were open, and this was the newest.',
}

export const INNER_CALL = 'Called through the gateway'

/** Marks a request that the client did not send, and indents one that another call caused. */
export function Direction({ call }: { call: CallRow }) {
  const { requester, parent } = call
  if (requester === 'client' && !parent) return null
  const isUncertain = parent?.basis === 'uncertain'
  const during = isUncertain ? ', during one of several calls' : parent ? ', during a call' : ''
  const asker = requester === 'server' ? `Asked by the server${during}` : 'Asked by Sluice'
  const label = isInnerCall(call) ? INNER_CALL : asker
  return (
    <span className="direction" data-nested={parent?.basis} role="img" aria-label={label} title={label}>
      {parent ? <CornerDownRight /> : requester === 'sluice' ? <Send /> : <CornerDownLeft />}
      {isUncertain && '?'}
    </span>
  )
}
