import { join } from 'node:path'
import { toNodeHandler } from '@modelcontextprotocol/node'
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js'
import { createMcpHandler } from '@modelcontextprotocol/server'
import { expect } from 'vitest'
import { examine } from '../../src/main/diagnose/examine.ts'
import { listSessions } from '../../src/main/store/sessions.ts'
import { createLog } from '../../src/main/system/log.ts'
import { policyFile } from '../../src/main/policy/files.ts'
import { legacyServer } from '../fixtures/legacy-server.js'
import { modernServer } from '../fixtures/modern-server.js'
import { serveHttp } from '../fixtures/serve-http.js'
import { standInBrowser, startAuthServer } from '../support/auth-server.ts'
import { call, clientOf, fleetOf, namesIn, request } from '../support/fleet.ts'
import { findingsIn } from '../support/gateway.ts'
import { approver, guardedServer, rules, runs, save } from '../support/guarded.ts'
import { behave, INITIALIZE_RESULT, mockUpstream, sseEvent } from '../support/mock-upstream.ts'
import { openStore, record } from '../support/recording.ts'
import { recorded, toolCall } from '../support/remote.ts'
import { fixture, official, script } from '../support/sandbox.ts'
import { isWindows, test } from '../support/test.ts'

async function withoutSessions(box, options) {
  const handler = createMcpHandler(() => {
    const server = modernServer(handler.notify)
    server.registerResource('note', 'note://1', {}, () => ({ contents: [] }))
    server.server.registerCapabilities({ resources: { subscribe: true } })
    return server
  }, options)
  const handle = toNodeHandler(handler)
  const upstream = await mockUpstream(box, ({ response, body, message }) =>
    handle(response.req, response, body ? message : undefined),
  )
  return { ...upstream, notify: handler.notify }
}

async function overOldSse(box) {
  let transport
  const { url } = await mockUpstream(box, ({ method, path, response, message, send }) => {
    if (method === 'GET')
      return legacyServer().connect((transport = new SSEServerTransport('/post', response)))
    return path === '/post' ? transport.handlePostMessage(response.req, response, message) : send(404)
  })
  return url
}

test('servers of each era and transport list, answer, ask, report progress and tell of changes', async ({
  box,
}) => {
  const withSessions = await serveHttp(modernServer)
  box.defer(withSessions.close)
  const servers = {
    legacy: fixture('legacy-server.js', 'ignore'),
    dual: fixture('modern-server.js'),
    modern: fixture('modern-server.js', 'only'),
    dualHttp: withSessions.url,
    statelessHttp: (await withoutSessions(box)).url,
    modernHttp: (await withoutSessions(box, { legacy: 'reject' })).url,
    sse: await overOldSse(box),
  }
  const fleet = await fleetOf(box, servers)
  const client = clientOf(fleet)
  for (const name of Object.keys(servers)) {
    const backend = client[name]
    await expect
      .poll(() => backend.about())
      .toMatchObject({ serverInfo: expect.stringContaining('"version"') })
    const [tools, same] = await Promise.all([backend.list('tools'), backend.list('tools')])
    expect(same, name).toBe(tools)
    expect(await backend.list('prompts'), name).toEqual([])
    const [progress, waits] = [[], []]
    const caller = { onProgress: (params) => progress.push(params), onWaiting: (is) => waits.push(is) }
    expect(await call(backend, 'count', { to: 2 }, caller), name).toBe('counted')
    expect(progress, name).toEqual(['{"progress":1,"total":2}', '{"progress":2,"total":2}'])
    expect(await call(backend, 'deploy', { to: 'sea' }, caller), name).toBe('deployed to sea')
    expect(await call(backend, 'muse', {}, caller), name).toBe('A thought')
    expect(waits, name).toEqual([true, false, true, false])
    expect(await backend.list('tools'), name).toBe(tools)
    await call(backend, 'grow')
    await expect.poll(() => client.heard).toContain(`${name} tools`)
    expect(await backend.list('tools'), name).not.toBe(tools)
  }
  expect(client.heard.filter((each) => !each.endsWith(' tools'))).toEqual([])
  await clientOf(fleet, 'second').modernHttp.about()
  await fleet.close()

  // Only a server that has no handshake refuses anything, and only for the first client.
  const failed = recorded(box)
    .calls()
    .filter(({ call: { status } }) => status !== 'ok' && status !== 'cancelled')
  expect(failed.map(({ call: { server, method } }) => `${server} ${method}`)).toEqual([
    'modern initialize',
    'modernHttp initialize',
  ])
  expect(findingsIn(box)).toEqual([])
})

