import type { StateStore } from './state-store.ts'

const METHODS = ['readCounters', 'reserve', 'release', 'get', 'swap', 'list', 'revision'] as const
export type StateMethod = (typeof METHODS)[number]

/** A store that hands each call to one that is elsewhere, or not loaded yet. */
export function relayedStore(
  backend: StateStore['backend'],
  call: (method: StateMethod, args: unknown[]) => Promise<unknown>,
  close: () => Promise<void>,
): StateStore {
  const methods = METHODS.map((method) => [method, (...args: unknown[]) => call(method, args)])
  return { ...(Object.fromEntries(methods) as Pick<StateStore, StateMethod>), backend, close }
}
