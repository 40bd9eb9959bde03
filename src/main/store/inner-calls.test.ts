import fc from 'fast-check'
import { expect } from 'vitest'
import { openStore, record, recordGateway } from '../../../e2e/support/recording.ts'
import { test } from '../../../e2e/support/test.ts'
import { DEFAULT_SETTINGS } from '../../shared/settings.ts'
import { annotateCall } from './annotations.ts'
import { callsById, idsOfCalls } from './calls.ts'
import { ChangeFeed } from './changes.ts'
import { listingOf } from './listing/listing.ts'
import { deleteSession, pruneSome, purgeSome } from './retention.ts'
import { lastOriginal, listSessions, resolveSession, updateSession } from './sessions.ts'
import { logAround } from './timeline.ts'
import { transcriptsOf } from './transcript.ts'

const callsIn = (db, session, filter = '') => callsById(db, idsOfCalls(db, { session, filter }))
const names = (calls) => [...calls].map(({ name }) => name)
const tool = (id, name, rest) => ({ id, method: 'tools/call', params: { name, ...rest } })
const leftovers = (db) =>
  db.number(`SELECT (SELECT count(*) FROM calls WHERE parent NOT IN (SELECT id FROM calls))
    + (SELECT count(*) FROM (SELECT call FROM marked_calls UNION ALL SELECT call FROM orphan_calls)
       WHERE call NOT IN (SELECT id FROM calls))`)

/** A script of two rounds, each of which is marked. */
const scriptSteps = ({ say, recorder }, mark) => [
  () => say('client', tool(`${mark}1`, mark)),
  () => recorder.event({ type: 'marked', id: `"${mark}1"`, mark }),
  () => say('server', { id: `${mark}1`, result: { resultType: 'input_required', requestState: mark } }),
  () => say('client', tool(`${mark}2`, mark, { requestState: mark })),
  () => recorder.event({ type: 'marked', id: `"${mark}2"`, mark }),
]

/** An inner call that is held, and so written again after it may have got its parent. */
const innerSteps = ({ say, recorder }, mark, id) => [
  () => say('client', tool(id, mark)),
  () => recorder.event({ type: 'caused', id: String(id), mark }),
  () => recorder.event({ type: 'intervention', id: String(id), kind: 'held' }),
  () => say('server', { id, result: {} }),
]

test('nests each inner call under its script in any order of ingest, and tells the window', ({ box }) => {
  const stores = [openStore(box), openStore(box)]
  const [{ read }] = stores
  const marks = fc.array(fc.constantFrom('a', 'b', 'never'), { minLength: 1, maxLength: 3 })
  const turns = fc.array(fc.tuple(fc.nat(2), fc.option(fc.nat(1), { freq: 2 })), {
    maxLength: 35,
    size: 'max',
  })
  // Every run has a gateway of its own in one store, with the same marks.
  const run = (causes, order) => {
    const feed = read((db) => new ChangeFeed(db, -1))
    const told = new Map()
    const gateway = record(box, 'gateway')
    const servers = causes.map(() => record(box, 'inner', undefined, { behind: gateway.id }))
    const queues = [
      ['a', 'b'].flatMap((mark) => scriptSteps(gateway, mark)),
      ...causes.map((own, at) => own.flatMap((mark, id) => innerSteps(servers[at], mark, id))),
    ]
    const ingest = (reader) => {
      stores[reader].store.catchUp()
      for (const call of feed.next()?.calls ?? []) told.set(call.id, call.parent)
    }
    for (const [queue, reader] of order) {
      queues[queue].shift()?.()
      if (reader !== null) ingest(reader)
    }
    for (const step of queues.flat()) step()
    for (const session of [gateway, ...servers]) session.end()
    ingest(0)

    const calls = read(callsIn, gateway.id)
    const inner = calls.filter(({ server }) => server === 'inner')
    expect(inner).toHaveLength(causes.flat().length)
    for (const { id, name, parent, heldMs } of inner) {
      const script = calls.find((call) => call.server === 'gateway' && call.name === name)
      expect(parent).toEqual(name === 'never' ? null : { id: script.id, basis: 'exact' })
      expect(told.get(id)).toEqual(parent)
      expect(heldMs).toBeGreaterThan(0)
    }
  }
  fc.assert(fc.property(fc.tuple(marks, marks), turns, run), { numRuns: 20 })
})

test("a gateway's session stands for those behind it, but not in a replay or a mock", ({ box }) => {
  const { read } = openStore(box)
  record(box, 'other').call('elsewhere')
  const { gateway, files } = recordGateway(box)
  const [script] = read(callsIn, gateway.id)
  const listed = (db, query) => {
    const listing = listingOf(db)
    listing.catchUp(Infinity)
    const page = listing.page(listing.match(query), {
      query: { ...query, sort: 'time' },
      offset: 0,
      limit: 50,
    })
    expect(page.rows).toEqual(callsIn(db, query.session, query.filter))
    return names(page.rows)
  }
  expect(read(listed, { session: gateway.id, filter: '' })).toEqual(['execute', 'read', null, 'save'])
  expect(read(listed, { session: files.id, filter: '' })).toEqual(['read', null])
  expect(read(listed, { filter: `parent:${script.id}` })).toEqual(['read', 'save'])
  expect(read(listed, { filter: `-parent:>0` })).toEqual(['elsewhere', 'execute'])
  expect(names(read(transcriptsOf, { session: gateway.id, filter: '' }))).toEqual(['execute'])
  expect([read(resolveSession, 'last'), read(lastOriginal)]).toEqual([gateway.id, gateway.id])

  const { lines } = read(logAround, { session: gateway.id, reach: 9 })
  expect(lines.map(({ text }) => text)).toEqual(['reading', 'between', 'saving'])
  expect(read(logAround, { session: gateway.id, moment: lines[1], reach: 1 })).toEqual({
    lines: lines.slice(0, 2),
    hasEarlier: false,
    hasLater: true,
  })
})

test("a gateway's session and those behind it are kept and deleted together, and leave nothing dangling", ({
  box,
}) => {
  const { read } = openStore(box)
  const settle = (db) => {
    while (purgeSome(db));
    expect(leftovers(db)).toBe(0)
    return listSessions(db)
      .map(({ name }) => name)
      .toSorted()
  }
  const expire = (db) => {
    while (pruneSome(db, DEFAULT_SETTINGS, Date.now() + 1e11));
    return settle(db)
  }
  const { gateway, files, notes } = recordGateway(box)
  const [{ id }] = read(callsIn, notes.id)
  read(annotateCall, { id, starred: true })
  expect(read(expire)).toEqual(['files', 'gateway', 'notes'])
  read(deleteSession, notes.id)
  read(updateSession, { id: gateway.id, pinned: true })
  expect(read(expire)).toEqual(['files', 'gateway'])

  read(updateSession, { id: files.id, pinned: true })
  read(deleteSession, gateway.id)
  expect(read(settle)).toEqual(['files'])
  expect(read(callsIn, files.id)[0].parent).toBeNull()
  expect(read(resolveSession, 'last')).toBe(files.id)

  const second = recordGateway(box)
  const late = record(box, 'late', undefined, { behind: second.gateway.id })
  for (const step of innerSteps(late, 'never', 1)) step()
  read(deleteSession, second.gateway.id)
  expect(read(settle)).toEqual(['files'])
})
