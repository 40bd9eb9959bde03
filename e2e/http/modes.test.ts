// Real SDK clients and servers through every mode. Modes are chained, and each link records for itself.
import { once } from 'node:events'
import { createServer } from 'node:http'
import * as modernSdk from '@modelcontextprotocol/client'
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js'
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js'
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js'
import { expect } from 'vitest'
import { legacyServer } from '../fixtures/legacy-server.js'
import { modernServer } from '../fixtures/modern-server.js'
import { serveHttp } from '../fixtures/serve-http.js'
import { violationsIn } from '../support/findings.ts'
import { listening } from '../support/front.ts'
import { fixture, SLUICE } from '../support/sandbox.ts'
import { direct, legacyClient, modernClient } from '../support/sdk.ts'
import { test } from '../support/test.ts'

/** Each server gives the end of the command line that reaches it. */
const stdio = (name) => () => ['--', ...fixture(name)]

async function modernHttp(box) {
  const { url, close } = await serveHttp(modernServer)
  box.defer(close)
  return ['--upstream', url]
}

const legacyAt = (path) => async (box) => {
  let transport
  async function handle(request, response) {
    if (path === '/sse' && request.method === 'POST')
      return transport && request.url.startsWith('/inbox')
        ? transport.handlePostMessage(request, response)
        : response.writeHead(405).end()
    if (!transport) {
      transport =
        path === '/sse'
          ? new SSEServerTransport('/inbox', response)
          : new StreamableHTTPServerTransport({ sessionIdGenerator: () => 'only' })
      await legacyServer().connect(transport)
    }
    return transport.handleRequest?.(request, response)
  }
  const server = createServer((request, response) => void handle(request, response))
  box.defer(() => server.close().closeAllConnections())
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return ['--upstream', `http://127.0.0.1:${server.address().port}${path}`]
}

const SERVERS = {
  '1.x stdio': stdio('legacy-server.js'),
  '1.x HTTP': legacyAt('/mcp'),
  '1.x SSE': legacyAt('/sse'),
  '2.x stdio': stdio('modern-server.js'),
  '2.x HTTP': modernHttp,
}

const HTTP_CLIENTS = {
  '1.x': { http: StreamableHTTPClientTransport, sse: SSEClientTransport },
  '2.x': { http: modernSdk.StreamableHTTPClientTransport, sse: modernSdk.SSEClientTransport },
}

/** `links` are what each Sluice's client speaks, starting with the one nearest to the real client. */
async function chain(box, sdk, links, server) {
  let next = await SERVERS[server](box)
  for (const [index, transport] of [...links.entries()].toReversed()) {
    const args = ['--name', `link${index}`, ...next]
    if (transport === 'stdio') next = ['--', process.execPath, SLUICE, ...args]
    else next = ['--upstream', (await listening(box, transport, ...args)).url]
  }
  return links[0] === 'stdio' ? direct(box, next.slice(1)) : new HTTP_CLIENTS[sdk][links[0]](new URL(next[1]))
}

async function connect(box, sdk, era, to) {
  if (sdk === '2.x') return modernClient(box, to, 'client', era === 'modern' ? undefined : 'legacy')
  const client = await legacyClient(box, to)
  client.setRequestHandler(ElicitRequestSchema, () => ({ action: 'accept', content: { sure: true } }))
  return client
}

test.for([
  ['1.x', 'legacy', ['stdio', 'http', 'http'], '1.x stdio'],
  ['1.x', 'legacy', ['sse', 'sse'], '2.x stdio'],
  ['1.x', 'legacy', ['http', 'http', 'stdio'], '2.x HTTP'],
  ['2.x', 'legacy', ['stdio', 'sse'], '1.x SSE'],
  ['2.x', 'legacy', ['sse', 'stdio', 'http'], '1.x HTTP'],
  ['2.x', 'modern', ['http', 'http'], '2.x stdio'],
  ['2.x', 'modern', ['stdio', 'http', 'stdio', 'http'], '2.x HTTP'],
])('a %s client, %s, through %j to a %s server', async ([sdk, era, links, server], { box }) => {
  const client = await connect(box, sdk, era, await chain(box, sdk, links, server))
  const call = async (name, input = {}, options) => {
    const params = { name, arguments: input }
    const { content } = await (sdk === '1.x'
      ? client.callTool(params, undefined, options)
      : client.callTool(params, options))
    return content[0].text
  }
  const heard = []
  client.fallbackNotificationHandler = async ({ method }) => void heard.push(method)
  if (era === 'modern') await client.listen({ toolsListChanged: true })

  expect(await call('echo', { text: 'ż€𝄞' })).toBe('ż€𝄞')
  expect(await call('muse')).toBe('a sampled answer')
  expect(await call('deploy', { to: 'prod' })).toBe('deployed to prod')
  const stop = new AbortController()
  const steps = []
  const onprogress = ({ progress }) => steps.push(progress) === 3 && stop.abort(new Error('enough'))
  await expect(call('count', { to: 1e6 }, { signal: stop.signal, onprogress })).rejects.toThrow('enough')
  expect(steps.slice(0, 3)).toEqual([1, 2, 3])
  expect(await call('grow')).toBe('grew')
  await expect.poll(() => heard).toContain('notifications/tools/list_changed')

  const rounds = era === 'modern' ? 2 : 1
  const asked = (method) => (era === 'modern' ? [] : [`server ${method} ok 1`])
  const expected = [
    'client echo ok 1',
    `client muse ok ${rounds}`,
    ...asked('sampling/createMessage'),
    `client deploy ok ${rounds}`,
    ...asked('elicitation/create'),
    'client count cancelled 1',
    'client grow ok 1',
  ]
  let calls
  const stored = async () => {
    calls = await box.json('calls')
    const of = (link) =>
      calls
        .filter(
          (each) => each.server === link && (each.method === 'tools/call' || each.requester === 'server'),
        )
        .map((each) => `${each.requester} ${each.name ?? each.method} ${each.status} ${each.rounds}`)
    return { links: links.map((_, index) => of(`link${index}`)), flags: calls.flatMap(({ flags }) => flags) }
  }
  await expect.poll(stored, { interval: 500 }).toEqual({ links: links.map(() => expected), flags: [] })
  await client.close()
  expect(violationsIn(box)).toEqual([])

  const isOverHttp = (link) => (links[Number(link.at(-1)) + 1] ?? server).toLowerCase().endsWith('http')
  for (const { method, parent, server: link } of calls.filter(({ requester }) => requester === 'server')) {
    const cause = calls.find(({ id }) => id === parent.id)
    expect(cause).toMatchObject({ server: link, name: method.startsWith('sampling') ? 'muse' : 'deploy' })
    expect(parent.basis, link).toBe(isOverHttp(link) ? 'exact' : 'inferred')
  }
})

test.for(['refuse', 'exit', 'ignore'])(
  'a client in auto mode reaches a legacy server whose way with the probe is to %s',
  async (way, { box }) => {
    const { url } = await listening(
      box,
      'http',
      '--',
      ...fixture('legacy-server.js', way === 'refuse' ? '' : way),
    )
    const client = await modernClient(
      box,
      new modernSdk.StreamableHTTPClientTransport(new URL(url)),
      'auto',
      'auto',
    )
    expect(client.getNegotiatedProtocolVersion()).toBe('2025-11-25')
    expect((await client.callTool({ name: 'muse' })).content[0].text).toBe('a sampled answer')
    expect(violationsIn(box)).toEqual([])
  },
)
