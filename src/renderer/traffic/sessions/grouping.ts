import { formatDate } from '../../../shared/format.ts'
import type { SessionRow } from '../../../shared/model.ts'

export type Entry =
  | { kind: 'all'; key: string }
  | { kind: 'heading'; key: string; title: string }
  | { kind: 'session'; key: string; session: SessionRow }

export const ALL_TRAFFIC = 'all'

/** Pinned sessions, then today's by client, today's replays, imported ones, and older ones by day. Newest first in each. */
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

  for (const session of [...sessions].sort((a, b) => b.startedAt - a.startedAt)) {
    if (session.pinned) add(pinned, 'Pinned', session)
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
      ...members.map((session): Entry => ({ kind: 'session', key: session.id, session })),
    ]),
  ]
}
