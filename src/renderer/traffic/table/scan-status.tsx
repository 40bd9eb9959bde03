import { CircleStop, Play } from 'lucide-react'
import { plural } from '../../../shared/format.ts'
import { IconButton } from '../../components/icon-button.tsx'
import { setScanStopped, useCallList } from './call-list.ts'
import './scan-status.css'

/** How far a filter that reads bodies has got. */
export function ScanStatus() {
  const left = useCallList(({ page }) => page?.scan?.left)
  const size = useCallList((list) => list.scanSize)
  const isStopped = useCallList(({ stoppedQuery, query }) => stoppedQuery === query)
  if (left === undefined) return null
  const action = {
    label: isStopped ? 'Continue searching' : 'Stop searching',
    icon: isStopped ? Play : CircleStop,
    run: () => setScanStopped(!isStopped),
  }
  return (
    <>
      <progress
        className="scan-progress"
        aria-label="Search"
        title={`${plural(left, 'call')} not searched yet`}
        max={size}
        value={size - left}
        data-stopped={isStopped || undefined}
      />
      <IconButton action={action} />
    </>
  )
}
