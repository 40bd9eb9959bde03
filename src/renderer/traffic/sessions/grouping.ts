import { formatDate } from '../../../shared/format.ts'
import type { SessionRow } from '../../../shared/model.ts'

export type Entry =
  | { kind: 'all'; key: string }
  | { kind: 'heading'; key: string; title: string }
  | { kind: 'session'; key: string; session: SessionRow; isNested?: true }

export const ALL_TRAFFIC = 'all'

/**
 * Pinned sessions, then today's by client, today's replays, imported ones, and older ones by day. Newest first in each.
 * The sessions behind a gateway's follow it by name, wherever it is.
 */
export function sidebarEntries(sessions: Iterable<SessionRow>, now: number): Entry[] {
  const midnight = new Date(now).setHours(0, 0, 0, 0)
  const yesterday = formatDate(midnight - 1)
  const pinned = new Map<string, SessionRow[]>()
  const imported = new Map<string, SessionRow[]>()
  const replays = new Map<string, SessionRow[]>()
  const byClient = new Map<string, SessionRow[]>()
  const byDay = new Map<string, SessionRow[]>()
  const add = (groups: Map<string, SessionRow[]>, title: string, session: SessionRow) => {
    if (!groups.get(title)?.push(session)) groups.set(title, [session])
  }

  const behind = new Map<string, SessionRow[]>()
  const newestFirst = [...sessions].sort((a, b) => b.startedAt - a.startedAt)
  const ids = new Set(newestFirst.map(({ id }) => id))
  const entriesOf = (session: SessionRow): Entry[] => [
    { kind: 'session', key: session.id, session },
    ...(behind.get(session.id) ?? [])
      .sort((a, b) => a.name.localeCompare(b.name))
      .map((inner): Entry => ({ kind: 'session', key: inner.id, session: inner, isNested: true })),
  ]

  for (const session of newestFirst) {
    if (session.pinned) add(pinned, 'Pinned', session)
    else if (session.behind && ids.has(session.behind)) add(behind, session.behind, session)
    else if (session.imported) add(imported, 'Imported', session)
    else if ((session.endedAt ?? now) >= midnight) {
      if (session.replayOf) add(replays, 'Replays', session)
      else add(byClient, session.client ?? 'Unknown client', session)
    } else {
      const day = formatDate(session.startedAt)
      add(byDay, day === yesterday ? 'Yesterday' : day, session)
    }
  }

  const groups = [
    ...pinned,
    ...[...byClient].sort(([a], [b]) => a.localeCompare(b)),
    ...replays,
    ...imported,
    ...byDay,
  ]
  return [
    { kind: 'all', key: ALL_TRAFFIC },
    ...groups.flatMap(([title, members], index): Entry[] => [
      { kind: 'heading', key: `heading-${index}`, title },
      ...members.flatMap(entriesOf),
    ]),
  ]
}
