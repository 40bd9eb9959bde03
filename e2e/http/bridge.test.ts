import { gzipSync } from 'node:zlib'
import { expect } from 'vitest'
import { behave, INITIALIZE_RESULT, mockUpstream, rpc, sseEvent } from '../support/mock-upstream.ts'
import { MODERN_META, recorded, startBridge, toolCall } from '../support/remote.ts'
import { test } from '../support/test.ts'

const textOf = (answer) => answer.result?.content[0].text ?? answer.error.message
const gets = ({ seen }) => seen.filter(({ method }) => method === 'GET')
const modernCall = (id, name, input) => toolCall(id, name, { arguments: input, _meta: MODERN_META })

async function initialized(box, url) {
  const { peer } = startBridge(box, url)
  expect((await peer.initialize()).result).toEqual(INITIALIZE_RESULT)
  return peer
}

test('a session: both directions during a call, the optional stream, cancellation, and DELETE', async ({
  box,
}) => {
  const upstream = await mockUpstream(box, (visit) => {
    if (visit.method === 'GET') return visit.stream(sseEvent({ method: 'notifications/tools/list_changed' }))
    if (visit.tool === 'ask') return visit.stream(sseEvent({ id: 'q', method: 'elicitation/create' }))
    if (visit.tool === 'slow') return visit.stream()
    if (visit.tool === 'pretty')
      return visit.send(200, gzipSync(`{\r\n"jsonrpc":"2.0","id":${visit.message.id},\n"result":{}}\n`), {
        'content-encoding': 'gzip',
      })
    if (visit.tool === 'later') {
      visit.send(202)
      return gets(upstream)[0].response.write(sseEvent({ id: visit.message.id, result: { late: true } }))
    }
    const [asking] = upstream.callsOf('ask')
    if (visit.message.id === 'q')
      asking.response.write(sseEvent({ id: asking.message.id, result: visit.message.result }))
    return behave(visit, 's1')
  })
  const peer = await initialized(box, upstream.url)
  await peer.until(() => peer.lines.some((line) => line.includes('list_changed')))

  const asking = peer.call('ask')
  await peer.until(() => peer.lines.some((line) => line.includes('elicitation/create')))
  peer.send({ id: 'q', result: { action: 'decline' } })
  expect((await asking).result).toEqual({ action: 'decline' })
  expect((await peer.call('pretty')).result).toEqual({})
  expect((await peer.call('later')).result).toEqual({ late: true })

  peer.send(toolCall('s', 'slow'))
  await expect.poll(() => upstream.callsOf('slow')).toHaveLength(1)
  peer.send({ method: 'notifications/cancelled', params: { requestId: 's' } })
  await expect.poll(() => upstream.seen.at(-1).message.method).toBe('notifications/cancelled')
  // The mock leaves both streams open, and each would hold a connection for ever.
  await Promise.all([upstream.callsOf('slow')[0].closed, upstream.callsOf('ask')[0].closed])

  expect(await peer.end()).toBe(0)
  expect(upstream.seen.at(-1).method).toBe('DELETE')
  for (const { headers } of upstream.seen.slice(1))
    expect(headers).toMatchObject({ 'mcp-session-id': 's1', 'mcp-protocol-version': '2025-11-25' })
  expect(peer.stdout.toString()).not.toMatch('"s"')
  expect(recorded(box).call('slow').call.status).toBe('cancelled')
})

test('an expired session is begun again once, unseen by the client', async ({ box }) => {
  let session = 1
  const upstream = await mockUpstream(box, (visit) => {
    const { message, tool, headers } = visit
    if (tool === 'picky')
      return visit.json(rpc({ id: message.id, error: { code: -32_602, message: 'Bad session name' } }), 400)
    const isKnown = message.method === 'initialize' || headers['mcp-session-id'] === `s${session}`
    return isKnown && tool !== 'cursed' ? behave(visit, `s${session}`) : visit.send(404)
  })
  const peer = await initialized(box, upstream.url)
  const handshakes = () => upstream.seen.filter(({ message }) => message.method === 'initialize')
  await peer.call('first')
  session++
  expect((await Promise.all([peer.call('a'), peer.call('b')])).map(textOf)).toEqual(['a', 'b'])
  expect(handshakes().map(({ message }) => message.params.clientInfo.name)).toEqual([
    'test-client',
    'test-client',
  ])
  expect(peer.lines).toHaveLength(4)
  expect(recorded(box).text()).toMatch('forgotten the session')

  expect(textOf(await peer.call('picky'))).toBe('Bad session name')
  expect(upstream.callsOf('picky')).toHaveLength(1)
  expect(textOf(await peer.call('cursed'))).toMatch('HTTP 404')
  expect(upstream.callsOf('cursed')).toHaveLength(2)
})

