// A team's Redis is killed or hangs, and comes back, under proxies in both fail modes and under a held call.
import assert from 'node:assert/strict'
import { join } from 'node:path'
import { rules, save } from '../e2e/support/guarded.ts'
import { hasRedis, startRedis } from '../e2e/support/redis.ts'
import { eventually, startApp } from './support/app.ts'
import { assertSound } from './support/audit.ts'
import { NO_STATE, timesRun, wrapper } from './support/clients.ts'

const ROUNDS = 4
const POLICY = {
  tools: { write: rules({ rate_limit: '100000/day' }), buy: rules({ action: 'require_approval' }) },
}
/** Two seconds without an answer, and room for a busy machine. */
const LONGEST_REFUSAL_MS = 8000

export const prepare = () =>
  hasRedis && process.platform !== 'win32' ? {} : { skip: 'It takes `redis-server`, and signals to hang it.' }

export async function run(box, { scale }) {
  const redis = await startRedis(box)
  const state = ['--state-dsn', redis.dsn]
  const flags = ['-c', save(join(box.folder, 'policy.yaml'), POLICY), ...state]
  await redis.stop()
  const [app, closed, open] = await Promise.all([
    startApp(box, ...state),
    wrapper(box, 'closed', ...flags),
    wrapper(box, 'open', ...flags, '--state-fail-mode', 'open'),
  ])
  let slowestMs = 0

  async function assertAway() {
    const begun = performance.now()
    await Promise.all([
      closed.passes('read'),
      closed.refuses('write', NO_STATE),
      closed.refuses('buy', NO_STATE),
      open.passes('write'),
      open.refuses('buy', NO_STATE),
    ])
    slowestMs = Math.max(slowestMs, performance.now() - begun)
    assert.ok(slowestMs < LONGEST_REFUSAL_MS, `A call waited ${slowestMs} ms for Redis.`)
    await eventually('the app says so', async () => (await app.notices()).includes('state-unreachable'))
  }

  async function assertBack() {
    await eventually('the notice is gone', async () => (await app.notices()).length === 0)
    // A Redis that only hung still has the hold of a call that was refused. A late yes must run nothing.
    const bought = timesRun(box, 'buy')
    for (const hold of await app.waiting()) await app.allow(hold)
    for (const client of [closed, open]) {
      await client.passes('write')
      await Promise.all([client.passes('buy'), app.nextHold().then(app.allow)])
    }
    assert.equal(timesRun(box, 'buy'), bought + 2)
  }

  await assertAway()
  await redis.restart()
  await assertBack()
  const rounds = Math.ceil(ROUNDS * scale)
  for (let round = 0; round < rounds; round++) {
    for (const [leave, comeBack] of [
      [redis.stop, redis.restart],
      [redis.hang, redis.resume],
    ]) {
      const held = (round % 2 ? closed : open).refuses('buy', NO_STATE)
      await app.nextHold()
      await leave()
      await Promise.all([assertAway(), held])
      await comeBack()
      await assertBack()
    }
    // A held call outlasts a short absence.
    const bought = closed.passes('buy')
    const hold = await app.nextHold()
    redis.hang()
    await closed.refuses('write', NO_STATE)
    redis.resume()
    await eventually('the app has it back', () => app.allow(hold))
    await bought
  }
  assertSound(box.home)
  return [
    `${3 * rounds + 1} outages`,
    `closed refused, open passed and no held call ran, within ${Math.round(slowestMs)} ms`,
    `${rounds} held calls outlasted a short one`,
  ]
}
