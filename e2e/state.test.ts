// One contract, kept by every backend.
import { execFileSync, spawnSync } from 'node:child_process'
import { existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import Sqlite from 'better-sqlite3'
import { afterAll, beforeAll, describe, expect } from 'vitest'
import { Holds } from '../src/main/state/holds.ts'
import { hostedState } from '../src/main/state/hosted.ts'
import { stateFile } from '../src/main/state/open.ts'
import { hasRedis, startRedis } from './support/redis.ts'
import { fixture, Sandbox, SLUICE } from './support/sandbox.ts'
import { installation, newHold, stateIn } from './support/state.ts'
import { isRunning, isWindows, test } from './support/test.ts'

const later = () => Date.now() + 3_600_000
const take = (key, amount, limit) => ({ key, amount, limit, expiresAt: later() })
const dirOf = (box) => join(box.home, 'state')

function hostedIn(box, prefix = '') {
  const state = hostedState(installation.cli, {}, stateFile(dirOf(box)), prefix)
  box.defer(() => state.close())
  return state
}

const BACKENDS = {
  SQLite: (box) => (prefix) => stateIn(box, { prefix }),
  'SQLite in a child': (box) => (prefix) => hostedIn(box, prefix),
  async Redis(box) {
    const { dsn } = await startRedis(box)
    return (prefix) => stateIn(box, { dsn, prefix })
  },
}

for (const [name, start] of Object.entries(BACKENDS))
  describe.skipIf(name === 'Redis' && !hasRedis)(`state in ${name}`, () => {
    let shared, state, twin, other
    beforeAll(async () => {
      shared = new Sandbox()
      const open = await start(shared)
      ;[state, twin, other] = [open('a'), open('a'), open('b')]
    })
    afterAll(() => shared.close())

    test('reserves all or nothing, and releases down to zero', async () => {
      expect(await state.readCounters(['x', 'y'])).toEqual([0, 0])
      expect(await state.reserve([take('x', 2, 3), take('y', 5, 5)])).toBe(-1)
      expect(await state.reserve([take('x', 1, 3), take('y', 1, 5)])).toBe(1)
      expect(await state.reserve([take('x', 1, 3), take('x', 1, 3)])).toBe(1)
      expect(await twin.readCounters(['x', 'y'])).toEqual([2, 5])
      await state.release([take('x', 9, 3), take('y', 1, 5), take('unused', 1, 1)])
      expect(await state.readCounters(['x', 'y', 'unused'])).toEqual([0, 4, 0])
      expect([await state.reserve([]), await state.readCounters([])]).toEqual([-1, []])
    })

    test('keeps large counts exact', async () => {
      const most = Number.MAX_SAFE_INTEGER
      expect(await state.reserve([take('big', most - 1, most), take('free', 1, Infinity)])).toBe(-1)
      expect(await state.reserve([take('big', 1e300, most)])).toBe(0)
      expect(await state.reserve([take('big', 1, most)])).toBe(-1)
      expect(await state.readCounters(['big'])).toEqual([most])
    })

    test('lets exactly the limit through a race', async () => {
      const tries = Array.from({ length: 150 }, (_, i) =>
        (i % 2 ? state : twin).reserve([take('race', 1, 100)]),
      )
      expect((await Promise.all(tries)).filter((index) => index === -1)).toHaveLength(100)
    })

    test('swaps only what is expected, and counts revisions', async () => {
      const text = 'é😀\n\u2028"\0' + 'x'.repeat(300_000)
      expect(await state.swap('results', 'k', '', 'no', later())).toBe(false)
      expect(await state.revision('results')).toBe(0)
      expect(await state.swap('results', 'k', null, '', later())).toBe(true)
      expect(await twin.swap('results', 'k', null, 'no', later())).toBe(false)
      expect(await twin.swap('results', 'k', '', text, later())).toBe(true)
      expect([await state.get('results', 'k'), await state.list('results')]).toEqual([text, [text]])
      expect(await state.swap('results', 'k', text, null, 0)).toBe(true)
      expect([await state.get('results', 'k'), await state.list('results')]).toEqual([null, []])
      expect([await twin.revision('results'), await twin.revision('asks')]).toEqual([3, 0])
    })

    test('forgets a record when its time is over', async () => {
      await state.swap('grants', 'short', null, 'short', Date.now() + 30)
      await state.swap('grants', 'past', null, 'past', Date.now() - 1)
      await state.swap('grants', 'long', null, 'long', later())
      await expect.poll(() => state.list('grants')).toEqual(['long'])
      expect(await state.get('grants', 'short')).toBeNull()
      expect(await state.swap('grants', 'short', null, 'again', later())).toBe(true)
    })

    test('keeps prefixes apart', async () => {
      await state.reserve([take('own', 1, 1)])
      const { id } = await new Holds(state).create(newHold())
      expect(await other.readCounters(['own'])).toEqual([0])
      expect([
        await other.get('holds', id),
        await other.list('holds'),
        await other.revision('holds'),
      ]).toEqual([null, [], 0])
    })

    test('gives racing calls one hold, one decision and one use', async () => {
      const both = [new Holds(state), new Holds(twin)]
      const joined = await Promise.all(both.map((holds) => holds.join('same', newHold())))
      const { id } = joined[0].hold
      expect(joined[1].hold.id).toBe(id)
      const decided = await Promise.all(
        both.map((holds) => holds.decide(id, { verdict: 'allow', scope: 'once' }, 'ann')),
      )
      expect(decided.filter(({ isOurs }) => isOurs)).toHaveLength(1)
      expect((await Promise.all(both.map((holds) => holds.use(id)))).filter(Boolean)).toHaveLength(1)
    })
  })

describe('the SQLite file', () => {
  test('is made by the first write, for its owner, and again after it is deleted', async ({ box }) => {
    const state = stateIn(box)
    expect([await state.list('holds'), await state.readCounters(['x'])]).toEqual([[], [0]])
    expect(existsSync(box.home)).toBe(false)
    await state.reserve([take('x', 1, 9)])
    if (isWindows) return
    expect(statSync(stateFile(dirOf(box))).mode & 0o777).toBe(0o600)
    rmSync(dirOf(box), { recursive: true })
    await stateIn(box).reserve([take('x', 5, 9)])
    expect(await state.readCounters(['x'])).toEqual([5])
  })

  test('is left as it is when damaged', async ({ box }) => {
    const [file, junk] = [stateFile(dirOf(box)), 'not a database '.repeat(100)]
    mkdirSync(dirOf(box), { recursive: true })
    writeFileSync(file, junk)
    const state = stateIn(box)
    await expect(state.reserve([take('x', 1, 1)])).rejects.toThrow(`${file} is damaged`)
    await expect(hostedIn(box).list('holds')).rejects.toThrow(`${file} is damaged`)
    expect(readFileSync(file, 'utf8')).toBe(junk)
    rmSync(file)
    expect(await state.reserve([take('x', 1, 1)])).toBe(-1)
  })

  test('waits for a lock with the event loop running, and sweeps what has expired', async ({ box }) => {
    const first = stateIn(box)
    await first.reserve([{ ...take('old', 1, 1), expiresAt: 1 }])
    await first.swap('results', 'old', null, 'old', 1)
    const db = new Sqlite(stateFile(dirOf(box)))
    box.defer(() => db.close())
    db.exec('BEGIN IMMEDIATE')
    const state = stateIn(box)
    await state.revision('holds')
    const waiting = state.reserve([take('x', 1, 1)])
    // Only a loop that still turns can let go of the lock.
    setTimeout(() => db.exec('COMMIT'), 50)
    expect(await waiting).toBe(-1)
    expect(db.prepare('SELECT key FROM counters UNION SELECT key FROM records').pluck().all()).toEqual(['x'])
  })
})

describe.skipIf(isWindows)('the child that hosts SQLite', () => {
  const hostsOf = (box) =>
    execFileSync('ps', ['-A', '-ww', '-o', 'pid=,args='], { encoding: 'utf8' })
      .split('\n')
      .filter((line) => line.includes(`host-state ${box.folder}`))
      .map((line) => Number.parseInt(line))

  test('is started again after it dies, and ends at close', async ({ box }) => {
    const state = hostedIn(box)
    await state.reserve([take('x', 1, 9)])
    process.kill(hostsOf(box)[0], 'SIGKILL')
    await expect.poll(() => state.readCounters(['x'])).toEqual([1])
    await state.close()
    expect(hostsOf(box)).toEqual([])
  })

  const oldNode = process.env.PATH.split(delimiter)
    .map((folder) => join(folder, 'node'))
    .find(
      (file) => existsSync(file) && spawnSync(file, ['-v'], { encoding: 'utf8' }).stdout?.startsWith('v20.'),
    )

  test.skipIf(!oldNode)('serves a proxy on Node 20, and ends when that is killed', async ({ box }) => {
    const policy = join(box.folder, 'policy.yaml')
    writeFileSync(
      policy,
      'version: "1"\ntools:\n  echo:\n    rules:\n      - { name: none, action: require_approval }\n',
    )
    const peer = box.spawn([oldNode, SLUICE, '-c', policy, '--', ...fixture('raw-server.js')])
    await peer.initialize()
    const answer = peer.call('echo', { text: 'through the child' })
    const holds = new Holds(stateIn(box))
    await expect.poll(() => holds.list()).toHaveLength(1)
    await holds.decide((await holds.list())[0].id, { verdict: 'allow', scope: 'once' }, 'ann')
    expect(JSON.stringify((await answer).result)).toContain('through the child')
    const hosts = hostsOf(box)
    expect(hosts).not.toEqual([])
    await peer.kill()
    await expect.poll(() => hosts.filter(isRunning)).toEqual([])
  })
})

describe.skipIf(!hasRedis)('a Redis in trouble', () => {
  test('fails while it is down, and serves when it is back', async ({ box }) => {
    const redis = await startRedis(box, { password: 'p@ss/word' })
    const state = stateIn(box, { dsn: redis.dsn })
    await state.reserve([take('x', 1, 9)])
    await redis.stop()
    for (let i = 0; i < 3; i++)
      await expect(state.reserve([take('x', 1, 9)])).rejects.toThrow(
        `Redis at 127.0.0.1:${redis.port} cannot be used`,
      )
    await redis.restart()
    expect(await state.readCounters(['x'])).toEqual([0])
  })

  test('never runs later what failed while it hung', async ({ box }) => {
    const redis = await startRedis(box)
    const state = stateIn(box, { dsn: redis.dsn })
    await state.reserve([take('x', 1, 9)])
    redis.hang()
    await expect(state.reserve([take('x', 1, 9)])).rejects.toThrow('no answer within 2 s')
    await expect(state.reserve([take('x', 1, 9)])).rejects.toThrow('no answer within 2 s')
    redis.resume()
    expect(await state.readCounters(['x'])).toEqual([1])
  })

  test('keeps the password out of its errors', async ({ box }) => {
    const { port } = await startRedis(box, { password: 'right' })
    const failureOf = (dsn) => stateIn(box, { dsn }).list('holds').catch(String)
    const failures = await Promise.all(
      [
        `redis://:hunter2@127.0.0.1:${port}`,
        `http://:hunter2@127.0.0.1:${port}`,
        'redis://:hunter2@127.0.0.1:port',
      ].map(failureOf),
    )
    expect(failures).toEqual([
      expect.stringContaining('WRONGPASS'),
      expect.stringContaining('must look like'),
      expect.stringContaining('must look like'),
    ])
    expect(failures.join()).not.toContain('hunter2')
  })
})
