import { create } from 'zustand'
import type { Input } from '../../shared/api.ts'
import { messageOf } from '../../shared/errors.ts'
import type { SessionRow } from '../../shared/model.ts'
import { isConnected, onBatch, onEpoch, rpc } from '../api/connection.ts'

export const useSessions = create<{
  /** Null until the first list arrives. */
  sessions: ReadonlyMap<string, SessionRow> | null
  error: string | undefined
}>(() => ({ sessions: null, error: undefined }))

export const sessionTitle = (session: SessionRow): string => session.label ?? session.name

export const useSession = (id: string | null): SessionRow | undefined =>
  useSessions(({ sessions }) => (id === null ? undefined : sessions?.get(id)))

export const sessionsBehind = (sessions: ReadonlyMap<string, SessionRow> | null, id: string): SessionRow[] =>
  [...(sessions?.values() ?? [])].filter(({ behind }) => behind === id)

/** Whether the traffic under a session, or under all if none is given, may be of several servers. */
export const useHasSeveralServers = (id: string | undefined): boolean =>
  useSessions(({ sessions }) => id === undefined || sessionsBehind(sessions, id).length > 0)

function merge(changed: SessionRow[], removed: string[]): void {
  const known = useSessions.getState().sessions
  if (!known || changed.length + removed.length === 0) return
  const sessions = new Map(known)
  for (const id of removed) sessions.delete(id)
  for (const session of changed) sessions.set(session.id, session)
  useSessions.setState({ sessions })
}

export function loadSessions(): void {
  rpc.call('sessions.list', {}).then(
    (rows) => useSessions.setState({ sessions: new Map(rows.map((row) => [row.id, row])), error: undefined }),
    (error: unknown) => {
      if (isConnected()) useSessions.setState({ error: messageOf(error) })
    },
  )
}

export function syncSessions(): void {
  onEpoch(loadSessions)
  onBatch((batch) => merge(batch.sessions, batch.removedSessions))
}

export async function updateSession(change: Input<'sessions.update'>): Promise<void> {
  merge([await rpc.call('sessions.update', change)], [])
}

export async function deleteSession(id: string): Promise<void> {
  await rpc.call('sessions.delete', { id })
  merge([], [id])
}
