// Where features meet: policy behind the indirect entrances, and what becomes of sessions that Sluice stepped into.
import { readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { searchCalls } from '../src/main/agent/tools.ts'
import { Survey } from '../src/main/catalogue/survey.ts'
import { mockOfSession } from '../src/main/mock/from-session.ts'
import { writeSwitch } from '../src/main/outgoing/switches.ts'
import { policyFile } from '../src/main/policy/files.ts'
import { readScript } from '../src/main/replay/script.ts'
import { exportFile } from '../src/main/share/export.ts'
import { importFile } from '../src/main/share/import.ts'
import { KnownSecrets } from '../src/main/share/known-secrets.ts'
import { runSteps } from '../src/main/share/steps.ts'
import { callRow, callsById, idsOfCalls } from '../src/main/store/calls.ts'
import { deleteSession, purgeSome } from '../src/main/store/retention.ts'
import { listSessions } from '../src/main/store/sessions.ts'
import { modernServer } from './fixtures/modern-server.js'
import { connectApi } from './support/api.ts'
import { execute, gatewayArgs, httpServer, onHttp, onStdio, use as textFrom } from './support/gateway.ts'
import { approver, guardedServer, policyFlags, rules, runs, save } from './support/guarded.ts'
import { mockUpstream } from './support/mock-upstream.ts'
import { openStore } from './support/recording.ts'
import { fixture } from './support/sandbox.ts'
import { legacyClient, modernClient } from './support/sdk.ts'
import { test } from './support/test.ts'

const ASK = rules({ action: 'require_approval' })
const callsIn = (db, filter, session) => callsById(db, idsOfCalls(db, { filter, session }))

/** The store that records, and another that takes its exports. */
function sharing(box) {
  const { read } = openStore(box)
  const there = openStore({ home: join(box.folder, 'other'), defer: (cleanup) => box.defer(cleanup) })
  const exported = async (session, format) => {
    const file = join(box.folder, `${session}.${format}`)
    await runSteps(read(exportFile, { session, format, reveal: false, filter: '' }, file))
    return file
  }
  return {
    read,
    there: there.read,
    parsed: async (...args) => JSON.parse(readFileSync(await exported(...args), 'utf8')),
    carried: async (...args) => (await runSteps(there.read(importFile, await exported(...args)))).session,
  }
}

test("a policy that is saved later holds in both modes of the gateway and behind a mock's fallback", async ({
  box,
}) => {
  const upstream = await httpServer(box, modernServer)
  const gateway = gatewayArgs(box, { shop: upstream })
  const mock = save(
    join(box.folder, 'mock.yaml'),
    'format: 1\nkind: mcp\nname: shop\nserver: { capabilities: { tools: {} } }\ncalls: []\n',
  )
  const [lua, direct, mocked] = await Promise.all([
    onHttp(box, gateway).then(({ modern }) => modern()),
    legacyClient(box, onStdio(box, [...gateway, '--direct'])),
    modernClient(box, onStdio(box, ['mock', 'serve', mock, '--fallback-on-miss', '--upstream', upstream])),
  ])
  const table = (input) => Object.entries(input).map(([key, value]) => `${key} = ${JSON.stringify(value)}`)
  const listing = (client) => async () => JSON.stringify(await client.listTools())
  const ways = [
    {
      list: () => textFrom(lua, 'list-server-tools', { luaServerName: 'shop' }),
      call: (name, input) =>
        textFrom(lua, 'execute', { script: `result(shop.${name}({ ${table(input).join()} }):await())` }),
    },
    { list: listing(direct), call: (name, input) => textFrom(direct, `shop__${name}`, input) },
    { list: listing(mocked), call: (name, input) => textFrom(mocked, name, input) },
  ]
  for (const { list } of ways) expect(await list()).toContain('grow')
  const tools = { echo: ASK, muse: rules({ action: 'deny' }), add: rules({ rate_limit: '3/day' }) }
  save(policyFile(box.home, 'shop'), { hide: ['grow'], tools })

  const { allow } = approver(box)
  for (const { list, call } of ways) {
    await expect.poll(list).not.toContain('grow')
    expect(await call('muse', {})).toContain('[POLICY DENIED]')
    expect(await call('add', { a: 1, b: 2 })).toMatch(/^(3|{"sum":3})$/)
    const edit = allow({ edited: '{"text":"edited"}' })
    expect((await Promise.all([call('echo', { text: 'asked' }), edit]))[0]).toBe('edited')
  }
  for (const { call } of ways) expect(await call('add', { a: 1, b: 2 })).toContain('Rate limit')
  await lua.listTools()
  const rows = openStore(box).read((db) => [...new Survey(db, box.home).rows()])
  expect(rows.find(({ name }) => name === 'gateway')).toMatchObject({ tools: 5, changes: 0 })
})

test('held, edited and overridden calls are replayed, mocked and shared as what the server had of them', async ({
  box,
}) => {
  const expiring = rules({ action: 'require_approval', approval_timeout: '1ms' })
  const flags = policyFlags(box, { tools: { write: ASK, buy: expiring } })
  const peer = box.start([...flags, '--', ...guardedServer(box)])
  const impatient = { approvals: { hold_for: '1ms' }, tools: { write: ASK } }
  const [app] = await Promise.all([box.ui().then(({ url }) => connectApi(box, url)), peer.initialize()])
  const { next, allow, decide, waiting } = approver(box)
  await Promise.all([peer.call('write', { n: 'asked' }), allow({ edited: '{"n":"edited"}' })])
  await Promise.all([peer.call('write', { n: 'denied' }), decide({ verdict: 'deny' })])
  await peer.call('buy', { n: 'expired' })
  peer.send({ id: 'w', method: 'tools/call', params: { name: 'write', arguments: { n: 'withdrawn' } } })
  await next()
  peer.send({ method: 'notifications/cancelled', params: { requestId: 'w' } })
  await expect.poll(waiting).toEqual([])
  const isInForce = async (policy, isHidden) => {
    save(flags.at(-1), { ...policy, hide: isHidden ? ['secret'] : [] })
    await expect
      .poll(async () => (await peer.request('tools/list')).result.tools.length)
      .toBe(isHidden ? 3 : 4)
  }
  await isInForce(impatient, true)
  await peer.call('write', { n: 'deferred' })
  await isInForce({ tools: { write: ASK } }, false)
  await decide({ verdict: 'deny' })
  await app.call('overrides.add', { filter: 'tool:read', effect: { kind: 'tool-error', message: 'canned' } })
  await app.call('overrides.add', {
    filter: 'method:ping',
    effect: { kind: 'rpc-error', code: 1, message: 'set' },
  })
  await expect.poll(() => peer.request('ping')).toHaveProperty('error')
  await peer.call('read')

  const { read, there, parsed, carried } = sharing(box)
  const [{ id: session }] = read(listSessions)
  const statuses = ['ok', 'denied', 'denied', 'cancelled', 'deferred', 'error']
  const calls = read(callsIn, 'tool:*')
  expect(calls.map(({ status }) => status)).toEqual(statuses)
  const copy = await carried(session, 'sluice')
  expect(there(callsIn, 'tool:*', copy).map(({ status }) => status)).toEqual(statuses)
  for (const { mock } of [read(mockOfSession, session), there(mockOfSession, copy)])
    expect(mock.entries.filter(({ method }) => method === 'tools/call').map(({ params }) => params)).toEqual([
      '{"name":"write","arguments":{"n":"edited"}}',
    ])
  const { entries } = (await parsed(session, 'har')).log
  expect(entries.flatMap(({ _mcp }) => _mcp.flags ?? [])).toEqual(['edited', 'overridden', 'overridden'])
  const log = {
    kind: 'session',
    session: await carried(session, 'trace'),
    filter: 'denied OR expired OR deferred',
  }
  expect(there(readScript, log).steps.map(({ skip }) => skip?.slice(0, 16))).toEqual(
    Array(3).fill('A policy stopped'),
  )

  // No config names the policy, so only the recording can say which applies to a fresh copy.
  for (const [to, { id }] of [
    ['live', calls[0]],
    ['fresh', calls[1]],
  ]) {
    const subject = { kind: 'call', call: id }
    await Promise.all([
      app.call('replay.send', { subject, to, consent: { tools: true }, ticket: to }),
      allow(),
    ])
  }
  const [replayed] = await Promise.all([box.run('replay', session, '--yes', '--filter', 'tool:*'), allow()])
  expect(replayed.stdout).toContain('1 same, 5 skipped')
  expect(runs(box).map(([, { n }]) => n)).toEqual(['edited', 'edited', 'denied', 'edited'])
  rmSync(flags.at(-1))
  await expect(
    app.call('replay.start', { subject: { kind: 'session', session }, to: 'fresh' }),
  ).rejects.toThrow('which is gone')
})

test("a replay of a call that still waits asks in its own name, and cannot spend the client's yes", async ({
  box,
}) => {
  const peer = box.start([...policyFlags(box, { tools: { write: ASK } }), '--', ...guardedServer(box)])
  const [app] = await Promise.all([box.ui().then(({ url }) => connectApi(box, url)), peer.initialize()])
  const { next, allow, decide, waiting } = approver(box)
  const asked = peer.call('write', { n: 1 })
  const clients = await next()
  const [{ id: call }] = await box.json('calls', '--filter', 'tool:write')
  for (const to of ['live', 'fresh']) {
    const subject = { kind: 'call', call }
    const replayed = app.call('replay.send', { subject, to, consent: { tools: true }, ticket: to })
    await expect.poll(waiting).toMatchObject([{ client: 'Sluice' }, { id: clients.id }])
    if (to === 'fresh') await Promise.all([asked, allow({}, clients)])
    const [own] = await waiting()
    await Promise.all([replayed, decide({ verdict: 'deny' }, own)])
  }
  expect((await asked).result.isError).toBeUndefined()
  expect(runs(box)).toHaveLength(1)
})

test("a gateway's session keeps its inner and outgoing calls when shared, replayed or half deleted", async ({
  box,
}) => {
  const api = await mockUpstream(box, ({ json }) => json({ degrees: 21 }))
  const [command, ...args] = fixture('calling-server.js')
  writeSwitch(box.home, 'web', { enabled: true, tcp: [] })
  const policy = save(join(box.folder, 'own.yaml'), { tools: { redis: rules({ action: 'deny' }) } })
  // It would refuse `execute`, were the gateway's own tools judged in a replay.
  save(policyFile(box.home, null), { default: 'deny' })
  const config = gatewayArgs(box, { web: { command, args, env: { CITY: 'Oslo' } } }, { port: 0 })
  const gateway = await onHttp(box, [...config, '--policy', policy])
  const client = await gateway.legacy()
  const curl = `{ args = { "${api.origin}/weather" } }`
  for (const call of [`curl(${curl})`, 'redis({})']) await execute(client, `result(web.${call}:await())`)
  await client.close()
  await gateway.peer.kill('SIGTERM')

  const { read, there, parsed, carried } = sharing(box)
  const [inner, outer] = read(listSessions).map(({ id }) => id)
  const lineage = (db, call) => [
    call.name.split(' ')[0],
    ...(call.parent ? lineage(db, callRow(db, call.parent.id)) : []),
  ]
  const lineageOfGet = (db) => lineage(db, callsIn(db, 'is:outgoing')[0])
  await carried(outer, 'sluice')
  for (const store of [read, there]) expect(store(lineageOfGet)).toEqual(['GET', 'curl', 'execute'])
  const found = there(searchCalls, { filter: 'tool:curl', limit: 9 }, new KnownSecrets()).calls
  expect(there(callRow, found[0].gatewayCall).name).toBe('execute')
  expect(
    (await parsed(outer, 'har')).log.entries.flatMap(({ _outgoing }) => _outgoing?.parent.name ?? []),
  ).toEqual(['curl'])
  const spans = (await parsed(outer, 'otlp')).resourceSpans.flatMap(({ scopeSpans }) => scopeSpans[0].spans)
  const { traceId } = spans.find(({ name }) => name === 'GET')
  expect(spans.filter((span) => span.traceId === traceId).map(({ name }) => name)).toEqual([
    'tools/call execute',
    'tools/call curl',
    'GET',
  ])

  const [whole, half] = await Promise.all([outer, inner].map((id) => box.run('replay', id, '--yes')))
  expect([whole.stdout, half.stdout]).toEqual([
    expect.stringMatching(/redis was stopped.*2 same, 1 skipped/s),
    expect.stringContaining('3 same, 1 skipped'),
  ])
  expect(half.stderr).toContain("from the gateway's config")
  expect(api.seen).toHaveLength(3)

  const remove = (db, id) => {
    deleteSession(db, id)
    while (purgeSome(db));
  }
  read(remove, inner)
  expect(read(callsIn, 'tool:*', outer).map(({ name }) => name)).toEqual(['execute', 'execute'])
  there((db) => db.run('UPDATE sessions SET pinned = 1 WHERE id = ?', inner))
  there(remove, outer)
  expect(there(lineageOfGet)).toEqual(['GET', 'curl'])
})
