import {
  CirclePlay,
  CircleStop,
  Copy,
  FileJson,
  ListChecks,
  Play,
  Plug,
  RotateCw,
  SlidersHorizontal,
  Square,
  Undo2,
  Unplug,
} from 'lucide-react'
import type { GatewayClient } from '../../shared/gateway-setup.ts'
import { rpc } from '../api/connection.ts'
import { review } from '../connect/state.ts'
import { SHORTCUTS, type Action, type ActionGroup } from '../state/actions.ts'
import { attempt, copyText, offerUndo } from '../state/toast.ts'
import { isRunning, runScript, stopScript, useScript } from './script.ts'
import { showDialog, startGateway, survey, useGateway } from './state.ts'

export const hostActions = {
  start: { label: 'Start the gateway', icon: CirclePlay, run: () => attempt(startGateway()) },
  restart: { label: 'Restart the gateway', icon: RotateCw, run: () => attempt(startGateway()) },
  stop: {
    label: 'Stop the gateway',
    icon: CircleStop,
    run() {
      stopScript()
      attempt(rpc.call('gateway.stop', {}))
    },
  },
  options: { label: 'Gateway options', icon: SlidersHorizontal, run: () => showDialog({ kind: 'options' }) },
  snippet: { label: 'Set up another client', icon: FileJson, run: () => showDialog({ kind: 'snippet' }) },
} satisfies Record<string, Action>

export const scriptActions = {
  run: { label: 'Run the script', icon: Play, key: SHORTCUTS.send.key, run: runScript },
  stop: { label: 'Stop the script', icon: Square, key: SHORTCUTS.stop.key, run: stopScript },
  reset: {
    label: 'Discard the changes',
    icon: Undo2,
    run() {
      const { draft } = useScript.getState()
      useScript.setState({ draft: null })
      offerUndo('Discarded the changes', () => useScript.setState({ draft }))
    },
  },
} satisfies Record<string, Action>

export const chooseTools = (server: string): Action => ({
  label: `Choose the tools of ${server}`,
  icon: ListChecks,
  run: () => showDialog({ kind: 'tools', server }),
})

export const retry = (server: string): Action => ({
  label: `Try ${server} again`,
  icon: RotateCw,
  run: () => survey(server),
})

export const switchClient = ({ id, title, connected }: GatewayClient): Action => ({
  label: connected ? `Disconnect ${title} from the gateway` : `Connect ${title} to the gateway`,
  icon: connected ? Unplug : Plug,
  run: () => review({ action: connected ? 'unwrap' : 'wrap', entries: [], gateway: id }),
})

export function gatewayActions(): ActionGroup[] {
  const { setup, status } = useGateway.getState()
  if (!setup || !status) return []
  const { draft, run } = useScript.getState()
  const { state, url, servers } = status
  const { start, restart, stop, options, snippet } = hostActions
  const isUp = state === 'running' || state === 'starting'
  const hasServers = isUp || setup.servers.length > 0
  const groups: [string, (Action | false)[]][] = [
    [
      'Gateway',
      [
        ...(isUp ? [stop, restart] : [hasServers && start]),
        url !== null && { label: "Copy the gateway's URL", icon: Copy, run: () => copyText(url) },
        setup.isEditable && options,
        ...setup.servers.map(({ name }) => chooseTools(name)),
        ...servers.map((server) => server.state === 'failed' && retry(server.name)),
      ],
    ],
    [
      'Script',
      hasServers
        ? [isRunning(run) ? scriptActions.stop : scriptActions.run, draft !== null && scriptActions.reset]
        : [],
    ],
    [
      'Gateway clients',
      [...setup.clients.map((client) => client.obstacle === null && switchClient(client)), snippet],
    ],
  ]
  return groups.map(([title, actions]) => ({ title, actions: actions.filter((action) => action !== false) }))
}