test('a question goes to the call on whose stream it came, and can be withdrawn', async ({ box }) => {
  const upstream = await mockUpstream(box, async (visit) => {
    if (!visit.tool) return behave(visit, 'one')
    await visit.stream()
    if (visit.tool === 'asks')
      visit.response.write(
        sseEvent({ id: 'p', method: 'ping' }) + sseEvent({ id: 'q', method: 'roots/list' }),
      )
  })
  const { remote } = clientOf(await fleetOf(box, { remote: upstream.url }))
  const [asked, stop] = [[], new AbortController()]
  const calls = ['waits', 'asks'].map((name) =>
    call(
      remote,
      name,
      {},
      {
        signal: stop.signal,
        ask: (_method, _params, signal) => new Promise(() => asked.push({ name, signal })),
      },
    ).catch(({ message }) => message),
  )
  await expect.poll(() => asked).toMatchObject([{ name: 'asks', signal: { aborted: false } }])
  const withdrawal = sseEvent({ method: 'notifications/cancelled', params: { requestId: 'q' } })
  upstream.callsOf('asks')[0].response.write(withdrawal)
  await expect.poll(() => asked[0].signal.aborted).toBe(true)
  stop.abort(new Error('Enough.'))
  expect(await Promise.all(calls)).toEqual(['Enough.', 'Enough.'])
  const messages = () => upstream.seen.map(({ message }) => message)
  await expect.poll(() => messages().filter(({ params }) => params?.reason === 'Enough.')).toHaveLength(2)
  await expect.poll(() => messages().filter(({ result }) => result)).toMatchObject([{ id: 'p' }])
})

test('resources can be watched in both eras', async ({ box }) => {
  const upstream = await withoutSessions(box)
  const client = clientOf(await fleetOf(box, { modern: upstream.url, legacy: official('everything') }))
  expect(await request(client.modern, 'resources/subscribe', { uri: 'note://1' })).toEqual({ result: '{}' })
  upstream.notify.resourceUpdated('note://1')
  await expect.poll(() => client.heard).toContain('modern notifications/resources/updated {"uri":"note://1"}')
  const listen = upstream.seen.findLast(({ body }) => body.includes('resourceSubscriptions'))
  await request(client.modern, 'resources/unsubscribe', { uri: 'note://1' })
  await listen.closed

  await expect.poll(() => namesIn(client.legacy)).toContain('trigger-sampling-request')
  const [uri] = await namesIn(client.legacy, 'resources')
  await request(client.legacy, 'resources/subscribe', { uri })
  await call(client.legacy, 'toggle-subscriber-updates')
  await expect.poll(() => client.heard).toContain(`legacy notifications/resources/updated {"uri":"${uri}"}`)
})

