// The time of day jumps by a year and by two hours, both ways, for all of this scenario's Sluice processes at once.
import assert from 'node:assert/strict'
import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { rules, save } from '../e2e/support/guarded.ts'
import { hasRedis, startRedis } from '../e2e/support/redis.ts'
import { replaceFile } from '../src/main/system/files.ts'
import { eventually, startApp } from './support/app.ts'
import { assertSound } from './support/audit.ts'
import { listener, timesRun, wrapper } from './support/clients.ts'

const HOUR = 3_600_000
const YEAR = 365 * 24 * HOUR
const SHIFTS = [YEAR, 0, -YEAR, 0, 2 * HOUR, -2 * HOUR, 0]
const SLOW_MS = 1500
const POLICY = {
  tools: {
    write: rules({ rate_limit: '1/day' }),
    secret: rules({ rate_limit: '1000/day' }),
    buy: rules({ action: 'require_approval' }),
  },
}

/** Starts the day at noon, so that no window ends by itself. Gives what sets the clock. */
function shiftableClock(box) {
  const file = join(box.folder, 'clock')
  const toNoon = 12 * HOUR - (Date.now() % (24 * HOUR))
  const preload = JSON.stringify(join(import.meta.dirname, 'fixtures/shifted-clock.cjs'))
  Object.assign(box.env, { SOAK_CLOCK: file, NODE_OPTIONS: `--require ${preload}` })
  const set = (shift) => replaceFile(file, String(toNoon + shift))
  set(0)
  return set
}

/** Gives how far the recorded duration is from the true one. */
async function slowCall(app, client) {
  const begun = performance.now()
  const tag = await client.passes('read', { ms: SLOW_MS })
  const took = performance.now() - begun
  const call = await eventually('the call is stored', async () => (await app.calls(`${tag} status:ok`))[0])
  const { http: exchanges } = await app.call('calls.get', { id: call.id })
  for (const { durationMs } of [call, ...exchanges.filter((exchange) => exchange.durationMs !== null)])
    assert.ok(
      durationMs > SLOW_MS - 100 && durationMs < took + 500,
      `${took} ms were recorded as ${durationMs}.`,
    )
  return Math.abs(took - call.durationMs)
}

/** A reading command must take in the whole journal, though it seems to come from the future. */
async function assertCatchesUp(box, setClock) {
  const unread = await wrapper(box, 'unread')
  for (let calls = 0; calls < 8; calls++) await unread.peer.call('read', { text: 'x'.repeat(400_000) })
  await unread.peer.end()
  setClock(-HOUR)
  assert.equal((await box.run('calls', '--count', '--filter', 'tool:read')).stdout, '8\n')
  setClock(0)
}

export async function run(box) {
  const setClock = shiftableClock(box)
  await assertCatchesUp(box, setClock)
  const policy = ['-c', save(join(box.folder, 'policy.yaml'), POLICY)]
  const [app, plain, http, guarded] = await Promise.all([
    startApp(box),
    wrapper(box, 'plain'),
    listener(box, 'http'),
    wrapper(box, 'guarded', ...policy),
  ])
  const team = hasRedis && (await wrapper(box, 'team', ...policy, '--state-dsn', (await startRedis(box)).dsn))
  await guarded.passes('write')
  const errors = []
  for (const shift of SHIFTS) {
    if (team) await team.passes('secret')
    const held = guarded.call('buy')
    await app.nextHold()
    const before = timesRun(box, 'read')
    const slow = Promise.all([plain, http].map((client) => slowCall(app, client)))
    await eventually('the slow calls have begun', () => timesRun(box, 'read') === before + 2)
    setClock(shift)
    errors.push(...(await slow))
    const outcome = await Promise.race([held, sleep(10_000, { text: 'still held' })])
    assert.match(`${outcome.runs} ${outcome.text}`, /^0 .*expired/)
    await eventually('no call waits', async () => (await app.waiting()).length === 0)
    await guarded.passes('secret')
    if (Math.abs(shift) < YEAR) await guarded.refuses('write', /limit/i)

    // A proxy that starts tidies up after the dead, and a reading command applies retention.
    const newcomer = await wrapper(box, 'newcomer', ...policy)
    await sleep(2500)
    await newcomer.peer.end()
    const sessions = await box.json('sessions')
    const named = (name) => sessions.find((session) => session.name === name)
    assert.ok(named('unread'), 'Retention deleted a session of today.')
    for (const name of ['plain', 'http', 'guarded']) assert.equal(named(name).ending, null)
    assert.ok(
      readdirSync(join(box.home, 'control')).includes(`${named('plain').id}.json`),
      'A live session was swept.',
    )
  }
  const statuses = (await app.call('holds.list')).map(({ status }) => status)
  // The one made a year ago has left the history.
  assert.deepEqual(statuses, Array(SHIFTS.length - 1).fill('expired'))
  const starts = readdirSync(join(box.home, 'events')).length
  assert.equal(starts, SHIFTS.length + (team ? 2 : 1), "Today's events were deleted.")
  const { id } = (await box.json('sessions')).find(({ name }) => name === 'plain')
  const ids = (await box.json('calls', '--session', id)).map((call) => call.id)
  assert.deepEqual(
    ids,
    ids.toSorted((a, b) => a - b),
    "A session's calls are out of order.",
  )
  assertSound(box.home)
  return [
    `${SHIFTS.length} jumps`,
    `${errors.length} durations across them off by at most ${Math.ceil(Math.max(...errors))} ms`,
    `${SHIFTS.length} held calls expired for good`,
    `order, live sessions, history and quota kept${team ? ', on Redis too' : ''}`,
  ]
}
