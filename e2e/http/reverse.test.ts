import { gzipSync } from 'node:zlib'
import { expect } from 'vitest'
import { behave, mockUpstream, rpc, sseEvent } from '../support/mock-upstream.ts'
import {
  begin,
  dataIn,
  MODERN_META,
  open,
  recorded,
  send,
  startReverseProxy,
  toolCall,
} from '../support/remote.ts'
import { test } from '../support/test.ts'

const SESSION = { 'mcp-session-id': 's1' }

test('a session: events pass at once and unchanged, and so do statuses and headers', async ({ box }) => {
  const question = `: hello\r\nretry: 5\r\nx: y\r\ndata:${rpc({ id: 'q', method: 'elicitation/create' })}\r\n\r\n`
  const compressed = gzipSync(rpc({ id: 3, result: {} }))
  const upstream = await mockUpstream(box, (visit) => {
    if (visit.tool === 'ask') return visit.stream()
    if (visit.tool === 'zip')
      return visit.send(200, compressed, { 'content-type': 'application/json', 'content-encoding': 'gzip' })
    if (visit.tool === 'expired') return visit.send(404, 'Gone', { 'x-why': 'restart' })
    if (visit.method === 'GET') return visit.send(Number(visit.query.get('status')))
    return behave(visit, 's1')
  })
  const { url } = await startReverseProxy(box, `${upstream.url}?team=blue`)
  expect((await send(url, rpc({ id: 1, method: 'initialize', params: {} }))).headers).toMatchObject(SESSION)

  const asking = await open(url, toolCall(2, 'ask'), { ...SESSION, 'mcp-param-unknown': 'kept' })
  const [{ response, headers }] = upstream.callsOf('ask')
  expect(headers).toMatchObject({
    ...SESSION,
    'mcp-param-unknown': 'kept',
    host: `127.0.0.1:${upstream.port}`,
  })
  response.write(question)
  await expect.poll(() => asking.text).toBe(question)
  expect((await send(url, rpc({ id: 'q', result: { action: 'decline' } }), SESSION)).status).toBe(202)
  response.end(sseEvent({ id: 2, result: {} }))
  await asking.ended
  expect(asking.text).toBe(question + sseEvent({ id: 2, result: {} }))

  const zipped = await send(url, toolCall(3, 'zip'), { ...SESSION, 'accept-encoding': 'zstd, gzip' })
  expect(zipped).toMatchObject({ bytes: compressed, headers: { 'content-encoding': 'gzip' } })
  expect(upstream.callsOf('zip')[0].headers['accept-encoding']).toBe('gzip')
  for (const status of [405, 404, 406, 200])
    expect((await send(`${url}?status=${status}`, undefined, SESSION)).status).toBe(status)
  expect(upstream.seen.at(-1).query.get('team')).toBe('blue')
  expect((await send(url, undefined, SESSION, 'DELETE')).status).toBe(200)
  expect(await send(url, toolCall(4, 'expired'), SESSION)).toMatchObject({
    status: 404,
    text: 'Gone',
    headers: { 'x-why': 'restart' },
  })
  expect(upstream.callsOf('expired')).toHaveLength(1)
  const store = recorded(box)
  await expect
    .poll(() => store.calls().map(({ call }) => call.status))
    .toEqual(['ok', 'ok', 'ok', 'ok', 'error'])
})

test('a client resumes a cut stream through the proxy, and cancels by closing', async ({ box }) => {
  const upstream = await mockUpstream(box, (visit) => {
    if (visit.tool === 'cut')
      return visit.stream('id: e1\ndata: \n\n').then(() => visit.response.socket.end())
    if (visit.headers['last-event-id'] === 'e1')
      return visit.stream(sseEvent({ id: 1, result: {} }, 'e2')).then(() => visit.response.end())
    return visit.tool === 'slow' ? undefined : visit.hangUp()
  })
  const { url } = await startReverseProxy(box, upstream.url)
  const store = recorded(box)
  expect((await send(url, toolCall(1, 'cut'), SESSION)).text).toBe('id: e1\ndata: \n\n')
  expect((await send(url, undefined, { ...SESSION, 'last-event-id': 'e1' })).text).toBe(
    sseEvent({ id: 1, result: {} }, 'e2'),
  )
  expect(store.call('cut').call.status).toBe('ok')

  const slow = begin(url, toolCall(2, 'slow', { _meta: MODERN_META }))
  await expect.poll(() => upstream.callsOf('slow')).toHaveLength(1)
  slow.destroy()
  await upstream.callsOf('slow')[0].closed
  await expect.poll(() => store.call('slow').call.status).toBe('cancelled')

  const batch = await send(url, `[${toolCall(3, 'a')},${toolCall(4, 'b')}]`)
  expect(dataIn(batch.text).map((text) => JSON.parse(text))).toMatchObject(
    [3, 4].map((id) => ({ id, error: { code: -31_002 } })),
  )
  expect((await send(url, rpc({ method: 'notifications/initialized' }))).status).toBe(502)
})

test('HTTP+SSE: the endpoint leads to the proxy, with its query, and never to another origin', async ({
  box,
}) => {
  const other = await mockUpstream(box)
  let stream
  const upstream = await mockUpstream(box, (visit) => {
    if (visit.method === 'GET')
      return (stream = visit).stream(`event: endpoint\ndata: ${visit.query.get('endpoint')}\n\n`)
    if (visit.tool === 'broken') return visit.send(500)
    visit.send(202, 'Accepted')
    return visit.tool === 'drop'
      ? stream.response.end()
      : stream.response.write(sseEvent({ id: visit.message.id, result: {} }))
  })
  const { url } = await startReverseProxy(box, `${upstream.origin}/p/sse`, ['--transport', 'sse'])
  const connect = (endpoint) => open(`${url}?${new URLSearchParams({ endpoint })}`)
  for (const endpoint of ['inbox?s=1', '/p/inbox?s=1', `${upstream.origin}/p/inbox?s=1`]) {
    const events = await connect(endpoint)
    await expect.poll(() => dataIn(events.text)).toEqual([expect.stringMatching(/^\/messages\/[\w-]+\?s=1$/)])
    const inbox = new URL(dataIn(events.text)[0], url)
    for (const [id, name] of ['fine', 'broken', 'drop'].entries())
      expect((await send(inbox, toolCall(id, name))).status).toBe(202)
    expect(upstream.seen.at(-1).response.req.url).toBe('/p/inbox?s=1')
    await events.ended
    expect(
      dataIn(events.text)
        .slice(1)
        .map((text) => JSON.parse(text))
        .toSorted((a, b) => a.id - b.id),
    ).toMatchObject([
      { id: 0, result: {} },
      { id: 1, error: { message: expect.stringMatching('HTTP 500') } },
      { id: 2, error: { message: expect.stringMatching('without an answer') } },
    ])
  }
  expect(
    recorded(box)
      .calls()
      .slice(0, 3)
      .map(({ call }) => call.status),
  ).toEqual(['ok', 'error', 'error'])
  const misled = await connect(other.url)
  await misled.ended
  expect(misled.text).toBe('')
})
