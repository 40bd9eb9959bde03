import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import Sqlite from 'better-sqlite3'
import { expect } from 'vitest'
import { openStore, record } from '../../../e2e/support/recording.ts'
import { test } from '../../../e2e/support/test.ts'
import { DEFAULT_SETTINGS } from '../../shared/settings.ts'
import { countCalls } from './calls.ts'
import { ChangeFeed } from './changes.ts'
import { Database } from './database.ts'
import { framesOfSession } from './frames.ts'
import { deleteSession, pruneSome, purgeSome } from './retention.ts'
import { getSession, listSessions, updateSession } from './sessions.ts'
import { indexSome } from './text-index.ts'

const DAY = 86_400_000
const names = (db) =>
  listSessions(db)
    .map(({ name }) => name)
    .toSorted()
const count = (db, filter = '') => countCalls(db, { filter })
const prune = (db, settings, now = Date.now()) => {
  while (pruneSome(db, { ...DEFAULT_SETTINGS, ...settings }, now));
}

function session(box, name, calls = 1, bytes = 10) {
  const recording = record(box, name)
  for (let n = 0; n < calls; n++) recording.call('work', { text: name + 'x'.repeat(bytes) })
  return recording
}

test('age prunes ended sessions, but neither pinned nor live ones', ({ box }) => {
  const [old, pinned] = [session(box, 'old'), session(box, 'pinned'), session(box, 'live')]
  old.end()
  pinned.end()
  const { read } = openStore(box)
  read(updateSession, { id: pinned.id, pinned: true })
  while (read(indexSome));
  read(prune, {}, Date.now() + 29 * DAY)
  expect(read(names)).toEqual(['live', 'old', 'pinned'])
  read(prune, {}, Date.now() + 31 * DAY)
  expect(read(names)).toEqual(['live', 'pinned'])
  expect(read((db) => db.number('SELECT count(*) FROM frames'))).toBe(4)
  expect(read((db) => db.number("SELECT count(*) FROM frame_text('oldx')"))).toBe(0)
})

test('size prunes the oldest sessions first, then the start of a live one, which shows a gap', ({ box }) => {
  const ended = ['pinned', 'first', 'second'].map((name) => session(box, name, 10, 100_000))
  for (const each of ended) each.end()
  const live = session(box, 'live', 40, 100_000)
  const { read } = openStore(box)
  read(updateSession, { id: ended[0].id, pinned: true })
  read(prune, { retentionMegabytes: 5.9 })
  expect(read(names)).toEqual(['live', 'pinned', 'second'])
  read(prune, { retentionMegabytes: 1.7 })
  expect(read(names)).toEqual(['live', 'pinned'])
  const { calls, gaps } = read(getSession, live.id)
  expect(gaps).toBe(1)
  expect(calls).toBeGreaterThan(5)
  expect(calls).toBeLessThan(20)
  expect(read(count, 'server:live')).toBe(calls)
  expect(read((db) => framesOfSession(db, live.id, false).next().value).kind).toBe('gap')
  read(prune, { retentionMegabytes: 0.001 })
  expect(read(count)).toBe(10)
})

test('nothing is pruned while the settings cannot be read', ({ box }) => {
  session(box, 'kept').end()
  writeFileSync(join(box.home, 'settings.json'), '{"retentionMegabytes": 0.001, "retentionDays": "365"}')
  const { store, read } = openStore(box)
  store.catchUp()
  store.pruneFor(1000)
  expect(read(names)).toEqual(['kept'])
  expect(store.notices[0].message).toContain('"retentionDays" must be a number above 0, not "365"')
})

test('a live session that is deleted comes back with its next frame, without its past', ({ box }) => {
  const live = session(box, 'live', 3)
  const { read } = openStore(box)
  const feed = read((db) => new ChangeFeed(db, 10))
  read(deleteSession, live.id)
  while (read(purgeSome));
  expect(feed.next()).toEqual({ sessions: [], removedSessions: [live.id], calls: [] })
  live.call('later')
  expect(read(count)).toBe(1)
  expect(feed.next()).toMatchObject({ sessions: [{ id: live.id, calls: 1 }], calls: [{ name: 'later' }] })
  expect(feed.next()).toBeUndefined()
})

