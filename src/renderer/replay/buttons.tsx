// The ways into the Replay screen from Traffic.
import { ShortButton } from '../components/action-button.tsx'
import { IconButton } from '../components/icon-button.tsx'
import { compareCall } from '../diff/actions.ts'
import { useView } from '../traffic/view.ts'
import { replayMatching, resendActions } from './actions.ts'

/** Replay, Edit and Compare, for the selected call. */
export function ResendButtons() {
  const call = useView((view) => view.selected)
  return (call ? [...resendActions(call), compareCall(call)] : []).map((action) => (
    <ShortButton key={action.label} action={action} />
  ))
}

export function ReplayMatchingButton() {
  const query = useView((view) => view.query)
  return (query.filter !== '' || query.range !== undefined) && <IconButton action={replayMatching(query)} />
}
