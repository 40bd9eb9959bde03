import { createHash } from 'node:crypto'
import { cpSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { beforeEach, expect } from 'vitest'
import { filesHolding } from '../support/files.ts'
import {
  approver,
  events,
  guarded,
  guardedServer,
  intercept,
  rules,
  runs,
  save,
  textOf,
} from '../support/guarded.ts'
import { ROOT } from '../support/sandbox.ts'
import { awayFromTurnOf, test } from '../support/test.ts'

const DENY = rules({ action: 'deny', on_deny: 'Not here.' })
const MODERN = { 'io.modelcontextprotocol/protocolVersion': '2026-07-28' }

beforeEach(() => awayFromTurnOf('day'))

test('a denied or hidden tool never runs, and the answer has the form of its revision', async ({ box }) => {
  const peer = guarded(box, { hide: ['secret'], tools: { write: DENY } })
  const content = [{ type: 'text', text: '[POLICY DENIED] Not here.' }]
  expect((await peer.call('write', { note: 'planted' })).result).toEqual({ content, isError: true })
  expect((await peer.request('tools/call', { name: 'write', _meta: MODERN })).result).toEqual({
    resultType: 'complete',
    content,
    isError: true,
  })
  expect((await peer.request('tools/call', { name: 'write', task: {} })).error.message).toBe(content[0].text)
  expect(textOf(await peer.call('secret'))).toBe('[POLICY DENIED] Tool "secret" is hidden by policy')
  const { tools, ...rest } = (await peer.request('tools/list')).result
  expect([tools.map(({ name }) => name), rest]).toEqual([
    ['read', 'write', 'buy'],
    { nextCursor: 'more', extra: 1 },
  ])
  peer.send(
    '[{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{"name":"write"}},{"jsonrpc":"2.0","id":"b","method":"tools/call","params":{"name":"read"}}]',
  )
  peer.send({ method: 'tools/call', params: { name: 'write' } })
  expect(await peer.end()).toBe(0)
  expect(runs(box)).toEqual([['read', {}]])

  expect((await box.json('calls', '--filter', 'status:denied')).map(({ rule }) => rule)).toEqual([
    'rule 0',
    'rule 0',
    'rule 0',
    '(hidden)',
    'rule 0',
  ])
  const [startup, first, ...later] = events(box)
  expect(startup).toMatchObject({
    type: 'startup',
    server: 'shop',
    pid: peer.child.pid,
    state_backend: 'sqlite',
  })
  const args_hash = createHash('sha256').update('{"note":"planted"}').digest('hex')
  expect(first).toMatchObject({
    type: 'tool_call',
    tool: 'write',
    result: 'denied',
    rule: 'rule 0',
    args_hash,
  })
  expect(later.at(-1).type).toBe('shutdown')
  expect(filesHolding(join(box.home, 'events'), 'planted')).toEqual([])
})

test('quota is spent by a result, given back by a JSON-RPC error, and not used by a refusal or a later round', async ({
  box,
}) => {
  const peer = guarded(box, {
    tools: {
      write: rules(
        { rate_limit: '3/day' },
        { conditions: [{ path: 'args.bad', op: 'exists', value: false }] },
      ),
    },
  })
  expect(textOf(await peer.call('write', { bad: 1 }))).toContain('Denied by rule "rule 1"')
  expect(textOf(await peer.call('write', { fails: 'rpc' }))).toBe('It broke.')
  expect((await peer.call('write', { fails: true })).result.isError).toBe(true)
  await peer.call('write', { asks: true })
  const round = () =>
    peer.request('tools/call', { name: 'write', arguments: { asks: true }, requestState: 's' })
  expect(textOf(await round())).toBe('run 3')
  expect(textOf(await peer.call('write'))).toBe('run 4')
  // No second round was invited, so this counts as a call of its own.
  expect(textOf(await round())).toBe('[POLICY DENIED] Rate limit of 3 per day reached. Try again later.')
})

test('a counted call is not overtaken by a later one, and an abandoned round blocks no twin', async ({
  box,
}) => {
  const peer = guarded(box, { tools: { write: rules({ rate_limit: '9/day' }, { idempotent_window: '1m' }) } })
  await peer.call('write', { asks: true })
  expect((await peer.call('write', { asks: true })).result.resultType).toBe('input_required')
  const line = (name) =>
    JSON.stringify({ jsonrpc: '2.0', id: name, method: 'tools/call', params: { name } }) + '\n'
  await peer.end(line('write') + line('read'))
  expect(runs(box).map(([tool]) => tool)).toEqual(['write', 'read'])
})

test('a payment is counted once, however many rounds repeat it', async ({ box }) => {
  const peer = guarded(box, { spend: { per_day: '$1' } })
  const call = { name: 'buy', arguments: { cents: 60, asks: true } }
  const { error } = await peer.request('tools/call', call)
  const _meta = { 'org.paymentauth/credential': { challenge: error.data.challenges[0] } }
  await peer.request('tools/call', { ...call, _meta })
  expect(textOf(await peer.request('tools/call', { ...call, _meta, requestState: 's' }))).toBe('run 1')
  expect(textOf(await peer.call('buy', { cents: 60 }))).toContain('POLICY DENIED')
})

test('a bad or missing policy stops the proxy before the server starts', async ({ box }) => {
  const bad = save(join(box.folder, 'bad.yaml'), 'version: "1"\ntools:\n  write:\n    rulez: []\n')
  const start = (...flags) => box.run(...flags, '--', ...guardedServer(box))
  expect(await start('-c', bad)).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/bad\.yaml:4:5: .*"rules"/),
  })
  expect(await start('-c', 'nowhere.yaml')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('no such file'),
  })
  save(join(box.home, 'policy.yaml'), 'default: [')
  expect(await start()).toMatchObject({ code: 1, stderr: expect.stringMatching(/policy\.yaml:1:\d+/) })
  expect(await box.json('sessions')).toEqual([])
})

