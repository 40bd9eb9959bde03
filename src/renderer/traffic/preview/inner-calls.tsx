import { formatDuration, plural } from '../../../shared/format.ts'
import { isInnerCall, isOutgoing, type CallRow } from '../../../shared/model.ts'
import { useNow } from '../../state/use-now.ts'
import { CallLink, useRelatives } from '../detail/relatives.tsx'
import { elapsed, Status, tickInterval } from '../status.tsx'
import { inputInShort, Uncertain } from '../table/cells.tsx'
import { setFilter } from '../view.ts'
import { Block } from './block.tsx'

const KINDS = { 'Inner calls': isInnerCall, 'Outgoing calls': isOutgoing }

interface Props {
  call: CallRow
  kind?: keyof typeof KINDS
  onFollow?: () => void
}

/** What a gateway or a server called for this call, if anything. */
export function InnerCalls({ call: { id }, kind = 'Inner calls', onFollow }: Props) {
  const { children = [], childCount = 0 } = useRelatives(id) ?? {}
  const calls = children.filter(KINDS[kind])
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
    <Block kind={kind} note={`${isAll ? '' : 'The first '}${plural(calls.length, 'call')}`} control={filter}>
      <ol className="inner-calls" aria-label={kind}>
        {calls.map((call) => {
          const ms = elapsed(call, now)
          return (
            <li key={call.id}>
              <bdi className="clipped soft">{isOutgoing(call) ? call.method : call.server}</bdi>
              <span className="line">
                <CallLink call={call} onFollow={onFollow} />
                <bdi className="clipped faint grow">{inputInShort(call)}</bdi>
                <Uncertain call={call} />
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
