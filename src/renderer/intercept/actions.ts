import { CirclePause, Hand, Play } from 'lucide-react'
import { filterTerm } from '../../shared/filter/parse.ts'
import type { Intercept } from '../../shared/holds.ts'
import { SHORTCUTS, type Action } from '../state/actions.ts'
import { attempt, showToast } from '../state/toast.ts'
import { addBreakpoint, updateIntercept, useIntercept } from './state.ts'

const ASKING = {
  off: 'Stop asking before tool calls',
  writes: 'Ask before tools that may write',
  all: 'Ask before every tool call',
}

export const askAbout = (ask: Intercept['ask']): Action => ({
  label: ASKING[ask],
  icon: ask === 'off' ? Play : Hand,
  run: () => attempt(updateIntercept({ ask })),
})

export const askActions = (): Action[] =>
  (['writes', 'all', 'off'] as const).filter((ask) => ask !== useIntercept.getState().ask).map(askAbout)

export const openIntercept: Action = {
  label: 'Intercept and breakpoints',
  icon: CirclePause,
  key: SHORTCUTS.intercept.key,
  run: () => useIntercept.setState({ isOpen: true }),
}

export function breakOnTool(server: string, tool: string): Action {
  const filter = `${filterTerm('server', server)} ${filterTerm('tool', tool)}`
  return {
    label: 'Break on this tool',
    icon: CirclePause,
    run: () => attempt(addBreakpoint(filter, 'request').then(() => showToast('Breakpoint added'))),
  }
}
