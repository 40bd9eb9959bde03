// Chooses a backend. None is loaded before its first use, so a proxy that needs no state pays for none.
import { join } from 'node:path'
import { isMainThread } from 'node:worker_threads'
import { UserError } from '../../shared/errors.ts'
import { runAsNode, type Installation } from '../system/installation.ts'
import { relayedStore, type StateMethod } from './relayed.ts'
import type { StateOptions, StateStore } from './state-store.ts'

export const stateFile = (dir: string): string => join(dir, 'state.db')

async function load(options: StateOptions, installation: Installation): Promise<StateStore> {
  const { dir, dsn, prefix = '' } = options
  if (dsn) return new (await import('./redis.ts')).RedisState(dsn, prefix)
  // SQLite crashes an old Node, for which the launcher finds a newer, and it would hold up Electron's windows.
  const isOldNode = !process.versions.electron && Number(process.versions.napi) < 10
  const drawsWindows = Reflect.get(process, 'type') === 'browser' && isMainThread
  if (!isOldNode && !drawsWindows)
    return new (await import('./sqlite.ts')).SqliteState(stateFile(dir), prefix)
  const { hostedState } = await import('./hosted.ts')
  return hostedState(
    isOldNode ? installation.launcher : installation.cli,
    runAsNode(),
    stateFile(dir),
    prefix,
  )
}

/** Never throws: it connects at first use, and each call tries again after a failure. */
export function openState(options: StateOptions, installation: Installation): StateStore {
  let loading: Promise<StateStore> | undefined
  let isClosed = false
  const call = async (method: StateMethod, args: unknown[]): Promise<unknown> => {
    if (isClosed) throw new UserError('The state store is closed.', 'unavailable')
    const store = await (loading ??= load(options, installation))
    return Reflect.apply(store[method], store, args)
  }
  return relayedStore(options.dsn ? 'redis' : 'sqlite', call, async () => {
    isClosed = true
    await loading?.then(
      (store) => store.close(),
      () => {},
    )
  })
}
