import { Cable } from 'lucide-react'
import type { SessionRow } from '../../shared/model.ts'
import type { Action } from '../state/actions.ts'
import { useSessions } from '../state/sessions.ts'
import { addFilterTerm, setFilter, useView } from '../traffic/view.ts'
import { useOutgoing } from './state.ts'

const HIDING_TERM = '-is:outgoing'
/** Beside an OR it hides nothing for certain. */
const HIDES = new RegExp(String.raw`(?<!\bOR\s*)(?:^|\s+)${HIDING_TERM}(?=\s|$)(?!\s+OR\b)`, 'g')

export const hidesOutgoing = (filter: string): boolean => filter.search(HIDES) >= 0

export const toggleOutgoing = (isHidden: boolean): Action => ({
  label: isHidden ? 'Show outgoing calls' : 'Hide outgoing calls',
  icon: Cable,
  run: () =>
    isHidden
      ? setFilter(useView.getState().query.filter.replaceAll(HIDES, '').trim())
      : addFilterTerm(HIDING_TERM),
})

export const hasCapture = ({ sessions } = useSessions.getState()): boolean =>
  [...(sessions?.values() ?? [])].some(({ capture }) => capture !== undefined)

/** Only a server that Sluice starts can be pointed at its proxy. */
export const canCapture = ({ transport, capture, imported }: SessionRow): boolean =>
  (transport === 'stdio' || capture !== undefined) && !imported

export const isStarted = (server: string, { sessions } = useSessions.getState()): boolean =>
  [...(sessions?.values() ?? [])].some((session) => session.name === server && canCapture(session))

export const openSwitch = (server: string): Action => ({
  label: 'Outgoing calls…',
  shortLabel: 'Outgoing calls…',
  icon: Cable,
  run: () => useOutgoing.setState({ server }),
})
