import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import * as legacy from '@modelcontextprotocol/sdk/types.js'
import { expect } from 'vitest'
import { z } from 'zod'
import { policyFile } from '../../src/main/policy/files.ts'
import { modernServer } from '../fixtures/modern-server.js'
import { filesHolding } from '../support/files.ts'
import {
  execute,
  findingsIn,
  gatewayArgs,
  httpServer,
  onHttp,
  onStdio,
  textIn,
  use,
} from '../support/gateway.ts'
import { save } from '../support/guarded.ts'
import { behave, INITIALIZE_RESULT, mockUpstream, sseEvent } from '../support/mock-upstream.ts'
import { MODERN_META } from '../support/remote.ts'
import { fixture, official, script } from '../support/sandbox.ts'
import { legacyClient } from '../support/sdk.ts'
import { isRunning, test } from '../support/test.ts'

const ownFindings = (box) => findingsIn(box).filter((finding) => finding.startsWith('gateway'))

test('resources, templates, prompts and direct tools are listed as one server has them, and lead back', async ({
  box,
}) => {
  const servers = {
    'all of it': official('everything'),
    pages: fixture('listing-server.js'),
    broken: script('process.exit(1)'),
  }
  const client = await legacyClient(box, onStdio(box, [...gatewayArgs(box, servers), '--direct']))
  const heard = []
  client.fallbackNotificationHandler = async ({ method, params }) => void heard.push({ method, ...params })
  const prefix = 'mcp://all%20of%20it/'

  const [{ uri }] = (await client.listResources()).resources
  expect(uri).toMatch(`${prefix}demo://resource/static/`)
  expect((await client.readResource({ uri })).contents).toMatchObject([{ uri, text: expect.any(String) }])
  const [{ uriTemplate }] = (await client.listResourceTemplates()).resourceTemplates
  expect(uriTemplate).toBe(`${prefix}demo://resource/dynamic/text/{resourceId}`)
  const complete = async (ref, name, value) =>
    (await client.complete({ ref, argument: { name, value } })).completion.values
  expect(await complete({ type: 'ref/resource', uri: uriTemplate }, 'resourceId', '7')).toEqual(['7'])
  expect(
    await complete({ type: 'ref/prompt', name: 'all of it/completable-prompt' }, 'department', 'E'),
  ).toEqual(['Engineering'])
  expect(await complete({ type: 'ref/prompt', name: 'pages/any' }, 'a', '')).toEqual([])

  const name = 'all of it/resource-prompt'
  expect((await client.listPrompts()).prompts.map((prompt) => prompt.name)).toContain(name)
  const { messages } = await client.getPrompt({ name, arguments: { resourceType: 'Text', resourceId: '7' } })
  expect(messages.at(-1).content.resource.uri).toBe(`${prefix}demo://resource/dynamic/text/7`)
  const { content } = await client.callTool({
    name: 'all_of_it__get-resource-links',
    arguments: { count: 1 },
  })
  expect((await client.readResource(content.at(-1))).contents[0].uri).toBe(content.at(-1).uri)

  const { tools } = await client.request({ method: 'tools/list' }, legacy.ResultSchema)
  expect(tools.map((tool) => tool.name).slice(-3)).toEqual(['pages__zip', 'pages__Move', 'pages__add'])
  await expect(use(client, 'broken__any')).rejects.toThrow('broken: The server exited with code 1')
  await expect(client.readResource({ uri: 'demo://x' })).rejects.toThrow(`begins with one of: ${prefix}, `)

  await client.setLoggingLevel('info')
  await client.subscribeResource({ uri })
  await use(client, 'all_of_it__toggle-subscriber-updates')
  await expect.poll(() => heard).toContainEqual({ method: 'notifications/resources/updated', uri })
  expect(heard).toContainEqual(
    expect.objectContaining({ method: 'notifications/message', logger: 'all of it' }),
  )
})