test("a call is judged under its server's name, and one that is cancelled while held never runs", async ({
  box,
}) => {
  const tools = { write: rules({ action: 'require_approval' }), buy: rules({ action: 'deny' }) }
  save(policyFile(box.home, 'shop'), { tools })
  const allowedTools = ['read', 'write', 'buy']
  const { shop } = clientOf(await fleetOf(box, { shop: { to: guardedServer(box), allowedTools } }))
  expect(await call(shop, 'secret')).toBe('The tool "secret" is not among the allowedTools of shop.')
  expect(await call(shop, 'buy')).toMatch('[POLICY DENIED]')

  const [person, waits, stop] = [approver(box), [], new AbortController()]
  const onWaiting = (is) => waits.push(is)
  const cancelled = call(shop, 'write', { n: 1 }, { signal: stop.signal, onWaiting })
  const hold = await person.next()
  expect(hold).toMatchObject({ server: 'shop', tool: 'write', client: 'Claude Code' })
  await expect.poll(() => waits).toEqual([true])
  stop.abort(new Error('Enough.'))
  await expect(cancelled).rejects.toThrow('Enough.')
  await person.allow({}, hold)

  const approved = call(shop, 'write', { n: 2 }, { onWaiting })
  await person.allow()
  expect(await approved).toBe('run 1')
  expect(await call(shop, 'read', {}, { onWaiting })).toBe('run 2')
  expect(waits).toEqual([true, false, true, false])
  expect(runs(box)).toEqual([
    ['write', { n: 2 }],
    ['read', {}],
  ])
  await expect(shop.list('tools')).rejects.toThrow('repeats a cursor')
})

test('lists have all pages, and follow allowedTools and the policy', async ({ box }) => {
  const servers = { lister: { to: fixture('listing-server.js'), allowedTools: ['zip', 'add'] } }
  await expect(fleetOf(box, servers, { policy: join(box.folder, 'absent') })).rejects.toThrow('no such file')
  const policy = save(join(box.folder, 'policy.yaml'), {})
  const { lister, heard } = clientOf(await fleetOf(box, servers, { policy }))
  await expect.poll(() => namesIn(lister)).toEqual(['zip', 'add'])
  save(policy, { hide: ['zip'] })
  await expect.poll(() => heard).toContain('lister tools')
  await expect.poll(() => namesIn(lister)).toEqual(['add'])
})

test('a call nests under its cause, and an older server without sessions shows no problem', async ({
  box,
}) => {
  const upstream = await mockUpstream(box, (visit) =>
    visit.message.method === 'server/discover'
      ? visit.json(
          { jsonrpc: '2.0', id: null, error: { code: -32_000, message: 'Unsupported version' } },
          400,
        )
      : behave(visit),
  )
  const outer = record(box, 'gateway').recorder
  outer.message('client', Buffer.from(toolCall(1, 'execute')))
  outer.event({ type: 'marked', id: '1', mark: 'm' })
  const fleet = await fleetOf(box, { old: upstream.url })
  expect(await call(clientOf(fleet, outer.id).old, 'inner', {}, { mark: 'm' })).toBe('inner')
  await fleet.close()
  outer.end({ reason: 'closed', message: 'Done.' })
  const store = recorded(box)
  expect(store.call('inner').call.parent).toEqual({ id: store.call('execute').call.id, basis: 'exact' })
  expect(findingsIn(box).filter((finding) => finding.startsWith('old'))).toEqual([])
})

