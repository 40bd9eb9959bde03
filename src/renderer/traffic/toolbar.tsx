import { ArrowDownToLine } from 'lucide-react'
import { plural } from '../../shared/format.ts'
import { IconButton } from '../components/icon-button.tsx'
import { InterceptButton } from '../intercept/intercept-button.tsx'
import { hasCapture, hidesOutgoing, toggleOutgoing } from '../outgoing/actions.ts'
import { ReplayMatchingButton } from '../replay/buttons.tsx'
import { exportSession } from '../share/actions.ts'
import { SHORTCUTS } from '../state/actions.ts'
import { useSessions } from '../state/sessions.ts'
import { FilterBox } from './filter-box.tsx'
import { useCallList } from './table/call-list.ts'
import { ScanStatus } from './table/scan-status.tsx'
import { toggleFollow, useView } from './view.ts'

function Count() {
  const total = useCallList(({ page }) => page?.total)
  const isPartial = useCallList(({ page }) => page?.scan !== undefined)
  const filtered = useView(({ query }) => query.filter !== '' || query.range !== undefined)
  return (
    <span className="call-count">
      {total !== undefined &&
        (isPartial ? `${plural(total, 'call')} so far` : plural(total, filtered ? 'matching call' : 'call'))}
    </span>
  )
}

function OutgoingButton() {
  const isHidden = useView(({ query }) => hidesOutgoing(query.filter))
  const isOffered = useSessions(hasCapture)
  const { label, icon: Icon, run } = toggleOutgoing(isHidden)
  return (
    (isOffered || isHidden) && (
      <button
        type="button"
        className="button outgoing-button"
        aria-label="Outgoing"
        aria-pressed={!isHidden}
        title={label}
        onClick={run}
      >
        <Icon />
        <span>Outgoing</span>
      </button>
    )
  )
}

export function Toolbar() {
  const following = useView((view) => view.following)
  const session = useView(({ query }) => query.session)
  return (
    <div className="bar toolbar">
      <FilterBox />
      <Count />
      <ScanStatus />
      <ReplayMatchingButton />
      <OutgoingButton />
      <button
        type="button"
        className="button"
        aria-pressed={following}
        title={`Keep the newest call in view (${SHORTCUTS.follow.key})`}
        onClick={toggleFollow}
      >
        <ArrowDownToLine />
        Follow
      </button>
      <InterceptButton />
      {session !== undefined && (
        <IconButton action={{ ...exportSession(session), label: 'Export the session' }} />
      )}
    </div>
  )
}
