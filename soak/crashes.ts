// A million calls through twenty wrappers, while wrappers and the app are killed at seeded random points.
import assert from 'node:assert/strict'
import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import fc from 'fast-check'
import { connectApi } from '../e2e/support/api.ts'
import { policyFlags, rules } from '../e2e/support/guarded.ts'
import { SLUICE } from '../e2e/support/sandbox.ts'
import { databaseFile, journalFolder } from '../src/main/system/home.ts'
import { count, eventually } from './support/app.ts'
import { assertNoneLeft, assertSound, inspect } from './support/audit.ts'
import { Lane, replyTo, textOf } from './support/lane.ts'
import { assertFlat, scales } from './support/memory.ts'

const CALLS = 1_000_000
const KILLS = 200
const WRAPPERS = 20
/** The first few are never killed, so that their memory can be watched. Every fourth is under a policy. */
const LONG_LIVED = 5
const isGuarded = (index) => index % 4 === 0
/** At full speed the app would do nothing but ingest, and no kill would find it indexing or diagnosing. */
const CALLS_A_SECOND = 4000
/** Shares of the run. The app is not killed after the second, and its memory is watched from the third. */
const [WARM, APP_SPARED, APP_WARM] = [0.2, 0.6, 0.7]
const WRAPPER_MEGABYTES = { held: 1.5, rss: 60 }
/** The table's columns take about 70 bytes a call, in arrays that grow in steps. */
const appMegabytes = (calls) => ({ held: 6 + (calls * 200) / 1e6, rss: 120 + (calls * 200) / 1e6 })
const STALL_MS = 60_000
const CATCH_UP_MS = 15 * 60_000

const POLICY = { tools: { echo: rules({ rate_limit: `${10 * CALLS}/day` }) } }
const today = () => new Date().toISOString().slice(0, 10)

/** In order of the number of replies after which each falls. One in five is the app's. */
function planKills(kills, calls, seed) {
  const draws = fc.sample(fc.noBias(fc.tuple(fc.nat(calls - 1), fc.nat(WRAPPERS - LONG_LIVED - 1))), {
    seed,
    numRuns: kills,
  })
  return draws
    .map(([after, lane], index) =>
      index % 5 === 0 ? { after: after * APP_SPARED } : { after, lane: LONG_LIVED + lane },
    )
    .toSorted((a, b) => a.after - b.after)
}

/** Hands out ids at a steady rate, and remembers which were answered. */
class Traffic {
  received = 0
  lastId = 0
  /** Calls that may begin before the next tick. */
  credit = 0

  constructor(calls) {
    this.isAnswered = new Uint8Array(2 * calls)
  }

  next() {
    return this.credit >= 1 && (this.credit--, ++this.lastId)
  }

  answered(id) {
    assert.equal(this.isAnswered[id]++, 0, `The client got the reply to ${id} twice.`)
    this.received++
  }
}

function assertEachReplyOnce(db, { isAnswered, lastId }) {
  const stored = new Uint8Array(isAnswered.length)
  const replies =
    db.prepare(`SELECT CAST(body AS TEXT) AS text, status FROM frames LEFT JOIN calls ON calls.id = call
    WHERE origin = 'server' AND kind = 'response' AND method IS NOT 'initialize'`)
  for (const { text, status } of replies.iterate()) {
    const { id } = JSON.parse(text)
    assert.equal(`${status} ${text}`, `ok ${replyTo(id)}\n`)
    assert.equal(stored[id]++, 0, `The reply to ${id} is stored twice.`)
  }
  for (let id = 1; id <= lastId; id++)
    assert.ok(stored[id] >= isAnswered[id], `The client got the reply to ${id}, but it is not stored.`)
}

function assertSessions(db, lanes) {
  const endings = db.prepare(
    "SELECT ending ->> 'reason', count(*), total(gaps) FROM sessions GROUP BY 1 ORDER BY 1",
  )
  const killed = lanes.reduce((sum, { sessions }) => sum + sessions - 1, 0)
  assert.deepEqual(endings.raw().all(), [
    ['exited', WRAPPERS, 0],
    ['lost', killed, 0],
  ])
  assert.equal(db.prepare("SELECT count(*) FROM calls WHERE status = 'pending'").pluck().get(), 0)
}

/** A call that was cut off by a kill may have been counted or not. */
function assertCounter(home, lanes) {
  const sum = (key) => lanes.reduce((total, lane, index) => total + (isGuarded(index) ? lane[key] : 0), 0)
  const counted = inspect(join(home, 'state/state.db'), (db) => {
    assert.equal(db.pragma('integrity_check', { simple: true }), 'ok')
    return db.prepare('SELECT total(value) FROM counters').pluck().get()
  })
  const figures = `counter ${count(counted)} for ${count(sum('received'))} answered and ${count(sum('sent'))} sent`
  assert.ok(sum('received') <= counted && counted <= sum('sent'), figures)
  return figures
}