test('policies saved in the data folder take effect in a running session; a bad one keeps the last good one', async ({
  box,
}) => {
  const [own, common] = [join(box.home, 'policies/shop.yaml'), join(box.home, 'policy.yaml')]
  const peer = box.start(['--name', 'shop', '--', ...guardedServer(box)])
  const answer = async (tool) => textOf(await peer.call(tool))
  const changed = async (change, sign) => {
    const before = peer.stderr.length
    change()
    await expect.poll(async () => (await peer.request('ping'), peer.stderr.slice(before))).toContain(sign)
  }
  expect(await answer('write')).toBe('run 1')
  await changed(() => save(own, { tools: { write: rules({ rate_limit: '1/day' }) } }), 'policy loaded')
  expect(await answer('write')).toBe('run 2')
  await changed(() => save(own, 'tools: ['), 'last good policy stays')
  expect(await answer('write')).toContain('Rate limit')
  await changed(() => save(own, { tools: { write: rules({ rate_limit: '2/day' }) } }), 'policy loaded')
  expect([await answer('write'), await answer('write')]).toEqual([
    'run 3',
    expect.stringContaining('Rate limit of 2'),
  ])
  await changed(() => save(common, { tools: { read: DENY } }), 'policy loaded')
  expect([await answer('read'), await answer('write')]).toEqual([
    expect.stringContaining('Not here'),
    expect.stringContaining('Rate'),
  ])
  await changed(() => rmSync(own), 'policy removed')
  expect(await answer('write')).toBe('run 4')
  expect(
    events(box)
      .filter(({ type }) => type === 'config_reload')
      .map(({ status }) => status),
  ).toEqual(['ok', 'error', 'ok', 'ok', 'ok'])
})

test('shadow mode records what it would have stopped, and stops nothing', async ({ box }) => {
  const tools = {
    write: DENY,
    buy: rules({ action: 'require_approval' }),
    read: rules({ rate_limit: '1/day' }),
  }
  const peer = guarded(box, { mode: 'shadow', hide: ['secret'], tools })
  for (const tool of ['write', 'buy', 'secret', 'read', 'read'])
    expect(textOf(await peer.call(tool))).toMatch(/^run/)
  expect((await peer.request('tools/list')).result.tools).toHaveLength(4)
  const calls = await box.json('calls', '--filter', 'method:tools/call status:ok')
  expect(calls.map(({ flags }) => flags.join())).toEqual([
    'shadow-denied',
    'shadow-denied',
    'shadow-denied',
    '',
    'shadow-denied',
  ])
})

