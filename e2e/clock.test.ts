// The time of day jumps, and the machine's own clock does not. `npm run soak -- clock` does so to real processes.
import { existsSync, mkdirSync, utimesSync, writeFileSync } from 'node:fs'
import { expect, vi } from 'vitest'
import { controlFolder, entryFile, sweep } from '../src/main/control/entry.ts'
import { EventLog, eventFiles } from '../src/main/policy/events.ts'
import { Holds } from '../src/main/state/holds.ts'
import { callsInOrder, getCall, idsOfCalls } from '../src/main/store/calls.ts'
import { framesOfSession } from '../src/main/store/frames.ts'
import { listSessions } from '../src/main/store/sessions.ts'
import { believedTime } from '../src/main/system/believed-time.ts'
import { isAlive, ownIdentity } from '../src/main/system/liveness.ts'
import { openStore, record } from './support/recording.ts'
import { hasRedis, startRedis } from './support/redis.ts'
import { newHold, stateIn } from './support/state.ts'
import { test } from './support/test.ts'

const DAY = 86_400_000
const YEAR = 365 * DAY

/** Gives what sets the clock so far from the true time. */
function settableClock(box) {
  const trueNow = Date.now
  let shift = 0
  const clock = vi.spyOn(Date, 'now').mockImplementation(() => trueNow() + shift)
  box.defer(() => clock.mockRestore())
  return (ms) => void (shift = ms)
}

test('calls keep their durations and their order, and a reader misses none', ({ box }) => {
  const [setClock, { id, say, call, recorder }] = [settableClock(box), record(box)]
  for (const [index, shift] of [YEAR, 0, -YEAR].entries()) {
    const ofExchange = { exchange: index + 1, headers: [] }
    say('client', { id: `${index}`, method: 'tools/call', params: { name: `slow${index}` } })
    recorder.event({ type: 'http-request', ...ofExchange, ids: [`"${index}"`], method: 'POST', url: '/' })
    recorder.event({ type: 'intervention', kind: 'held', id: `"${index}"` })
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20)
    for (let count = 0; count < 3; count++) recorder.note('x'.repeat(600_000))
    setClock(shift)
    recorder.note('between')
    // Another store reads on, so the jump must have been saved with the call.
    openStore(box).store.catchUp()
    say('server', { id: `${index}`, result: {} })
    recorder.event({ type: 'http-end', exchange: index + 1, events: 0 })
  }
  for (let count = 0; count < 6; count++) recorder.note('x'.repeat(600_000))
  call('last')
  setClock(-2 * YEAR)
  const { read } = openStore(box)
  const calls = read((db) => callsInOrder(db, idsOfCalls(db, { session: id, filter: '' })))
  expect(calls.map(({ name }) => name)).toEqual(['slow0', 'slow1', 'slow2', 'last'])
  for (const { id: slow, durationMs, heldMs } of calls.slice(0, 3))
    for (const ms of [durationMs, heldMs, read(getCall, slow, true).http[0].durationMs])
      expect(ms > 10 && ms < DAY, `${ms} ms`).toBe(true)
  const texts = read((db) => Array.from(framesOfSession(db, id, true), ({ text }) => text))
  expect(texts.filter((text) => text.startsWith('The clock was set back'))).toHaveLength(2)
})

test('a leap ahead deletes no session, count or event, and buries no live process', async ({ box }) => {
  const [setClock, { store, read }, state] = [settableClock(box), openStore(box), stateIn(box)]
  const count = () => state.reserve([{ key: 'day', amount: 1, limit: 9, expiresAt: Date.now() + DAY }])
  record(box).end()
  store.catchUp()
  mkdirSync(controlFolder(box.home))
  const entry = entryFile(box.home, 'live')
  writeFileSync(entry, JSON.stringify({ format: 1, address: 'none', token: '', owner: ownIdentity() }))
  const lastSign = Date.now()
  for (const shift of [0, YEAR]) {
    setClock(shift)
    utimesSync(entry, lastSign / 1000, lastSign / 1000)
    store.pruneFor(1000)
    new EventLog(box.home).write('startup', {})
    await Promise.all([count(), sweep(box.home)])
    // As where the system tells nothing but the pid.
    expect(isAlive({ pid: process.pid }, lastSign)).toBe(true)
  }
  expect([read(listSessions).length, eventFiles(box.home).length, existsSync(entry)]).toEqual([1, 2, true])
  expect(await state.readCounters(['day'])).toEqual([2])
})

test('a leap is believed after a day, and forgotten if it is taken back', ({ box }) => {
  const daysAt = (clock, up) => believedTime(box.home, { at: clock * DAY, upMs: up * DAY }) / DAY
  const looks = [
    [1000, 5, 1000],
    [1040, 45, 1040],
    [1405, 45, 1040],
    [1405.5, 45.5, 1040.5],
    [1040.75, 45.75, 1040.75],
    // Started again, after ten days off.
    [1051, 0.25, 1041],
    [1052, 1.25, 1052],
  ]
  expect(looks.map(([clock, up]) => daysAt(clock, up))).toEqual(looks.map((look) => look[2]))
})

test.for([YEAR, DAY, -DAY])('a hold that a jump of %d ms has expired stays so', async (shift, { box }) => {
  const [setClock, holds] = [settableClock(box), new Holds(stateIn(box))]
  const hold = await holds.create(newHold())
  setClock(shift)
  expect((await holds.get(hold.id))?.status ?? 'expired').toBe('expired')
  await holds.expire(hold)
  setClock(0)
  expect(await holds.get(hold.id)).toMatchObject({ status: 'expired' })
})

test.skipIf(!hasRedis)('Redis refuses nothing after a jump or a sleep', async ({ box }) => {
  const [setClock, state] = [settableClock(box), stateIn(box, { dsn: (await startRedis(box)).dsn })]
  expect(await state.readCounters(['x'])).toEqual([0])
  setClock(-YEAR)
  expect(await state.readCounters(['x'])).toEqual([0])
  // In sleep this clock falls behind Redis's.
  const trueNow = performance.now.bind(performance)
  const slept = vi.spyOn(performance, 'now').mockImplementation(() => trueNow() - DAY)
  const counters = await state.readCounters(['x']).finally(() => slept.mockRestore())
  expect(counters).toEqual([0])
})
