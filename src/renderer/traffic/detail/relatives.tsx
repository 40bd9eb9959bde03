import { CornerDownRight, CornerLeftUp } from 'lucide-react'
import { useCallback } from 'react'
import type { CallRow } from '../../../shared/model.ts'
import type { Relatives } from '../../../shared/timeline.ts'
import { rpc } from '../../api/connection.ts'
import { useRemote } from '../../api/use-remote.ts'
import { useOnScreen } from '../layout.ts'
import { NESTING } from '../table/direction.tsx'
import { scrollToSelected, selectCall } from '../view.ts'

export function useRelatives(id: number): Relatives | undefined {
  const { data } = useRemote(
    useCallback(async () => ({ id, ...(await rpc.call('calls.relatives', { id })) }), [id]),
    (batch) => batch.calls.some((call) => call.id === id || call.parent?.id === id),
  )
  return data?.id === id ? data : undefined
}

function goTo(call: CallRow): void {
  selectCall(call)
  if (!useOnScreen.getState().times.includes(call.startedAt)) scrollToSelected()
}

function Link({ call }: { call: CallRow }) {
  return (
    <button type="button" className="link clipped" onClick={() => goTo(call)}>
      {call.name ?? call.method}
    </button>
  )
}

/** Links a server's request and the call that caused it, in both directions. */
export function RelativesBar({ call }: { call: CallRow }) {
  const { parent, children = [], childCount = 0 } = useRelatives(call.id) ?? {}
  if (parent && call.parent)
    return (
      <nav className="relatives" aria-label="Related calls">
        <CornerLeftUp />
        {call.parent.basis === 'uncertain' ? 'Possibly asked during' : 'Asked during'}
        <Link call={parent} />
        <span className="faint clipped">{NESTING[call.parent.basis]}</span>
      </nav>
    )
  if (childCount === 0) return null
  return (
    <nav className="relatives" aria-label="Related calls">
      <CornerDownRight />
      During this call the server asked for
      {children.map((child) => (
        <span key={child.id} className="line">
          <Link call={child} />
          {child.parent?.basis === 'uncertain' && (
            <span className="tag" title={NESTING.uncertain}>
              uncertain
            </span>
          )}
        </span>
      ))}
      {childCount > children.length && `and ${childCount - children.length} more`}
    </nav>
  )
}
