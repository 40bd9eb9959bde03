import { plural } from '../../../shared/format.ts'
import { setScanStopped, useCallList } from './call-list.ts'
import './scan-status.css'

/** How far a filter that reads bodies has got. */
export function ScanStatus() {
  const left = useCallList(({ page }) => page?.scan?.left)
  const size = useCallList((list) => list.scanSize)
  const isStopped = useCallList(({ stoppedQuery, query }) => stoppedQuery === query)
  if (left === undefined) return null
  return (
    <div className="scan-status" title={`${plural(left, 'call')} not searched yet`}>
      <progress aria-label="Search" max={size} value={size - left} data-stopped={isStopped || undefined} />
      <button type="button" className="button" onClick={() => setScanStopped(!isStopped)}>
        {isStopped ? 'Continue' : 'Stop'}
      </button>
    </div>
  )
}
