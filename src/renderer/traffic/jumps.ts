// Ways into the Traffic screen from elsewhere. Each drops whatever would hide what it goes to.
import { PanelBottom } from 'lucide-react'
import { rpc } from '../api/connection.ts'
import type { Action } from '../state/actions.ts'
import { showScreen } from '../state/navigation.ts'
import { selectCall, selectSession, setFilter } from './view.ts'

function lookAt(filter: string, session: string | undefined): void {
  selectSession(session)
  setFilter(filter)
}

export function showCalls(filter: string, session?: string): void {
  lookAt(filter, session)
  showScreen('traffic')
}

export const showSession = (session: string): void => showCalls('', session)

export async function showCall(id: number): Promise<void> {
  const { call } = await rpc.call('calls.get', { id })
  lookAt('', call.session)
  selectCall(call)
  showScreen('traffic')
}

export const openSession = (id: string): Action => ({
  label: 'Open the session',
  shortLabel: 'Open the session',
  icon: PanelBottom,
  run: () => showSession(id),
})
