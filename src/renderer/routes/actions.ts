import { Activity, CirclePlay, CircleStop, Copy, Globe, Pencil, SquareTerminal, Trash2 } from 'lucide-react'
import { filterTerm } from '../../shared/filter/parse.ts'
import type { Route } from '../../shared/routes.ts'
import { rpc } from '../api/connection.ts'
import type { Action, ActionGroup } from '../state/actions.ts'
import { showScreen } from '../state/navigation.ts'
import { attempt, copyText } from '../state/toast.ts'
import { showCalls } from '../traffic/jumps.ts'
import type { ServerKind } from './draft.ts'
import { useRoutes } from './state.ts'

function beginRoute(kind: ServerKind): void {
  showScreen('routes')
  useRoutes.setState({ editing: { kind } })
}

export const addRemote: Action = {
  label: 'Add a remote server',
  icon: Globe,
  run: () => beginRoute('remote'),
}
export const addCommand: Action = {
  label: 'Add a command',
  icon: SquareTerminal,
  run: () => beginRoute('command'),
}

export function actionsOn({ config, state }: Route) {
  const { name } = config
  const isRunning = state === 'running'
  return {
    toggle: {
      label: isRunning ? 'Stop' : 'Start',
      icon: isRunning ? CircleStop : CirclePlay,
      run: () => attempt(rpc.call('routes.setRunning', { name, running: !isRunning })),
    },
    traffic: {
      label: 'Show its calls',
      icon: Activity,
      run: () => showCalls(filterTerm('server', name)),
    },
    edit: {
      label: 'Edit',
      icon: Pencil,
      run: () => useRoutes.setState({ editing: { kind: config.server.kind, config } }),
    },
    remove: {
      label: 'Delete',
      icon: Trash2,
      destructive: true,
      run: () => useRoutes.setState({ deleting: name }),
    },
  } satisfies Record<string, Action>
}

export const routeActions = (): ActionGroup[] =>
  (useRoutes.getState().routes ?? []).map((route) => {
    const { url, config } = route
    const copy = url ? [{ label: 'Copy the local URL', icon: Copy, run: () => copyText(url) }] : []
    return { title: `Route ${config.name}`, actions: [...copy, ...Object.values(actionsOn(route))] }
  })