test('identical calls in a window run once, also at once and from two proxies, and use no quota', async ({
  box,
}) => {
  const policy = { tools: { write: rules({ idempotent_window: '5m' }, { rate_limit: '4/day' }) } }
  const [one, other] = [guarded(box, policy), guarded(box, policy)]
  const twins = await Promise.all([
    one.call('write', { a: 1, ms: 300 }),
    one.call('write', { ms: 300, a: 1 }),
    other.call('write', { a: 1, ms: 300 }),
  ])
  expect(twins.map(textOf)).toEqual(['run 1', 'run 1', 'run 1'])
  expect(runs(box)).toHaveLength(1)
  for (const input of [{ fails: true }, { fails: true }, { a: 2 }]) await one.call('write', input)
  expect(runs(box)).toHaveLength(4)
  expect(textOf(await other.call('write', { a: 1, ms: 300 }))).toBe('run 1')
  await other.request('ping')
  expect(events(box).filter(({ result }) => result === 'idempotent_reuse')).toHaveLength(3)
})

test('a price is checked at the challenge and reserved at the paid retry, whose credential is never stored', async ({
  box,
}) => {
  const peer = guarded(box, { spend: { per_call: '$1', per_day: '$1.50', approve_above: '$0.75' } })
  const buy = async (cents, currency) => {
    const input = { cents, currency }
    const first = await peer.call('buy', input)
    if (!first.error) return textOf(first)
    const credential = { challenge: first.error.data.challenges[0], payload: { proof: 'planted-proof' } }
    return textOf(
      await peer.request('tools/call', {
        name: 'buy',
        arguments: input,
        _meta: { 'org.paymentauth/credential': credential },
      }),
    )
  }
  expect(await buy(35)).toBe('run 1')
  expect(await buy(101)).toMatch(/^\[POLICY DENIED\] .*\$1/)
  expect(await buy(5, 'doubloons')).toMatch(/^\[POLICY DENIED\]/)
  const dear = buy(80)
  const { next, allow } = approver(box)
  expect(await next()).toMatchObject({ price: 800_000 })
  await allow()
  expect(await dear).toBe('run 2')
  expect(await buy(36)).toMatch(/^\[POLICY DENIED\]/)
  expect(await buy(35)).toBe('run 3')
  await peer.end()
  expect(filesHolding(box.home, 'planted-proof')).toEqual([])
  expect(
    events(box)
      .filter(({ type }) => type === 'spend')
      .map((spend) => [spend.spend_amount, spend.spend_decision]),
  ).toEqual([
    [350_000, 'allowed'],
    [1_010_000, 'denied'],
    [null, 'denied'],
    [800_000, 'approval_required'],
    [800_000, 'allowed'],
    [360_000, 'denied'],
    [350_000, 'allowed'],
  ])
  expect(await box.json('calls', '--filter', 'status:denied')).toHaveLength(3)
  expect(await box.json('sessions')).toMatchObject([{ errors: 3 }])
})

test('a wrapper whose files an upgrade has replaced runs nothing under rules that it cannot load', async ({
  box,
}) => {
  const app = join(box.folder, 'app')
  for (const part of ['bin', 'out/main', 'package.json'])
    cpSync(join(ROOT, part), join(app, part), { recursive: true })
  const peer = box.spawn([process.execPath, join(app, 'bin/sluice.js'), '--', ...guardedServer(box)])
  await peer.call('read')
  rmSync(join(app, 'out'), { recursive: true })

  const policy = save(join(box.home, 'policy.yaml'), { tools: { write: DENY } })
  await expect.poll(async () => textOf(await peer.call('read'))).toContain('restart this server')
  const before = runs(box)
  expect(textOf(await peer.call('write'))).toContain('the policy could not be loaded')
  expect(runs(box)).toEqual(before)
  peer.send({ method: 'notifications/cancelled', params: { requestId: 1 } })
  peer.send({ id: 'asked', result: {} })
  await peer.call('read')
  expect(peer.stdout.toString()).not.toContain('"id":null')

  rmSync(policy)
  intercept(box, { ask: 'off' })
  await expect.poll(async () => (await peer.call('read')).error).toBeUndefined()
  intercept(box, { ask: 'off', breakpoints: [{ filter: 'tool:read', on: 'request', enabled: true }] })
  await expect.poll(async () => textOf(await peer.call('read'))).toContain('restart this server')
})
