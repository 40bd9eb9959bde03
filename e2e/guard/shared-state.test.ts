import { describe, expect } from 'vitest'
import { approver, guarded, rules, runs, textOf } from '../support/guarded.ts'
import { hasRedis, startRedis } from '../support/redis.ts'
import { awayFromTurnOf, test } from '../support/test.ts'

/** Ten proxies make 20 calls each at once. Gives how many were let through. */
async function race(box, ...flags) {
  const peers = Array.from({ length: 10 }, () =>
    guarded(box, { tools: { '*': rules({ rate_limit: '100/hour' }) } }, ...flags),
  )
  await Promise.all(peers.map((peer) => peer.request('ping')))
  await awayFromTurnOf('hour')
  const answers = await Promise.all(
    peers.flatMap((peer) => Array.from({ length: 20 }, () => peer.call('write'))),
  )
  expect(answers.map(textOf).filter((text) => text.includes('Rate limit of 100 per hour'))).toHaveLength(100)
  return runs(box).length
}

test('ten processes racing for 100/hour pass exactly 100 on SQLite', async ({ box }) => {
  expect(await race(box)).toBe(100)
})

describe.skipIf(!hasRedis)('on Redis (if redis-server is installed)', () => {
  test('ten processes racing for 100/hour pass exactly 100', async ({ box }) => {
    expect(await race(box, '--state-dsn', (await startRedis(box)).dsn)).toBe(100)
  })

  test('a call is approved from elsewhere; with Redis stopped, counters fail closed or open and approvals closed', async ({
    box,
  }) => {
    const redis = await startRedis(box, { password: 'planted' })
    const policy = {
      tools: { buy: rules({ rate_limit: '100/day' }), write: rules({ action: 'require_approval' }) },
    }
    const [closed, open] = ['closed', 'open'].map((mode) =>
      guarded(box, policy, '--state-dsn', redis.dsn, '--state-prefix', 'team:', '--state-fail-mode', mode),
    )
    const answers = async (tool) => (await Promise.all([closed.call(tool), open.call(tool)])).map(textOf)
    const [ran, refused] = [expect.stringMatching(/^run/), '[POLICY DENIED] Internal policy error']
    const held = closed.call('write')
    await approver(box, { dsn: redis.dsn, prefix: 'team:' }).allow()
    expect([textOf(await held), ...(await answers('buy'))]).toEqual([ran, ran, ran])

    await redis.stop()
    expect(await answers('buy')).toEqual([refused, ran])
    expect(await answers('write')).toEqual([refused, refused])
    expect(await answers('read')).toEqual([ran, ran])
    expect(closed.stderr + open.stderr).not.toContain('planted')
    await redis.restart()
    await expect.poll(() => answers('buy')).toEqual([ran, ran])
  })
})
