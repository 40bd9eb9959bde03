import { join } from 'node:path'
import { expect } from 'vitest'
import { openStore, record } from '../../../e2e/support/recording.ts'
import { test } from '../../../e2e/support/test.ts'
import { callsById, idsOfCalls } from './calls.ts'
import { Database } from './database.ts'
import { MIGRATIONS } from './schema.ts'
import { pageOfSequence, positionOfMoment } from './sequence.ts'
import { logAround, marksOfCalls, relativesOfCall } from './timeline.ts'

const allCalls = (db) => callsById(db, idsOfCalls(db, { filter: '' }))
const tool = (id, name, rest) => ({ id, method: 'tools/call', params: { name, ...rest } })
const sampling = (id) => ({ id, method: 'sampling/createMessage' })
const bytes = (message) => Buffer.from(JSON.stringify({ jsonrpc: '2.0', ...message }))
const intervene = ({ recorder }, id, kind, rest) =>
  recorder.event({ type: 'intervention', id: String(id), kind, note: kind, ...rest })

test("nests a server's request under the call that caused it, and says how sure that is", ({ box }) => {
  const { say, recorder } = record(box)
  const { read } = openStore(box)
  say('client', { id: 0, method: 'tools/list' })
  say('server', sampling('alone'))
  say('client', tool(1, 'a'))
  say('server', sampling('one open'))
  recorder.message('client', bytes(tool(2, 'b')), 7)
  say('client', tool(3, 'c'))
  say('server', { id: 'not asking', method: 'ping' })
  say('server', sampling('three open'))
  recorder.message('server', bytes(sampling('on a channel')), 7)
  say('server', sampling('bridged'))
  read(allCalls)
  recorder.event({ type: 'nested', id: '"bridged"', within: '1' })

  const calls = read(allCalls)
  const named = (id) => calls.find((call) => call.id === id)
  const asked = calls.filter(({ requester }) => requester === 'server')
  expect(asked.map(({ parent }) => parent && `${named(parent.id).name} ${parent.basis}`)).toEqual([
    null,
    'a inferred',
    null,
    'c uncertain',
    'b exact',
    'a exact',
  ])
  expect(read(relativesOfCall, asked[1].id).parent.name).toBe('a')
  expect(read(relativesOfCall, asked[1].parent.id).children).toEqual([asked[1], asked[5]])
})

test('marks holds, turns and a bounded sample of progress where they fell', ({ box }) => {
  const session = record(box)
  const { say } = session
  const { read } = openStore(box)
  const marks = () => read(marksOfCalls, [1, 999_999])
  say('client', tool(1, 'a'))
  say('server', { id: 1, result: { resultType: 'input_required', requestState: 's' } })
  expect(marks()).toMatchObject([{ turns: [{ to: null }], holds: [], progress: [] }])
  say('client', tool(2, 'a', { requestState: 's', _meta: { progressToken: 1 } }))
  for (let progress = 0; progress < 500; progress++)
    say('server', { method: 'notifications/progress', params: { progressToken: 1, progress } })
  say('server', { id: 2, result: {} })
  intervene(session, 2, 'held', { isAnswered: true })
  expect(marks()).toMatchObject([{ holds: [{ to: null }] }])
  intervene(session, 2, 'released')

  const at = read((db) => db.all('SELECT at FROM frames ORDER BY id').map((frame) => frame.at))
  const [{ turns, holds, progress }] = marks()
  expect(turns).toEqual([{ from: at[1], to: at[2] }])
  expect(holds).toEqual([{ from: at.at(-2), to: at.at(-1) }])
  expect(progress.length).toBeLessThanOrEqual(40)
  expect(progress[0]).toBe(at[3])
  expect(progress.at(-1)).toBeGreaterThanOrEqual(at[480])
})

