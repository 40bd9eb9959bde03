import { CornerDownRight, CornerLeftUp } from 'lucide-react'
import { useCallback } from 'react'
import { isInnerCall, isOutgoing, type CallRow } from '../../../shared/model.ts'
import { isScript } from '../../../shared/script-line.ts'
import type { Relatives } from '../../../shared/timeline.ts'
import { rpc } from '../../api/connection.ts'
import { useRemote } from '../../api/use-remote.ts'
import { useSessions } from '../../state/sessions.ts'
import { useOnScreen } from '../layout.ts'
import { Uncertain } from '../table/cells.tsx'
import { nestingOf } from '../table/direction.tsx'
import { narrowToSession, scrollToSelected, selectCall, useView } from '../view.ts'

const LINKED_QUESTIONS = 20

export function useRelatives(id: number): Relatives | undefined {
  const { data } = useRemote(
    useCallback(async () => ({ id, ...(await rpc.call('calls.relatives', { id })) }), [id]),
    (batch) => batch.calls.some((call) => call.id === id || call.parent?.id === id),
  )
  return data?.id === id ? data : undefined
}

function goTo(call: CallRow): void {
  selectCall(call)
  const { session } = useView.getState().query
  const gateway = useSessions.getState().sessions?.get(call.session)?.behind
  if (session !== undefined && session !== call.session && session !== gateway) narrowToSession(call.session)
  else if (!useOnScreen.getState().times.includes(call.startedAt)) scrollToSelected()
}

/** `onFollow` comes first, for a link that has to bring up Traffic. */
export function CallLink({
  call,
  label,
  onFollow,
}: {
  call: CallRow
  label?: string
  onFollow?: () => void
}) {
  const follow = () => {
    onFollow?.()
    goTo(call)
  }
  return (
    <button type="button" className="link clipped" onClick={follow}>
      {label ?? call.name ?? call.method}
    </button>
  )
}

function Cause({ call, parent }: { call: CallRow; parent: CallRow }) {
  const basis = call.parent?.basis ?? 'exact'
  if (isInnerCall(call))
    return (
      <span className="line">
        <CornerLeftUp />
        {isScript(parent) ? 'Called by the script in' : 'Called by the gateway for'}
        <CallLink call={parent} />
      </span>
    )
  const [certain, uncertain] = isOutgoing(call)
    ? ['Made during', 'The parent is uncertain. Possibly made during']
    : ['Asked during', 'Possibly asked during']
  return (
    <>
      <CornerLeftUp />
      {basis === 'uncertain' ? uncertain : certain}
      <CallLink call={parent} />
      <span className="faint clipped">· {nestingOf(call)}</span>
    </>
  )
}

/** Links a nested call to the one that caused it, and a call to the server's requests. Preview has its inner and outgoing calls. */
export function RelativesBar({ call }: { call: CallRow }) {
  const { parent, children = [], childCount = 0 } = useRelatives(call.id) ?? {}
  const asked = children.filter((child) => !isInnerCall(child) && !isOutgoing(child))
  const questions = asked.slice(0, LINKED_QUESTIONS)
  const more = (asked.length < children.length ? asked.length : childCount) - questions.length
  if (!parent && questions.length === 0) return null
  return (
    <nav className="relatives" aria-label="Related calls">
      {parent && <Cause call={call} parent={parent} />}
      {questions.length > 0 && (
        <>
          <CornerDownRight />
          During this call the server asked for
        </>
      )}
      {questions.map((child) => (
        <span key={child.id} className="line">
          <CallLink call={child} />
          <Uncertain call={child} />
        </span>
      ))}
      {more > 0 && `and ${more} more`}
    </nav>
  )
}
