import fc from 'fast-check'
import { expect, vi } from 'vitest'
import { openStore, record } from '../../../e2e/support/recording.ts'
import '../../../e2e/support/seed.ts'
import { test } from '../../../e2e/support/test.ts'
import { listingHandlers } from './listing-handlers.ts'
import { annotateCall } from '../store/annotations.ts'
import { idsOfCalls, pageOfCalls, positionOfCall } from '../store/calls.ts'
import { deleteSession, pruneSome, purgeSome } from '../store/retention.ts'
import { indexSome } from '../store/text-index.ts'

const SORTS = ['time', 'server', 'method', 'name', 'status', 'duration', 'size']
const TERMS =
  `server:FILES server:*e* client:* tool:read* name:ZÜRICH name:* method:ping status:pending status:error
  status:unanswered requester:server duration:>=0 duration:>1h size:>150 size:<=120 id:>20 is:starred note:ÉTÉ
  args.n:1* args.word:apple apple pear ap ap*pie pie*ap late needle
  is:outgoing host:cache host:*:6380 host:* method:redis`.split(/\s+/)
const WORDS = ['apple', 'apple pie', 'pear', 'plum']

const query = (rest) => ({ filter: '', sort: 'time', descending: false, ...rest })

const { filter } = fc.letrec((tie) => ({
  filter: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(...TERMS),
    tie('filter').map((inner) => `-(${String(inner)})`),
    fc
      .tuple(tie('filter'), fc.constantFrom(' ', ' OR '), tie('filter'))
      .map((parts) => `(${parts.join('')})`),
  ),
}))

/** The app's store, and a second connection that writes as another process would. */
function twoStores(box) {
  return { ...openStore(box), app: listingHandlers(openStore(box).store) }
}

function talk({ call, say, recorder }, round, count) {
  for (let n = 0; n < count; n++) {
    const tool = ['read', 'Write', 'zürich', `read_${n % 11}`][(n + round) % 4]
    call(tool, { n, word: WORDS[n % 3] }, { text: WORDS[(n * 7) % 4], isError: n % 5 === 0 })
  }
  const outgoing = (type, number, word, response) =>
    recorder.event({
      type,
      number,
      exchange: {
        protocol: 'redis',
        target: `cache:${6379 + (number % 2)}`,
        request: { command: [word] },
        response,
      },
    })
  outgoing('outgoing', round, 'plum')
  if (round > 0) outgoing('outgoing-end', round - 1, 'zürich', { reply: 'late pear' })
  say('server', { id: `open-${round}`, method: 'ping' })
  if (round % 2 === 1) say('client', { id: `open-${round - 1}`, result: { text: 'late' } })
}

/** Each reading of the clock takes this long, so that steps end early whatever the machine's speed. */
function slowClock(box, ms) {
  let time = 0
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => (time += ms))
  box.defer(() => clock.mockRestore())
}

/** Counted from the rows that SQL gives. */
function activityIn(db, { query: asked, buckets }) {
  const { rows } = pageOfCalls(db, { query: asked, offset: 0, limit: 1000 })
  if (rows.length === 0) return null
  const times = rows.map(({ startedAt }) => startedAt)
  const { from, to } = asked.range ?? { from: Math.min(...times), to: Math.max(...times) }
  const bucketOf = (at) => Math.min(Math.trunc((at - from) * (buckets / Math.max(1, to - from))), buckets - 1)
  const counts = (some) =>
    Array.from(
      { length: buckets },
      (_, index) => some.filter(({ startedAt }) => bucketOf(startedAt) === index).length,
    )
  return { from, to, calls: counts(rows), errors: counts(rows.filter(({ status }) => status === 'error')) }
}