test.for([405, 404, 406, 200])(
  'an optional stream answered with %i is done without',
  async (status, { box }) => {
    const upstream = await mockUpstream(box, (visit) => {
      if (visit.method === 'GET') return visit.send(status, '', { 'content-type': 'text/event-stream' })
      return visit.tool === 'accepted' ? visit.send(202) : behave(visit, 's1')
    })
    const peer = await initialized(box, upstream.url)
    // Only the optional stream could answer this, so it fails when that is given up.
    expect(textOf(await peer.call('accepted'))).toMatch('HTTP 202')
    expect(gets(upstream)).toHaveLength(status === 200 ? 4 : 1)
    expect(textOf(await peer.call('fine'))).toBe('fine')
  },
)

test('a cut stream is resumed where the revision allows, and the call is never sent again', async ({
  box,
}) => {
  const upstream = await mockUpstream(box, (visit) => {
    if (visit.tool)
      return visit.stream(`id: ${visit.tool}\nretry: 10\ndata: \n\n`).then(() => visit.response.socket.end())
    if (visit.headers['last-event-id'] !== 'e1') return behave(visit, 's1')
    return visit.stream(
      sseEvent({ id: upstream.callsOf('e1')[0].message.id, result: { resumed: true } }, 'e2'),
    )
  })
  const peer = await initialized(box, upstream.url)
  expect((await peer.call('e1')).result).toEqual({ resumed: true })
  expect(textOf(await peer.call('lost'))).toMatch('Resuming the stream was refused with HTTP 405')
  const modern = await peer.request('tools/call', { name: 'modern', _meta: MODERN_META })
  expect(textOf(modern)).toMatch('closed the connection')
  expect(gets(upstream).flatMap(({ headers }) => headers['last-event-id'] ?? [])).toEqual(['e1', 'lost'])
  expect(upstream.seen.flatMap(({ tool }) => tool ?? [])).toEqual(['e1', 'lost', 'modern'])
  expect(
    recorded(box)
      .call('e1')
      .http.map(({ method }) => method),
  ).toEqual(['POST', 'GET'])
})

test('a call that follows the handshake at once is sent after the optional stream has been asked for', async ({
  box,
}) => {
  const upstream = await mockUpstream(box, (visit) =>
    visit.method === 'GET' ? undefined : behave(visit, 's1'),
  )
  const peer = await initialized(box, upstream.url)
  await peer.call('first')
  expect(upstream.seen.map(({ method, tool }) => tool ?? method)).toEqual(['POST', 'POST', 'GET', 'first'])
})

test('HTTP+SSE is detected, its endpoint checked, and a lost connection made again', async ({ box }) => {
  const other = await mockUpstream(box)
  const upstream = await mockUpstream(box, (visit) => {
    const { method, path, message, tool } = visit
    const endpoints = ['inbox?s=1', `${upstream.origin}/p/inbox?s=2`]
    if (method === 'GET')
      return visit.stream(
        `event: endpoint\ndata: ${path === '/p/sse' ? endpoints[gets(upstream).length - 1] : other.url}\n\n`,
      )
    if (path !== '/p/inbox') return visit.send(405)
    visit.send(202, 'Accepted')
    const { response } = gets(upstream).at(-1)
    const result = tool ? { content: [{ text: `${tool} ${visit.query}` }] } : INITIALIZE_RESULT
    return tool === 'drop'
      ? response.end()
      : message.id && response.write(sseEvent({ id: message.id, result }))
  })
  const peer = await initialized(box, `${upstream.origin}/p/sse`)
  expect(textOf(await peer.call('one'))).toBe('one s=1')
  expect(textOf(await peer.call('drop'))).toMatch('closed its event stream')
  expect(textOf(await peer.call('two'))).toBe('two s=2')
  expect(upstream.callsOf('drop')).toHaveLength(1)

  const misled = await startBridge(box, `${upstream.origin}/foreign`).peer.request('initialize', {})
  expect(textOf(misled)).toMatch('named an endpoint on another origin')
  expect(other.seen).toEqual([])
})

