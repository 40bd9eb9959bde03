// None of these decides: a search in the palette that ends in Enter must not approve a call.
import { ChevronRight, Hand } from 'lucide-react'
import { SHORTCUTS, type Action } from '../state/actions.ts'
import { focusOn } from '../traffic/actions.ts'
import { stepThroughWaiting, useHolds } from './state.ts'
import { BAR_ID } from './waiting-bar.tsx'

export function waitingActions(): Action[] {
  const { length } = useHolds.getState().waiting
  const review = () => {
    useHolds.setState({ folded: false })
    focusOn(BAR_ID)
  }
  return [
    ...(length > 0
      ? [{ label: 'Review the waiting call', icon: Hand, key: SHORTCUTS.waiting.key, run: review }]
      : []),
    ...(length > 1
      ? [{ label: 'Next waiting call', icon: ChevronRight, run: () => stepThroughWaiting(1) }]
      : []),
  ]
}
