// What the system is told about calls that wait. Nothing here imports Electron, so it can be tested without.
import type { Hold } from '../../shared/holds.ts'
import { maskSecrets } from '../../shared/secrets.ts'

export interface Alerter {
  /** Gives what takes the notification down. */
  notify(id: string, text: { title: string; body: string }): () => void
  setBadge(count: number): void
}

const LONGEST_NAME = 80

/** Names come from clients and servers, and Linux desktops read markup in a notification. */
export const harmless = (name: string): string =>
  maskSecrets(name)
    .replaceAll(/[\p{Cc}\p{Cf}<>&]/gu, ' ')
    .slice(0, LONGEST_NAME)

/** It may show on a locked screen, so it has no arguments, and no resource's address. */
function textOf({ kind, client, method, tool, server }: Hold) {
  const what = harmless((method === 'tools/call' && tool) || method)
  return kind === 'approval'
    ? {
        title: 'A call waits for approval',
        body: `${harmless(client ?? 'A client')} wants to run ${what} on ${harmless(server)}.`,
      }
    : { title: 'Stopped at a breakpoint', body: `${what} on ${harmless(server)}` }
}

/** Gives what takes each new list of holds. A call has one notification, for as long as it waits. */
export function alertOnHolds(alerter: Alerter): (holds: Hold[]) => void {
  const shown = new Map<string, () => void>()
  return (holds) => {
    const waiting = new Map(holds.filter(({ status }) => status === 'pending').map((hold) => [hold.id, hold]))
    for (const [id, takeDown] of shown) {
      if (waiting.has(id)) continue
      shown.delete(id)
      takeDown()
    }
    for (const [id, hold] of waiting) if (!shown.has(id)) shown.set(id, alerter.notify(id, textOf(hold)))
    alerter.setBadge(waiting.size)
  }
}
