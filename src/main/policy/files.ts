// Where policies and their counters are. Light, because every proxy looks here.
import { join } from 'node:path'
import { WINDOW_MS, type CounterName } from './model.ts'

/** A server's name may hold what a file's may not. */
const fileNameOf = (server: string) =>
  server.replaceAll(
    /[<>:"/\\|?*%\p{Cc}]|^\./gu,
    (char) => `%${char.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`,
  )

export const policiesFolder = (home: string): string => join(home, 'policies')

/** The data folder's policy for one server, or with null the one for all. */
export const policyFile = (home: string, server: string | null): string =>
  server === null ? join(home, 'policy.yaml') : join(policiesFolder(home), `${fileNameOf(server)}.yaml`)

export const interceptFile = (home: string): string => join(home, 'intercept.json')
export const stateFolder = (home: string): string => join(home, 'state')
export const eventsFolder = (home: string): string => join(home, 'events')

/**
 * Each window of a counter has a key of its own, so a late rollback cannot touch the next. `isCommon` is for the
 * policy that applies to all servers, whose counters are apart from those of a server's own.
 */
export function counterKey(server: string, isCommon: boolean, { name, window }: CounterName, now: number) {
  const start = now - (now % WINDOW_MS[window])
  return {
    key: `${server}:${isCommon ? '*:' : ''}${name}:${window}:${start}`,
    expiresAt: start + WINDOW_MS[window],
  }
}
