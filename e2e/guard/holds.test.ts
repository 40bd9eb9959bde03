import { join } from 'node:path'
import { beforeEach, expect } from 'vitest'
import { ownIdentity } from '../../src/main/system/liveness.ts'
import { approver, guarded, guardedServer, intercept, rules, runs, save, textOf } from '../support/guarded.ts'
import { awayFromTurnOf, test } from '../support/test.ts'

const asking = (rule = {}, approvals = {}, ...more) => ({
  approvals,
  tools: { write: rules({ action: 'require_approval', ...rule }, ...more) },
})

beforeEach(() => awayFromTurnOf('day'))

test('a held call blocks nothing, and is allowed, edited or denied with the app closed', async ({ box }) => {
  const peer = guarded(box, asking({}, {}, { conditions: [{ path: 'args.n', op: 'lt', value: 10 }] }))
  const { next, allow, decide } = approver(box)
  await peer.initialize('claude-ai')
  await peer.request('tools/list')
  const first = peer.call('write', { n: 1 })
  expect(await next()).toMatchObject({
    server: 'shop',
    client: 'Claude Desktop',
    tool: 'write',
    description: 'Does a write.',
    arguments: '{"n":1}',
  })
  expect(textOf(await peer.call('read'))).toBe('run 1')
  expect(await box.json('calls', '--filter', 'status:held')).toMatchObject([
    { name: 'write', rule: 'rule 0' },
  ])
  await allow()
  expect(textOf(await first)).toBe('run 2')

  const outcome = async (n, decision) =>
    textOf((await Promise.all([peer.call('write', { n }), decide(decision)]))[0])
  expect(await outcome(2, { verdict: 'allow', edited: '{\n"n": 3}' })).toBe('run 3')
  expect(await outcome(4, { verdict: 'allow', edited: '{"n":99}' })).toContain('Denied by rule "rule 1"')
  expect(await outcome(5, { verdict: 'deny', reason: 'Ask tomorrow.' })).toBe(
    '[POLICY DENIED] A person refused this call: Ask tomorrow.',
  )
  expect(textOf(await peer.call('write', { n: 50 }))).toContain('Denied by rule')
  expect(await outcome(6, { verdict: 'allow', scope: 'session' })).toBe('run 4')
  expect(textOf(await peer.call('write', { n: 7 }))).toBe('run 5')
  expect(runs(box).map(([, { n }]) => n)).toEqual([undefined, 1, 3, 6, 7])

  const calls = await box.json('calls', '--filter', 'tool:write')
  expect(calls.map(({ status }) => status)).toEqual(['ok', 'ok', 'denied', 'denied', 'denied', 'ok', 'ok'])
  expect(calls[1]).toMatchObject({ summary: '{"n":2}', flags: ['edited'] })
  expect(calls[0].heldMs).toBeGreaterThan(0)
  expect((await box.json('frames', '-s', 'last')).find(({ kind }) => kind === 'edit')).toMatchObject({
    call: calls[1].id,
    text: expect.stringContaining('"n": 3'),
  })
})

test('after hold_for the answer is "pending", and an identical retry uses the approval exactly once', async ({
  box,
}) => {
  const peer = guarded(box, asking({}, { hold_for: '200ms' }))
  const { next, allow, decide, waiting } = approver(box)
  const pending = textOf(await peer.call('write', { a: 1, b: 2 }))
  const hold = await next()
  expect(pending).toMatch(new RegExp(`^\\[APPROVAL PENDING\\] .*${hold.id}`))
  expect(textOf(await peer.call('write', { b: 2, a: 1 }))).toContain(hold.id)
  await allow({}, hold)
  expect(textOf(await peer.call('write', { a: 1, b: 3 }))).toContain('PENDING')
  const retries = await Promise.all([1, 2, 3].map(() => peer.call('write', { b: 2, a: 1 })))
  expect(retries.map(textOf).filter((text) => text === 'run 1')).toHaveLength(1)
  expect(runs(box)).toHaveLength(1)
  for (const each of await waiting()) await decide({ verdict: 'deny', reason: 'No.' }, each)
  expect(textOf(await peer.call('write', { a: 1, b: 3 }))).toContain('refused this call: No.')
})

test('a cancelled, expired or abandoned call never runs, whatever is clicked later', async ({ box }) => {
  const peer = guarded(box, {
    tools: { ...asking().tools, buy: rules({ action: 'require_approval', approval_timeout: '300ms' }) },
  })
  const { holds, next, allow } = approver(box)
  peer.send({ id: 'c', method: 'tools/call', params: { name: 'write' } })
  const cancelled = await next()
  peer.send({ method: 'notifications/cancelled', params: { requestId: 'c' } })
  await expect.poll(() => holds.get(cancelled.id)).toMatchObject({ status: 'cancelled' })
  expect(textOf(await peer.call('buy'))).toMatch(/^\[POLICY DENIED\] Nobody approved/)
  peer.send({ id: 'd', method: 'tools/call', params: { name: 'write' } })
  await next()
  expect(await peer.end()).toBe(0)
  const late = await Promise.all((await holds.list()).map((hold) => allow({}, hold)))
  expect(late.map(({ hold, isOurs }) => [hold.status, isOurs])).toEqual([
    ['cancelled', false],
    ['expired', false],
    ['cancelled', false],
  ])
  expect(runs(box)).toEqual([])
  expect((await box.json('calls')).map(({ status }) => status)).toEqual(['cancelled', 'denied', 'cancelled'])
})