test('HTTP+SSE is detected on a server that opens its stream for a POST too', async ({ box }) => {
  const upstream = await mockUpstream(box, (visit) => {
    const { path, message, tool } = visit
    if (path !== '/inbox') return visit.stream('id: 1\nevent: endpoint\ndata: /inbox\n\n')
    visit.send(202)
    const result = tool ? { content: [{ text: tool }] } : INITIALIZE_RESULT
    return message.id && gets(upstream)[0].response.write(sseEvent({ id: message.id, result }))
  })
  const peer = await initialized(box, `${upstream.origin}/sse`)
  expect(textOf(await peer.call('one'))).toBe('one')
  await expect.poll(() => upstream.seen[0].response.closed).toBe(true)
})

test('2026-07-28: mirrored headers, invalid tools, errors without an id, and cancellation by closing', async ({
  box,
}) => {
  const tool = (name, type) => ({
    name,
    inputSchema: { properties: { region: { type, 'x-mcp-header': 'Region' } } },
  })
  const upstream = await mockUpstream(box, (visit) => {
    const { message, headers } = visit
    const refuse = (id, code) => visit.json(rpc({ id, error: { code, message: 'No' } }), 400)
    if (message.method === 'server/discover') return refuse(null, -32_000)
    if (message.method === 'subscriptions/listen')
      return visit.stream(sseEvent({ method: 'notifications/subscriptions/acknowledged' }))
    if (message.method === 'tools/list')
      return visit.answer(
        message.params.cursor === ''
          ? { tools: [tool('żuk', 'string')] }
          : { tools: [tool('bad', 'number'), { name: 'plain' }], nextCursor: '' },
      )
    return headers['mcp-param-region'] ? behave(visit) : refuse(message.id, -32_020)
  })
  const { peer, exchange } = startBridge(box, upstream.url)
  const ask = (method) => peer.request(method, { _meta: MODERN_META })
  expect((await ask('server/discover')).error.code).toBe(-32_000)

  expect(textOf(JSON.parse(await exchange(modernCall('a', 'żuk', { region: 'zürich' }))))).toBe('żuk')
  expect(upstream.seen.slice(1).map(({ headers }) => headers['mcp-method'])).toEqual([
    'tools/call',
    'tools/list',
    'tools/list',
    'tools/call',
  ])
  expect(upstream.seen.at(-1).headers).toMatchObject({
    'mcp-protocol-version': '2026-07-28',
    'mcp-name': '=?base64?xbx1aw==?=',
    'mcp-param-region': '=?base64?esO8cmljaA==?=',
  })
  expect(peer.lines).toHaveLength(2)
  expect(JSON.parse(await exchange(modernCall('b', 'plain', {}))).error.code).toBe(-32_020)
  expect(upstream.callsOf('plain')).toHaveLength(2)
  expect((await ask('tools/list')).result.tools).toEqual([{ name: 'plain' }])

  peer.send({ id: 'l', method: 'subscriptions/listen', params: { _meta: MODERN_META } })
  await peer.until(() => peer.lines.at(-1).includes('acknowledged'))
  const listening = upstream.seen.at(-1)
  peer.send({ method: 'notifications/cancelled', params: { requestId: 'l' } })
  await listening.closed
  expect(await peer.end()).toBe(0)
  expect(upstream.seen.at(-1)).toBe(listening)
})

test('answers that are under way when stdin closes still arrive', async ({ box }) => {
  const { peer } = startBridge(box, (await mockUpstream(box)).url)
  const calls = Array.from({ length: 300 }, (_, id) => toolCall(id, 'many'))
  expect(await peer.end(calls.join('\n'))).toBe(0)
  expect(
    new Set(
      peer.lines
        .map((line) => JSON.parse(line))
        .filter(({ result }) => result)
        .map(({ id }) => id),
    ).size,
  ).toBe(300)
})
