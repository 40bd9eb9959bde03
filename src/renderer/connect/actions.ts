import { Braces, FilePlus, FolderPlus, Plug, RefreshCw, Unplug } from 'lucide-react'
import type { ConfigFile } from '../../shared/clients.ts'
import { rpc } from '../api/connection.ts'
import type { Action, ActionGroup } from '../state/actions.ts'
import { showScreen } from '../state/navigation.ts'
import { useService } from '../state/service.ts'
import { attempt } from '../state/toast.ts'
import { addressesOf, canConnect, entriesOf, groupsOf, tally } from './inventory.ts'
import { addPlace, loadClients, review, useClients, type PlaceKind } from './state.ts'

export const connectEverything: Action = {
  label: 'Connect everything',
  icon: Plug,
  run: () => review({ action: 'wrap', entries: 'all' }),
}

/** Works from any screen. It also reaches wrapped files that are no longer listed. */
export const disconnectEverything: Action = {
  label: 'Disconnect everything',
  icon: Unplug,
  run: () => review({ action: 'unwrap', entries: 'all' }),
}

export function switchFiles(files: ConfigFile[], on: boolean): void {
  const entries = entriesOf(files).filter((entry) => (on ? canConnect(entry) : entry.wrapped))
  review({ action: on ? 'wrap' : 'unwrap', entries: addressesOf(entries) })
}

async function choosePlace(kind: PlaceKind): Promise<void> {
  showScreen('connect')
  if (!useService.getState().info?.isDesktop) return useClients.setState({ adding: kind })
  const path = await rpc.call('desktop.choosePath', { kind })
  if (path !== null) await addPlace(path)
}

export const addFolder: Action = {
  label: 'Add a project folder',
  icon: FolderPlus,
  run: () => attempt(choosePlace('folder')),
}

export const addFile: Action = {
  label: 'Add a config file',
  icon: FilePlus,
  run: () => attempt(choosePlace('file')),
}

export const openSnippet: Action = {
  label: 'Set up another client',
  icon: Braces,
  run: () => useClients.setState({ isSnippetOpen: true }),
}

export const connectClient: Action = {
  label: 'Connect a client',
  icon: Plug,
  run: () => showScreen('connect'),
}

export const lookAgain: Action = { label: 'Look for clients again', icon: RefreshCw, run: loadClients }

export const clientActions = [connectEverything, disconnectEverything, addFolder, addFile, openSnippet]

export function connectActions(): ActionGroup[] {
  const { inventory } = useClients.getState()
  return (inventory ? groupsOf(inventory) : []).map(({ title, files }) => {
    const { connected, connectable } = tally(files)
    const actions: Action[] = []
    if (connectable > 0)
      actions.push({ label: 'Connect its servers', icon: Plug, run: () => switchFiles(files, true) })
    if (connected > 0)
      actions.push({ label: 'Disconnect its servers', icon: Unplug, run: () => switchFiles(files, false) })
    return { title, actions }
  })
}