async function assertSearches(api, { isAnswered, lastId }, seed) {
  const ids = fc.sample(fc.noBias(fc.nat(lastId)), { seed, numRuns: 20 }).filter((id) => isAnswered[id])
  for (const id of ids) {
    const page = await api.call('calls.page', { query: { filter: textOf(id) }, offset: 0, limit: 2 })
    assert.equal(page.total, 1, `A search for ${textOf(id)} must find its one call.`)
  }
}

export async function run(box, { scale, seed }) {
  const [calls, firstDay] = [Math.round(CALLS * scale), today()]
  const plan = planKills(Math.max(5, Math.round(KILLS * scale)), calls, seed)
  const { weigh, nodeFlags } = scales(box)
  const sluice = (isWeighed, ...args) => [process.execPath, ...(isWeighed ? nodeFlags : []), SLUICE, ...args]
  const server = [process.execPath, join(import.meta.dirname, 'fixtures/echo-server.js'), box.folder]
  const [traffic, guard] = [new Traffic(calls), policyFlags(box, POLICY)]
  const lanes = Array.from({ length: WRAPPERS }, (_, index) => {
    const flags = isGuarded(index) ? guard : ['--name', `lane${index}`]
    return new Lane(box, sluice(index < LONG_LIVED, ...flags, '--', ...server), traffic)
  })
  const startApp = () => box.spawn(sluice(true, 'ui', '--no-open'))
  let app = startApp()
  let [done, turn] = [0, 0]

  async function strike({ lane }) {
    if (lane !== undefined) {
      await eventually('the wrapper is ready', () => lanes[lane].isReady)
      traffic.credit += 8
      lanes[lane].topUp()
      await sleep(done % 3)
      return lanes[lane].restart()
    }
    await app.kill()
    assert.equal(await app.exited, 'SIGKILL', app.stderr)
    app = startApp()
  }

  async function driveTo(share) {
    const ticks = setInterval(() => {
      traffic.credit = CALLS_A_SECOND / 50
      turn++
      for (const index of lanes.keys()) lanes[(index + turn) % WRAPPERS].topUp()
    }, 20)
    box.defer(() => clearInterval(ticks))
    const reach = async (replies) => {
      for (let before; (before = traffic.received) < replies;)
        await eventually('a reply comes', () => traffic.received > before, STALL_MS)
    }
    for (; plan[done]?.after < calls * share; done++) {
      await reach(plan[done].after)
      await strike(plan[done])
    }
    await reach(calls * share)
    clearInterval(ticks)
    traffic.credit = 0
    await eventually('each call is answered', () =>
      lanes.every((lane) => lane.isReady && lane.inFlight === 0),
    )
  }

  /** It is weighed at rest, with every call loaded and indexed. */
  async function weighApp(api) {
    const isAtRest = (db) =>
      db
        .prepare(
          'SELECT indexed_frame = last_frame AND (SELECT total(calls) FROM sessions) >= ? FROM counters',
        )
        .pluck()
        .get(traffic.received) === 1
    await eventually(
      'the app has caught up',
      () => sleep(400).then(() => inspect(databaseFile(box.home), isAtRest)),
      CATCH_UP_MS,
    )
    assert.deepEqual((await api.call('app.info')).notices, [])
    return { ...(await weigh(app.child.pid, 2)), calls: traffic.received }
  }
  const weighWrappers = () => Promise.all(lanes.slice(0, LONG_LIVED).map(({ child }) => weigh(child.pid, 1)))

  await eventually('the wrappers are ready', () => lanes.every(({ isReady }) => isReady), STALL_MS)
  await driveTo(WARM)
  const wrappersBefore = await weighWrappers()
  await driveTo(APP_WARM)
  const api = await connectApi(box, await app.nextLine())
  const appBefore = await weighApp(api)
  await driveTo(1)
  const [wrappersAfter, appAfter] = [await weighWrappers(), await weighApp(api)]
  await assertSearches(api, traffic, seed)
  await Promise.all(lanes.map((lane) => lane.end()))
  await eventually('the journal is empty', () => readdirSync(journalFolder(box.home)).length === 0)
  await app.kill()

  assert.deepEqual(
    readdirSync(box.home).filter((name) => name.includes('damaged')),
    [],
  )
  inspect(databaseFile(box.home), (db) => {
    assertEachReplyOnce(db, traffic)
    assertSessions(db, lanes)
  })
  assertSound(box.home)
  const wrappers = wrappersBefore.map((before, index) =>
    assertFlat(
      `a wrapper${isGuarded(index) ? ' under policy' : ''}`,
      before,
      wrappersAfter[index],
      WRAPPER_MEGABYTES,
    ),
  )
  const watchedCalls = appAfter.calls - appBefore.calls
  return [
    `${count(traffic.received)} replies, each stored once`,
    `${done} kills, ${plan.filter(({ lane }) => lane === undefined).length} of them of the app`,
    'database, index and totals sound',
    today() === firstDay ? assertCounter(box.home, lanes) : 'counter not checked, as its day ended',
    await assertNoneLeft(box),
    ...wrappers.slice(0, 2),
    assertFlat(
      `over its last ${count(watchedCalls)} calls the app`,
      appBefore,
      appAfter,
      appMegabytes(watchedCalls),
    ),
  ]
}
