import { expect, test } from 'vitest'
import { sidebarEntries } from './grouping.ts'

const at = (day, hour) => new Date(2026, 2, day, hour).getTime()

test('lists pinned sessions, then those of today by client, then the rest by day', () => {
  const sessions = [
    { id: 'old', client: 'Zed', startedAt: at(2, 9), endedAt: at(2, 10) },
    { id: 'kept', client: 'Zed', startedAt: at(1, 9), endedAt: at(1, 10), pinned: true },
    { id: 'still-running', client: 'Cursor', startedAt: at(3, 9), endedAt: null },
    { id: 'last-night', client: 'Zed', startedAt: at(8, 22), endedAt: at(8, 23) },
    { id: 'this-morning', client: 'Cursor', startedAt: at(9, 8), endedAt: at(9, 9) },
    { id: 'again', client: 'Cursor', startedAt: at(9, 11), endedAt: at(9, 11), replayOf: 'this-morning' },
    { id: 'web', name: 'web', behind: 'this-morning', client: 'Sluice', startedAt: at(9, 9), endedAt: null },
    { id: 'db', name: 'db', behind: 'this-morning', client: 'Sluice', startedAt: at(9, 8), endedAt: null },
    { id: 'stray', behind: 'deleted', client: null, startedAt: at(9, 9), endedAt: null },
    { id: 'silent', client: null, startedAt: at(9, 10), endedAt: null },
  ]
  expect(
    sidebarEntries(sessions, at(9, 12))
      .map((entry) => entry.title ?? entry.key)
      .join(', '),
  ).toBe(
    'all, Pinned, kept, Cursor, this-morning, db, web, still-running, Unknown client, silent, stray, Replays, again, Yesterday, last-night, 2026-03-02, old',
  )
})