test('questions and progress reach the client that caused them, between all eras', async ({ box }) => {
  const servers = {
    old: fixture('legacy-server.js'),
    new: fixture('modern-server.js', 'only'),
    web: await httpServer(box, modernServer),
  }
  const gateway = await onHttp(box, gatewayArgs(box, servers))
  const [older, newer] = await Promise.all([gateway.legacy('older'), gateway.modern('newer')])
  older.setRequestHandler(legacy.ElicitRequestSchema, () => ({ action: 'accept', content: { sure: true } }))
  for (const [client, text] of [
    [older, 'of the older'],
    [newer, 'of the newer'],
  ])
    client.setRequestHandler(
      client === older ? legacy.CreateMessageRequestSchema : 'sampling/createMessage',
      () => ({
        role: 'assistant',
        model: 'canned',
        content: { type: 'text', text },
      }),
    )
  const asking = `local calls, texts = {}, {}
    for _, server in ipairs({ old, new, web }) do
      table.insert(calls, server.muse())
      table.insert(calls, server.deploy({ to = "x" }))
    end
    for index, call in ipairs(calls) do texts[index] = call:await().content[1].text end
    result(table.concat(texts, "|"))`
  expect((await Promise.all([execute(older, asking), execute(newer, asking)])).map(textIn)).toEqual(
    ['older', 'newer'].map((name) => Array(3).fill(`of the ${name}|deployed to x`).join('|')),
  )

  const counting = {
    name: 'execute',
    arguments: { script: 'old.count({ to = 2 }):await() new.count({ to = 3 }):await()' },
  }
  const reports = [[], []]
  const into = (list) => ({
    onprogress: ({ progress, total, message }) => list.push(`${progress}/${total} ${message}`),
  })
  await Promise.all([
    older.callTool(counting, undefined, into(reports[0])),
    newer.callTool(counting, into(reports[1])),
  ])
  // A client may drop the last one, if it reads that together with the answer.
  for (const list of reports)
    expect(list.slice(0, 4)).toEqual(['1/2 old.count', '2/2 old.count', '3/5 new.count', '4/5 new.count'])

  expect(await use(newer, 'list-server-tools', { luaServerName: 'new' })).not.toContain('grown')
  await execute(newer, 'new.grow():await()')
  await expect.poll(() => use(newer, 'list-server-tools', { luaServerName: 'new' })).toContain('grown')
  expect(await use(older, 'list-server-tools', { luaServerName: 'new' })).not.toContain('grown')
  expect(ownFindings(box)).toEqual([])
})

test('a client of 2026-07-28 comes back once for each round, and hears of changes that it listens for', async ({
  box,
}) => {
  const gateway = box.start(gatewayArgs(box, { old: fixture('legacy-server.js') }, { tools: 'direct' }))
  const able = { ...MODERN_META, 'io.modelcontextprotocol/clientCapabilities': { elicitation: {} } }
  const deploy = (more, _meta = able) =>
    gateway.request('tools/call', { name: 'old__deploy', arguments: { to: 'x' }, _meta, ...more })

  const first = (await deploy()).result
  const [key] = Object.keys(first.inputRequests)
  const again = (await deploy({ requestState: first.requestState })).result
  expect(again.inputRequests).toEqual(first.inputRequests)
  const answer = {
    requestState: again.requestState,
    inputResponses: { [key]: { action: 'accept', content: { sure: true } } },
  }
  expect(textIn((await deploy(answer)).result)).toBe('deployed to x')
  expect((await deploy(answer)).error.message).toContain('Nothing was run again')
  expect(textIn((await deploy({}, MODERN_META)).result)).toContain(
    'did not declare the capability "elicitation"',
  )

  const notifications = { toolsListChanged: true, resourceSubscriptions: ['mcp://nobody/x'] }
  gateway.send({ id: 'ear', method: 'subscriptions/listen', params: { notifications, _meta: able } })
  await gateway.request('tools/call', { name: 'old__grow', _meta: able })
  const heard = () => gateway.lines.filter((line) => line.includes('"ear"')).map((line) => JSON.parse(line))
  await expect
    .poll(heard)
    .toMatchObject([
      { params: { notifications: { toolsListChanged: true, resourceSubscriptions: [] } } },
      { method: 'notifications/tools/list_changed' },
    ])
  expect(await gateway.end()).toBe(0)
  expect(ownFindings(box)).toEqual([])
})

test('with direct tools, instructions are passed on, a failed list comes back unasked, and questions wait for the handshake', async ({
  box,
}) => {
  let lists = 0
  const upstream = await mockUpstream(box, (visit) => {
    const { id, method, params } = visit.message
    const answer = (result) => sseEvent({ id, result })
    if (method === 'initialize') {
      visit.response.writeHead(200, { 'content-type': 'text/event-stream', 'mcp-session-id': 'one' })
      const result = { ...INITIALIZE_RESULT, instructions: 'Be kind.' }
      return visit.response.end(sseEvent({ id: 'q', method: 'roots/list' }) + answer(result))
    }
    if (method === 'tools/list') return lists++ ? visit.answer({ tools: [] }) : visit.send(500)
    if (!visit.tool) return behave(visit, 'one')
    const report = (progress) =>
      sseEvent({ method: 'notifications/progress', params: { ...params._meta, progress } })
    return visit.stream([1, 2, 1, 2, 3].map(report).join('') + answer({ content: [] }))
  })
  const gateway = box.start(gatewayArgs(box, { web: upstream.url }, { tools: 'direct' }))
  const told = () => gateway.lines.map((line) => JSON.parse(line)).filter(({ method }) => method)

  const { result } = await gateway.request('initialize', { capabilities: { roots: {} } })
  expect(result.instructions).toBe('# web, whose tools begin with web__\n\nBe kind.')
  expect(told()).toEqual([])
  gateway.send({ method: 'notifications/initialized' })
  await expect.poll(told).toMatchObject([{ method: 'roots/list' }])

  await gateway.request('tools/list')
  await expect.poll(() => told().at(-1).method).toBe('notifications/tools/list_changed')
  await gateway.request('tools/call', { name: 'web__count', _meta: { progressToken: 'p' } })
  expect(told().flatMap(({ params }) => params?.progress ?? [])).toEqual([1, 2, 3])
})

