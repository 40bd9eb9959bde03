// None of these decides: a search in the palette that ends in Enter must not approve a call.
import { Ban, ChevronRight, Eye, Hand } from 'lucide-react'
import { isRevocable, type Hold } from '../../shared/holds.ts'
import { MASK } from '../../shared/secrets.ts'
import { rpc } from '../api/connection.ts'
import { openIntercept } from '../intercept/actions.ts'
import { ruleActions } from '../policies/actions.ts'
import { showPolicy } from '../policies/state.ts'
import { SHORTCUTS, type Action, type ActionGroup } from '../state/actions.ts'
import { showScreen } from '../state/navigation.ts'
import { useSessions } from '../state/sessions.ts'
import { attempt, showToast } from '../state/toast.ts'
import { focusOn } from '../traffic/actions.ts'
import { openSession } from '../traffic/jumps.ts'
import { listedHolds, stepThroughWaiting, useHolds } from './state.ts'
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

export const REVEAL_ID = 'reveal-hold'

export const revoke = ({ id }: Hold): Action => ({
  label: 'Revoke',
  icon: Ban,
  run: () =>
    attempt(rpc.call('holds.revoke', { id }).then(() => showToast('Revoked. A retry has to ask again.'))),
})

/** A proxy that was given a file with `-c` reads none of those that the window edits. */
export const rulesFor = ({ method, server, tool, config }: Hold): Action[] =>
  method === 'tools/call' && tool !== null && config === null && !tool.includes(MASK)
    ? ruleActions(server, tool)
    : []

/** Goes to where "always" was written down. */
export async function showKeeper({ status, server, ruleFile }: Hold): Promise<void> {
  if (status === 'denied') return showPolicy(server)
  if (ruleFile === null) {
    showScreen('traffic')
    return openIntercept.run()
  }
  const policy = (await rpc.call('policies.list', {})).find(({ file }) => file === ruleFile)
  if (!policy) throw new Error(`${ruleFile} is no longer one of the policies.`)
  showPolicy(policy.server)
}

export function approvalActions(): ActionGroup[] {
  const { shown } = listedHolds(useHolds.getState())
  if (!shown) return []
  const reveal = {
    label: 'Reveal or mask secrets',
    icon: Eye,
    key: SHORTCUTS.reveal.key,
    run: () => document.getElementById(REVEAL_ID)?.click(),
  }
  const actions = [
    ...(isRevocable(shown) ? [revoke(shown)] : []),
    ...rulesFor(shown),
    ...(shown.secrets > 0 ? [reveal] : []),
    ...(useSessions.getState().sessions?.has(shown.session) ? [openSession(shown.session)] : []),
  ]
  return [{ title: 'This approval', actions }]
}
