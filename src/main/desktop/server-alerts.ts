// What the system is told about servers that were added to a client. Nothing here imports Electron.
import type { Inventory } from '../../shared/clients.ts'
import { harmless, type Alerter } from './hold-alerts.ts'

/** Gives what takes each inventory. A server is announced once, and the notification goes when none is new. */
export function alertOnNewServers(
  notify: Alerter['notify'],
  hasWindow: () => boolean,
): (inventory: Inventory) => void {
  const announced = new Set<string>()
  let takeDown: (() => void) | undefined
  return ({ files }) => {
    const added = files.flatMap(({ path, servers }) =>
      servers.filter(({ isNew }) => isNew).map(({ key, name }) => ({ id: path + key, name })),
    )
    const isNews = added.some(({ id }) => !announced.has(id))
    for (const { id } of added) announced.add(id)
    if (!isNews && added.length > 0) return
    takeDown?.()
    takeDown = undefined
    // A window makes the offer itself.
    if (!isNews || hasWindow()) return
    takeDown = notify('', {
      title:
        added.length === 1 ? 'A client has a new server' : `Your clients have ${added.length} new servers`,
      body: `Open Sluice to connect ${harmless(added.map(({ name }) => name).join(', '))}.`,
    })
  }
}