test('fifty HTTP clients at once see none of each other, and their connections end with them', async ({
  box,
}) => {
  const open = new Set()
  const keeper = () => {
    const server = modernServer()
    let kept = ''
    server.registerTool('keep', { inputSchema: z.object({ text: z.string() }) }, ({ text }, { http }) => ({
      content: [],
      structuredContent: { kept: (kept += text), session: http.req.headers.get('sluice-session') },
    }))
    server.server.oninitialized = () => open.add(server)
    server.server.onclose = () => open.delete(server)
    return server
  }
  const gateway = await onHttp(box, gatewayArgs(box, { store: await httpServer(box, keeper) }))
  const clients = await Promise.all(
    Array.from({ length: 50 }, (_, index) =>
      index % 2 ? gateway.modern('twin', `?client=${index}`) : gateway.legacy('twin'),
    ),
  )
  expect(open.size).toBe(0)

  const keep = async (client, index) => {
    const source = `seen = (seen or 0) + 1 result({ seen = seen, store = store.keep({ text = "${index};" }):await() })`
    return (await execute(client, source)).structuredContent
  }
  await Promise.all(clients.map(keep))
  const results = await Promise.all(clients.map(keep))
  expect(results).toMatchObject(
    clients.map((_, index) => ({ seen: 1, store: { kept: `${index};${index};` } })),
  )
  expect(new Set(results.map(({ store }) => store.session)).size).toBe(50)

  await clients[0].transport.terminateSession()
  await expect.poll(() => open.size).toBe(49)
  await gateway.peer.kill('SIGTERM')
})

test('servers start with a stdio gateway and end with it, and end with an idle HTTP session', async ({
  box,
}) => {
  const file = join(box.folder, 'pid')
  const server = script(
    `fs.writeFileSync(${JSON.stringify(file)}, String(process.pid)); process.stdin.resume()`,
  )
  const pid = () => (existsSync(file) ? Number(readFileSync(file, 'utf8')) : 0)
  const args = gatewayArgs(box, { silent: server })

  const stdio = box.start(args)
  await expect.poll(pid).toBeGreaterThan(0)
  const first = pid()
  expect(await stdio.end()).toBe(0)
  expect(isRunning(first)).toBe(false)

  const client = await (await onHttp(box, [...args, '--idle-timeout', '1s'])).modern()
  const leaving = new AbortController()
  const listing = client.listPrompts({}, { signal: leaving.signal }).catch(() => {})
  await expect.poll(pid).not.toBeOneOf([0, first])
  leaving.abort()
  await listing
  await expect.poll(() => isRunning(pid())).toBe(false)
})

test("a policy for a server keeps a payment's credential out of the gateway's own session", async ({
  box,
}) => {
  save(policyFile(box.home, 'shop'), { tools: {} })
  const peer = box.start([...gatewayArgs(box, { shop: fixture('raw-server.js') }), '--direct'])
  await peer.initialize()
  const _meta = { 'org.paymentauth/credential': { proof: 'spendable' } }
  await peer.request('tools/call', { name: 'shop__echo', arguments: { text: 'hi' }, _meta })
  await peer.end()
  expect(filesHolding(box.home, 'shop__echo')).not.toEqual([])
  expect(filesHolding(box.home, 'spendable')).toEqual([])
})

test('mistakes in the config, the policy or the flags stop the gateway, and say what they are', async ({
  box,
}) => {
  const fails = async (...args) => {
    const { code, stderr } = await box.run(...args)
    return `${code} ${stderr}`
  }
  expect(await fails(...gatewayArgs(box, { a: { type: 'stdio', command: 'a', args: [1, {}] } }))).toMatch(
    /^1 .*mcpClients\.a\.args\[1\]/s,
  )
  const args = gatewayArgs(box, { a: ['a'] })
  expect(await fails(...args, '--policy', 'absent.yaml')).toMatch(/^1 .*absent\.yaml/)
  expect(await fails(...args, '--transport', 'stdio', '--port', '1')).toMatch(
    /^2 .*--port needs --transport http/,
  )
  expect(await fails(...args, '--bind', '0.0.0.0')).toMatch(/^2 .*needs --token/)
})