test.for([0, 16_384])(
  'a database damaged from byte %i is set aside, and recording goes on',
  (from, { box }) => {
    session(box, 'before').end()
    const first = openStore(box)
    first.store.catchUp()
    first.store.close()
    const file = join(box.home, 'sluice.db')
    const damaged = readFileSync(file).fill(7, from)
    writeFileSync(file, damaged)
    session(box, 'after').end()

    const { store, read } = openStore(box)
    expect(read(names)).toEqual(['after'])
    const aside = readdirSync(box.home).find((name) => /damaged.*Z$/.test(name))
    expect(readFileSync(join(box.home, aside)).equals(damaged)).toBe(true)
    expect(store.notices).toEqual([{ code: 'database-damaged', message: expect.stringContaining(aside) }])
  },
)

test('a database from a newer Sluice is refused untouched', ({ box }) => {
  const file = join(box.home, 'sluice.db')
  mkdirSync(box.home)
  new Sqlite(file).exec('CREATE TABLE future (x); PRAGMA user_version = 99').close()
  const before = readFileSync(file)
  expect(() => openStore(box).read(names)).toThrow(/format 99.*Upgrade Sluice/)
  expect(readFileSync(file)).toEqual(before)
})

test('migrations run once each, in order, and a failed one changes nothing', ({ box }) => {
  const file = join(box.home, 'steps.db')
  const steps = ['CREATE TABLE t (a); INSERT INTO t VALUES (1)', 'UPDATE t SET a = a + 1']
  const valueAfter = (migrations) => {
    const db = new Database(file, migrations, 0)
    const value = db.number('SELECT a FROM t')
    db.close()
    return value
  }
  expect(valueAfter(steps.slice(0, 1))).toBe(1)
  expect(() => valueAfter([...steps, 'nonsense'])).toThrow('syntax error')
  expect([valueAfter(steps), valueAfter(steps)]).toEqual([2, 2])
})

test('a locked database is still read, with a notice', ({ box }) => {
  const live = session(box, 'live')
  const { store, read } = openStore(box)
  store.catchUp()
  const locker = new Sqlite(join(box.home, 'sluice.db')).exec('BEGIN IMMEDIATE')
  live.call('waiting')
  expect(read(count)).toBe(1)
  expect(store.notices).toMatchObject([{ code: 'database-locked' }])
  locker.close()
  expect(read(count)).toBe(2)
  expect(store.notices).toEqual([])
})

test.skipIf(process.platform === 'win32')(
  'a deleted data folder is made again, and the loss shows',
  async ({ box }) => {
    const live = session(box, 'live')
    const { read } = openStore(box)
    expect(read(count)).toBe(1)
    rmSync(box.home, { recursive: true })
    await expect.poll(() => (live.call('again'), read(count, 'tool:again'))).toBeGreaterThan(0)
    expect(read(getSession, live.id).gaps).toBe(1)
  },
)

test('pinned sessions over the size limit do not cost new ones their place', ({ box }) => {
  const pinned = session(box, 'pinned', 30, 100_000)
  session(box, 'new').end()
  const { read } = openStore(box)
  read(updateSession, { id: pinned.id, pinned: true })
  read(prune, { retentionMegabytes: 2 })
  expect(read(names)).toEqual(['new', 'pinned'])
})

test('the bodies of a deleted session are gone from the file', ({ box }) => {
  const doomed = record(box)
  doomed.call('login', { password: 'planted7secret' })
  doomed.end()
  const { store, read } = openStore(box)
  read(deleteSession, doomed.id)
  while (read(purgeSome));
  store.close()
  expect(readFileSync(join(box.home, 'sluice.db')).includes('planted7secret')).toBe(false)
})