test('only a call with a progress token gets progress while it waits', async ({ box }) => {
  const peer = guarded(box, asking())
  peer.send({ id: 1, method: 'tools/call', params: { name: 'write', arguments: { n: 1 } } })
  peer.send({ id: 2, method: 'tools/call', params: { name: 'write', _meta: { progressToken: 'p' } } })
  expect(JSON.parse(await peer.nextLine())).toMatchObject({
    method: 'notifications/progress',
    params: { progressToken: 'p' },
  })
  await peer.request('ping')
  expect(peer.lines.filter((line) => !line.includes('"p"'))).toHaveLength(1)
})

test('one approval covers the later rounds and the paid retry of its call', async ({ box }) => {
  const peer = guarded(box, asking())
  const { allow, holds } = approver(box)
  await Promise.all([peer.call('write', { asks: true }), allow({ edited: '{"asks":true,"by":"hand"}' })])
  expect(
    textOf(await peer.request('tools/call', { name: 'write', arguments: { asks: true }, requestState: 's' })),
  ).toBe('run 1')
  expect(runs(box)).toEqual([['write', { asks: true, by: 'hand' }]])
  const [{ error }] = await Promise.all([peer.call('write', { cents: 5 }), allow()])
  const _meta = { 'org.paymentauth/credential': { challenge: error.data.challenges[0] } }
  expect(textOf(await peer.request('tools/call', { name: 'write', arguments: { cents: 5 }, _meta }))).toBe(
    'run 2',
  )
  expect(await holds.list()).toHaveLength(2)
})

test('state that cannot be used refuses only the calls that need it, and never grants an approval', async ({
  box,
}) => {
  const blocked = save(join(box.folder, 'a file'), 'in the way')
  const policy = { tools: { ...asking().tools, buy: rules({ rate_limit: '5/day' }) } }
  const answers = async (...flags) => {
    const peer = guarded(box, policy, '--state-dir', blocked, ...flags)
    return (await Promise.all(['read', 'buy', 'write'].map((tool) => peer.call(tool)))).map(textOf)
  }
  const [ran, refused] = [expect.stringMatching(/^run/), '[POLICY DENIED] Internal policy error']
  expect(await answers()).toEqual([ran, refused, refused])
  expect(await answers('--state-fail-mode', 'open')).toEqual([ran, ran, refused])
})

test('the Intercept switch asks about tools that are not read-only, with no policy', async ({ box }) => {
  intercept(box, { ask: 'writes', except: { shop: ['buy'] } })
  const peer = box.start(['--name', 'shop', '--', ...guardedServer(box)])
  const { next, allow } = approver(box)
  await peer.request('tools/list')
  expect([textOf(await peer.call('read')), textOf(await peer.call('buy'))]).toEqual(['run 1', 'run 2'])
  const write = peer.call('write')
  expect(await next()).toMatchObject({ tool: 'write', ruleFile: null })
  await allow()
  expect(textOf(await write)).toBe('run 3')
})

test('breakpoints edit, drop, answer and forward; edits pass policy; all let go when the app closes', async ({
  box,
}) => {
  const breakpoints = [
    { filter: 'tool:write', on: 'request', enabled: true },
    { filter: 'tool:read args.stop:true', on: 'response', enabled: true },
    { filter: '', on: 'request', enabled: false },
  ]
  intercept(box, { breakpoints, owner: ownIdentity() })
  const peer = guarded(box, { tools: { secret: rules({ action: 'deny' }) } })
  const { next, decide } = approver(box)
  const outcome = async (tool, choose) => {
    const answer = peer.call(tool, { stop: true })
    await decide(choose(await next()))
    return textOf(await answer)
  }
  const editing = (from, to) => (hold) => ({ verdict: 'allow', edited: hold.arguments.replace(from, to) })
  const byHand = () => ({ verdict: 'answer', result: '{"content":[{"type":"text","text":"by hand"}]}' })
  expect(await outcome('write', editing('write', 'buy'))).toBe('run 1')
  expect(await outcome('write', editing('write', 'secret'))).toContain('POLICY DENIED')
  expect(await outcome('write', () => ({ verdict: 'deny' }))).toContain('dropped the request')
  expect(await outcome('write', byHand)).toBe('by hand')
  expect(await outcome('read', editing('run 2', 'changed'))).toBe('changed')
  expect(await outcome('read', () => ({ verdict: 'allow' }))).toBe('run 3')
  expect(textOf(await peer.call('read'))).toBe('run 4')
  const last = peer.call('write')
  await next()
  intercept(box, { owner: null })
  expect(textOf(await last)).toBe('run 5')

  expect(runs(box).map(([tool]) => tool)).toEqual(['buy', 'read', 'read', 'read', 'write'])
  expect((await box.json('calls')).map(({ status, flags }) => [status, ...flags].join())).toEqual([
    'ok,edited',
    'denied,edited',
    'denied',
    'ok,edited',
    'ok,edited',
    'ok',
    'ok',
    'ok',
  ])
  const texts = (await box.json('frames', '-s', 'last'))
    .filter(({ kind }) => kind === 'response')
    .map(({ text }) => text)
  expect(texts.filter((text) => /run 2|changed/.test(text))).toHaveLength(2)
})
