import { create } from 'zustand'
import type { Change, Inventory } from '../../shared/clients.ts'
import { messageOf } from '../../shared/errors.ts'
import { isConnected, onEpoch, rpc } from '../api/connection.ts'
import { firstPageShown } from '../traffic/table/first-page.ts'

export type PlaceKind = 'folder' | 'file'

export const useClients = create<{
  /** Null until the first one arrives. */
  inventory: Inventory | null
  error: string | undefined
  /** The change under review. Nothing is written until the user accepts its diff. */
  change: Change | null
  /** What the user is typing a path for. */
  adding: PlaceKind | null
  isSnippetOpen: boolean
}>(() => ({ inventory: null, error: undefined, change: null, adding: null, isSnippetOpen: false }))

export const showInventory = (inventory: Inventory) => useClients.setState({ inventory, error: undefined })

export const review = (change: Change) => useClients.setState({ change })

export function loadClients(): void {
  rpc.call('clients.list', {}).then(showInventory, (error: unknown) => {
    if (isConnected()) useClients.setState({ inventory: null, error: messageOf(error) })
  })
}

export function syncClients(): void {
  // The request starts a worker thread.
  onEpoch(() => void firstPageShown.then(loadClients))
  rpc.listen((message) => {
    if (message.event === 'clients') showInventory(message.data)
  })
}

export async function addPlace(path: string): Promise<void> {
  showInventory(await rpc.call('clients.addPlace', { path }))
}