test('pages a sequence among other sessions, with what stopped at Sluice', ({ box }) => {
  const [session, other] = [record(box), record(box, 'other')]
  const { say, recorder } = session
  const { read } = openStore(box)
  const page = (offset, limit, filter = '') =>
    read(pageOfSequence, { session: session.id, offset, limit, filter })
  expect(page('end', 5)).toEqual({ total: 0, offset: 0, steps: [], calls: [] })
  say('client', tool(1, 'a'))
  intervene(session, 1, 'held')
  intervene(session, 1, 'released')
  page(0, 1)
  other.call('elsewhere')
  page(0, 1)
  recorder.chunk('stderr', Buffer.from('working\n'))
  say('server', { id: 1, result: {} })
  recorder.chunk('client', Buffer.from(`[${[tool(2, 'b'), tool(3, 'c')].map(bytes).join()}]\n`))
  say('client', tool(4, 'd'))
  intervene(session, 4, 'denied', { note: undefined })
  recorder.message('sluice', bytes({ id: 4, error: { code: 1, message: 'no' } }))

  const { steps, total } = page(0, 100)
  expect(steps.map(({ from, to, kind }) => `${kind} ${from}>${to}`)).toEqual([
    'request client>sluice',
    'note sluice>null',
    'note sluice>server',
    'stderr stderr>null',
    'response server>client',
    'batch client>server',
    'request client>sluice',
    'response sluice>client',
  ])
  expect(steps[5].batched).toHaveLength(2)
  for (let offset = 0; offset < total; offset++) {
    expect(page(offset, 2).steps).toEqual(steps.slice(offset, offset + 2))
    expect(read(positionOfMoment, { session: session.id, moment: steps[offset] })).toBe(offset)
  }
  expect(page('end', 3).steps).toEqual(steps.slice(-3))
  expect(page(0, 100, 'tool:b').calls.flatMap(({ name, matches }) => (matches ? name : []))).toEqual(['b'])
})

test('reads the log around a moment, also among lines of one time', ({ box }) => {
  const [one, two] = [record(box, 'one'), record(box, 'two')]
  const { read } = openStore(box)
  const around = (input) => read(logAround, { reach: 2, reveal: false, ...input })
  const texts = (input) => around(input).lines.map(({ text }) => text)
  one.recorder.chunk('stderr', Buffer.from('a\nb\nc\nd\ne\nf\n'))
  two.recorder.chunk('stderr', Buffer.from('z\n'))
  const { at, id } = around({ session: one.id }).lines[0]
  expect(texts({ session: one.id })).toEqual(['e', 'f'])
  expect(texts({ reach: 9 }).toSorted()).toEqual([...'abcdefz'])
  expect(texts({ session: one.id, moment: { at } })).toEqual(['a', 'b'])
  for (const session of [one.id, undefined]) {
    expect(texts({ session, moment: { at, id: id - 1 } })).toEqual([...'bcde'])
    expect(around({ session, moment: { at, id: id - 1 } })).toMatchObject({
      hasEarlier: true,
      hasLater: true,
    })
  }
})

test('derives parents and holds in a store of format 1', ({ box }) => {
  const file = join(box.folder, 'old.db')
  const old = new Database(file, MIGRATIONS.slice(0, 1), 100)
  const call = (...values) =>
    old.run(
      `INSERT INTO calls (id, requester, method, started_at, duration_ms, held_ms, session, status, request_bytes,
       response_bytes, rounds, flags) VALUES (?, ?, ?, ?, ?, ?, 1, 'ok', 0, 0, 1, '')`,
      ...values,
    )
  const note = (id, at, text) =>
    old.run(
      "INSERT INTO frames VALUES (?, 1, ?, ?, 'sluice', 'note', 1, NULL, '', ?)",
      id,
      id,
      at,
      Buffer.from(text),
    )
  call(1, 'client', 'tools/call', 0, 100, 30)
  call(2, 'server', 'roots/list', 10, 1, 0)
  call(3, 'client', 'tools/call', 20, 10, 0)
  call(4, 'server', 'elicitation/create', 25, 1, 0)
  note(5, 70, 'Stopped at a breakpoint on the response.')
  note(6, 100, 'Forwarded by ada.')
  call(7, 'server', 'roots/list', 200, 1, 0)
  old.close()

  const db = new Database(file, MIGRATIONS, 100)
  box.defer(() => db.close())
  expect(db.all('SELECT id, parent, parent_basis FROM calls WHERE parent IS NOT NULL ORDER BY id')).toEqual([
    { id: 2, parent: 1, parent_basis: 'inferred' },
    { id: 4, parent: 3, parent_basis: 'uncertain' },
  ])
  expect(marksOfCalls(db, [1])[0].holds).toEqual([{ from: 70, to: 100 }])
})
