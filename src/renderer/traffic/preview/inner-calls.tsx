import { formatDuration, plural } from '../../../shared/format.ts'
import { isInnerCall, type CallRow } from '../../../shared/model.ts'
import { useNow } from '../../state/use-now.ts'
import { CallLink, useRelatives } from '../detail/relatives.tsx'
import { elapsed, Status, tickInterval } from '../status.tsx'
import { inShort } from '../table/cells.tsx'
import { setFilter } from '../view.ts'
import { Block } from './block.tsx'

/** What a gateway called for this call, if anything. */
export function InnerCalls({ call: { id }, onFollow }: { call: CallRow; onFollow?: () => void }) {
  const { children = [], childCount = 0 } = useRelatives(id) ?? {}
  const calls = children.filter(isInnerCall)
  const now = useNow(tickInterval(calls))
  if (calls.length === 0) return null
  const isAll = childCount === children.length
  const showOnly = () => {
    onFollow?.()
    setFilter(`parent:${id}`)
  }
  const filter = (
    <button type="button" className="link" onClick={showOnly}>
      {isAll ? 'Show only these' : `Show all ${childCount}`}
    </button>
  )
  return (
    <Block
      kind="Inner calls"
      note={`${isAll ? '' : 'The first '}${plural(calls.length, 'call')}`}
      control={filter}
    >
      <ol className="inner-calls" aria-label="Inner calls">
        {calls.map((call) => {
          const ms = elapsed(call, now)
          return (
            <li key={call.id}>
              <bdi className="clipped soft">{call.server}</bdi>
              <span className="line">
                <CallLink call={call} onFollow={onFollow} />
                <bdi className="clipped faint grow">{inShort(call.summary)}</bdi>
              </span>
              <Status call={call} />
              <span
                className="soft"
                title={call.heldMs > 0 ? `${formatDuration(call.heldMs)} of it held` : undefined}
              >
                {ms === null ? '–' : formatDuration(ms)}
              </span>
            </li>
          )
        })}
      </ol>
    </Block>
  )
}