test('a server that was opened before the client introduced itself is greeted again', async ({ box }) => {
  const isListing = ({ message }) => message.method === 'tools/list'
  const upstream = await mockUpstream(box, (visit) => {
    if (visit.tool === 'odd') return visit.json({ jsonrpc: '2.0', id: visit.message.id, error: 'No good.' })
    if (!isListing(visit)) return behave(visit, 'one')
    if (known.info) return visit.answer({ tools: [{ name: 'a' }] })
  })
  let known = { info: undefined, capabilities: '{}' }
  const lock = JSON.stringify(join(box.folder, 'lock'))
  const slowToLeave = script(`fs.mkdirSync(${lock})
    process.stdin.on('end', () => setTimeout(() => fs.rmdirSync(${lock}), 300))
    import(url.pathToFileURL(${JSON.stringify(fixture('listing-server.js')[1])}))`)
  const fleet = await fleetOf(box, { early: upstream.url, locking: slowToLeave })
  const [early, locking] = fleet.backendsFor({ session: 'outer', introduction: () => known }).backends
  await Promise.all([early.about(), locking.about()])
  const listing = namesIn(early)
  await expect.poll(() => upstream.seen.some(isListing)).toBe(true)
  known = { info: '{"name":"late","version":"1"}', capabilities: '{"roots":{}}' }
  expect(await Promise.all([call(early, 'a'), call(early, 'b')])).toEqual(['a', 'b'])
  const greetings = upstream.seen.filter(({ message }) => message.method === 'initialize')
  expect(greetings.map(({ message }) => message.params)).toMatchObject([
    { clientInfo: { name: 'Sluice gateway' } },
    { clientInfo: { name: 'late' }, capabilities: { roots: {} } },
  ])
  expect(await listing).toEqual(['a'])
  expect(await call(early, 'odd')).toBe('No good.')
  expect(await namesIn(locking)).toEqual(['zip', 'Move', 'add'])
})

test('a refusal is logged once, in words that fit the gateway', async ({ box }) => {
  const auth = await startAuthServer(box, { registers: false })
  const said = []
  const fleet = await fleetOf(
    box,
    { locked: auth.url },
    { log: createLog('warn', (line) => said.push(line)) },
  )
  for (const session of ['one', 'two'])
    await expect(clientOf(fleet, session).locked.about()).rejects.toThrow('401')
  expect(said).toEqual([expect.stringMatching(/locked: .*401.*set "clientId"/)])
  await fleet.close()
  expect(
    JSON.stringify(openStore(box).read((db) => examine(db, listSessions(db)[0].id, Date.now()))),
  ).not.toContain('--header')
})

test('each client has an HTTP session of its own, which is renewed and ended', async ({ box }) => {
  const known = new Set()
  let count = 0
  const upstream = await mockUpstream(box, (visit) => {
    const { message, headers, method } = visit
    if (message.method === 'initialize') {
      known.add(`s${++count}`)
      return visit.answer(INITIALIZE_RESULT, { 'mcp-session-id': `s${count}` })
    }
    if (!known.has(headers['mcp-session-id'])) return visit.send(404)
    if (method === 'DELETE') known.delete(headers['mcp-session-id'])
    return visit.tool === 'breaks' ? visit.hangUp() : behave(visit)
  })
  const fleet = await fleetOf(box, { remote: upstream.url })
  const [one, two] = [clientOf(fleet, 'one'), clientOf(fleet, 'two')]
  await request(one.remote, 'resources/subscribe', { uri: 'a://b' })
  await call(two.remote, 'hello')
  expect(upstream.callsOf('hello')[0].headers).toMatchObject({
    'sluice-session': 'two',
    'mcp-session-id': 's2',
  })
  expect(JSON.stringify(recorded(box).call('hello'))).toContain('["sluice-session","two"]')

  known.delete('s1')
  expect(await call(one.remote, 'again')).toBe('again')
  await expect.poll(() => upstream.seen.filter(({ body }) => body.includes('a://b'))).toHaveLength(2)
  expect([one.heard.includes('remote tools'), two.heard]).toEqual([true, []])
  await expect(call(two.remote, 'breaks')).rejects.toThrow(`The upstream ${upstream.origin}`)
  expect(upstream.callsOf('breaks')).toHaveLength(1)
  await one.close()
  await expect.poll(() => [...known]).toEqual(['s2'])
  expect(await call(two.remote, 'still')).toBe('still')
})

test.skipIf(isWindows)('a stored sign-in is used', async ({ box }) => {
  const auth = await startAuthServer(box, { handle: (visit) => behave(visit, 'one') })
  standInBrowser(box)
  expect(await box.run('login', auth.url)).toMatchObject({ code: 0 })
  const { remote } = clientOf(await fleetOf(box, { remote: auth.url }))
  expect(await call(remote, 'read')).toBe('read')
})
