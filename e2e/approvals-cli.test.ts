import { appendFileSync, existsSync, mkdirSync, utimesSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { EventLog } from '../src/main/policy/events.ts'
import { Holds } from '../src/main/state/holds.ts'
import { ownIdentity } from '../src/main/system/liveness.ts'
import { updateSettings } from '../src/main/system/settings-file.ts'
import { MASK } from '../src/shared/secrets.ts'
import { hasRedis, startRedis } from './support/redis.ts'
import { newHold, stateIn } from './support/state.ts'
import { test } from './support/test.ts'

test('approvals lists, shows, decides and expires', async ({ box }) => {
  expect(await box.json('approvals', 'list')).toEqual([])
  expect(existsSync(box.home)).toBe(false)
  const state = stateIn(box)
  const holds = new Holds(state)
  // Stored by hand, to choose the ids.
  const model = await new Holds(stateIn(box, { prefix: 'apart' })).create(newHold())
  const put = (fields) =>
    state.swap('holds', fields.id, null, JSON.stringify({ ...model, ...fields }), model.expiresAt)
  await put(
    newHold({ id: 'ab1', tool: 'pay\u001b[2J', arguments: '{"n":9007199254740993,\n"token":"hunter2"}' }),
  )
  await put(newHold({ id: 'ab2' }))
  await put(newHold({ id: 'old', expiresAt: Date.now() - 1 }))

  const [table, listed, shown, ambiguous, late] = await Promise.all(
    ['list', 'list --json', 'show ab1 --reveal', 'approve ab', 'approve old'].map((words) =>
      box.run('approvals', ...words.split(' ')),
    ),
  )
  expect(table.stdout).toMatch(/ab1 +shop +pay\\u001b\[2J +pending/)
  expect(table.stdout).not.toMatch(/hunter2|old/)
  expect(listed.stdout.trim().split('\n')).toHaveLength(2)
  expect(listed.stdout).toContain(`"arguments":{"n":9007199254740993,"token":"${MASK}"}`)
  expect(shown.stdout).toContain('"n": 9007199254740993,\n  "token": "hunter2"')
  expect(ambiguous).toMatchObject({ code: 2, stderr: expect.stringContaining('2 ids') })
  expect(late).toMatchObject({ code: 1, stderr: expect.stringContaining('has expired') })

  await box.json('approvals', 'approve', 'ab1', '--actor', 'ann')
  await box.json('approvals', 'deny', 'ab2', '--reason', 'Not today.')
  expect(await box.run('approvals', 'deny', 'ab1')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('already approved by ann'),
  })
  expect(await box.json('approvals', 'expire', '--all-stale')).toMatchObject([{ id: 'old' }])
  expect(await holds.expireStale()).toEqual([])
  const history = await box.json('approvals', 'list', '--all')
  expect(history.toSorted((a, b) => a.id.localeCompare(b.id))).toMatchObject([
    { status: 'approved', actor: 'ann' },
    { status: 'denied', reason: 'Not today.' },
    { status: 'expired' },
  ])
})

test.skipIf(!hasRedis)('approvals reaches a Redis by flags or by the settings', async ({ box }) => {
  const { dsn, stop } = await startRedis(box)
  const team = new Holds(stateIn(box, { dsn, prefix: 'team:' }))
  const { id } = await team.create(newHold())
  const local = await new Holds(stateIn(box)).create(newHold())
  await box.json('approvals', 'approve', id.slice(0, 5), '--state-dsn', dsn, '--state-prefix', 'team:')
  expect((await team.get(id)).status).toBe('approved')
  updateSettings(box.home, { stateDsn: dsn, statePrefix: 'team:' })
  expect(await box.json('approvals', 'list', '--all')).toHaveLength(2)
  await stop()
  expect(await box.run('approvals', 'approve', local.id)).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('Redis at'),
  })
})

test('status sums up the events, whatever else is in their files', async ({ box }) => {
  const startup = { pid: process.pid, identity: ownIdentity(), state_backend: 'sqlite', fail_mode: 'closed' }
  const [live, over] = [new EventLog(box.home), new EventLog(box.home)]
  live.write('startup', { ...startup, server: 'shop' })
  const quiet = (await box.run('status')).stdout
  expect(quiet).toMatch(new RegExp(`${live.instance} +shop +${process.pid} +sqlite +closed +yes`))
  expect(quiet).not.toMatch(/Totals|deny rules|denials/)

  over.write('startup', { ...startup, server: 'notes' })
  over.write('shutdown', {})
  for (const result of ['allowed', 'allowed', 'idempotent_reuse', 'shadow_denied'])
    live.write('tool_call', { server: 'shop', tool: 'list', result })
  for (let i = 0; i < 15; i++)
    live.write('tool_call', {
      server: 'shop',
      tool: `tool${i}`,
      result: 'denied',
      rule: `rule${Math.min(i, 11)}`,
    })
  live.write('heartbeat', { counters: {} })
  const fileOf = (name) => join(box.home, 'events', `${name}.jsonl`)
  const earlier = {
    type: 'tool_call',
    instance: over.instance,
    ts: new Date(Date.now() - 600_000),
    result: 'allowed',
  }
  appendFileSync(
    fileOf(over.instance),
    `${JSON.stringify(earlier)}\nnull\nnoise\n{"type":"other"}\n{"type":"tool_call","ts`,
  )
  mkdirSync(fileOf('folder'))
  writeFileSync(fileOf('stale'), JSON.stringify(earlier))
  utimesSync(fileOf('stale'), 1, 1)

  const [status] = await box.json('status')
  expect(existsSync(fileOf('stale'))).toBe(false)
  expect(status.instances).toMatchObject([
    { server: 'shop', alive: true },
    { server: 'notes', alive: false },
  ])
  expect(status.totals).toEqual({
    calls: 20,
    allowed: 3,
    denied: 15,
    reused: 1,
    shadowDenied: 1,
    deniedShare: 0.75,
    callsPerMinute: 3.8,
  })
  expect([status.denyRules.length, status.denyRules[0]]).toEqual([10, { rule: 'rule11', count: 4 }])
  expect(status.denials.map(({ tool }) => tool)).toEqual(
    Array.from({ length: 10 }, (_, i) => `tool${14 - i}`),
  )
  expect((await box.run('status')).stdout).toMatch(
    /Totals[^]*15 \(75\.0%\)[^]*Top deny rules[^]*Recent denials/,
  )
})

test('the event log survives a data folder that it cannot use', ({ box }) => {
  writeFileSync(box.home, '')
  expect(() => new EventLog(box.home).write('startup', {})).not.toThrow()
})