test('the listing answers as SQL does while another process records, indexes and deletes', async ({
  box,
}) => {
  const { store, read, app } = twoStores(box)
  const sessions = ['files', 'Web', 'files'].map((name) => record(box, name))
  const purge = (id) => (db) => {
    deleteSession(db, id)
    while (purgeSome(db));
  }
  const changes = [
    () => sessions[0].call('big', {}, { text: 'x'.repeat(300_000) + ' needle' }),
    (db) => annotateCall(db, { id: idsOfCalls(db, query())[3], starred: true, note: 'un été' }),
    (db) => indexSome(db),
    () => sessions.pop().end(),
    purge(sessions[1].id),
    purge(sessions[2].id),
    (db) => {
      db.run('DELETE FROM annotations')
      // Always just over the limit, so that the live session loses only its start.
      const bytes = () => (db.number('PRAGMA page_count') - db.number('PRAGMA freelist_count')) * 16_384
      const limits = () => ({ retentionDays: 1, retentionMegabytes: (bytes() - 500) / 1e6 })
      const count = () => idsOfCalls(db, query()).length
      for (const before = count(); count() === before;) expect(pruneSome(db, limits(), 0)).toBe(true)
    },
  ]
  const questions = fc.record({
    filter: fc.oneof(fc.constant(''), filter, filter, filter),
    session: fc.constantFrom(undefined, undefined, undefined, 'none', ...sessions.map(({ id }) => id)),
    sort: fc.constantFrom(...SORTS),
    descending: fc.boolean(),
    place: fc.nat(),
    hasRange: fc.boolean(),
  })
  for (const [round, change] of changes.entries()) {
    for (const session of sessions) talk(session, round, 8)
    read(change)
    const all = read(pageOfCalls, { query: query(), offset: 0, limit: 1000 }).rows
    const agrees = async ({ place = 0, hasRange, ...rest }) => {
      const { id, startedAt } = all[place % all.length]
      const range = hasRange ? { from: startedAt, to: all.at(-2).startedAt } : undefined
      const input = { query: query({ ...rest, range }), scan: 'all', id, buckets: 5, limit: 30 }
      for (const page of [{ offset: place % 9 }, { offset: 'end' }, { offset: 2, anchor: id }])
        expect(await app['calls.page']({ ...input, ...page })).toEqual(
          store.use((db) => pageOfCalls(db, { ...input, ...page })),
        )
      expect(await app['calls.position'](input)).toBe(store.use((db) => positionOfCall(db, input.query, id)))
      expect(await app['calls.activity'](input)).toEqual(store.use((db) => activityIn(db, input)))
    }
    // First, while its scan from the last round is remembered.
    await agrees({ filter: 'late' })
    await fc.assert(fc.asyncProperty(questions, agrees), { numRuns: 15 })
    await agrees({ filter: 'late OR needle' })
  }
})

test('every sort of thousands of calls with many ties pages as SQL does, also while loading', async ({
  box,
}) => {
  const { read, app } = twoStores(box)
  for (const name of ['b', 'A']) talk(record(box, name), 0, 2600)
  read((db) => db.run('UPDATE calls SET started_at = id % 7, duration_ms = id % 3'))
  slowClock(box, 20)
  for (const [index, sort] of SORTS.entries())
    for (const offset of [0, 2500, 5190]) {
      const input = { query: query({ sort, descending: index % 2 === 1 }), offset, limit: 40, scan: 'all' }
      expect(await app['calls.page'](input)).toEqual(read(pageOfCalls, input))
    }
})

test('the index is read in stretches that miss nothing, for words common in only part of the store', async ({
  box,
}) => {
  const { read, app } = twoStores(box)
  const { call } = record(box)
  for (let n = 0; n < 2800; n++) call('t', { word: n > 2500 || n < 30 ? 'pear' : 'fig' }, { word: 'fig' })
  read((db) => {
    while (indexSome(db));
  })
  const total = async (filter) =>
    (await app['calls.page']({ query: query({ filter }), offset: 0, limit: 1, scan: 'all' })).total
  expect([await total('pear'), await total('fig'), await total('-pear'), await total('pe*ar')]).toEqual([
    329, 2800, 2471, 329,
  ])
})

test('a step reads the calls that the index lacks, or a few, and leaves the rest to the index', async ({
  box,
}) => {
  const { read, app } = twoStores(box)
  const { call } = record(box)
  for (let n = 0; n < 600; n++) call('t', {}, { text: 'fig pear plum' })
  read((db) => {
    while (indexSome(db));
  })
  const found = async (filter) =>
    (await app['calls.page']({ query: query({ filter }), offset: 0, limit: 1, scan: 'step' })).total
  // A step has time for the index's first 200 hits, and for reading one call.
  slowClock(box, 50)
  expect(await found('fig')).toBe(200)
  expect(await found('pear id:<20')).toBe(1)
  call('t', {}, { text: 'plum' })
  read(() => {})
  expect(await found('plum')).toBe(201)
})

test('a scan gives the newest rows first, rests when not asked, and goes on from there', async ({ box }) => {
  const { read, app } = twoStores(box)
  talk(record(box), 0, 60)
  const input = { query: query({ filter: 'args.word:pear', descending: true }), offset: 0, limit: 100 }
  const whole = read(pageOfCalls, input)
  expect(whole.total).toBe(20)
  slowClock(box, 5)

  const first = await app['calls.page']({ ...input, scan: 'step' })
  expect(first.total).toBeGreaterThan(0)
  expect(first.scan.left).toBeGreaterThan(30)
  expect(first.rows).toEqual(whole.rows.slice(0, first.total))
  await app['calls.page']({ ...input, query: query({ filter: 'pl' }), scan: 'step' })
  expect(await app['calls.page']({ ...input, scan: 'none' })).toEqual(first)

  const oldest = whole.rows.at(-1).id
  expect(await app['calls.position']({ query: input.query, id: oldest, scan: 'none' })).toBe(first.total)
  expect((await app['calls.page']({ ...input, scan: 'step' })).scan.left).toBeLessThan(first.scan.left - 1)
  expect(await app['calls.page']({ ...input, scan: 'all' })).toEqual(whole)
})
