// The reverse proxy with a stage that holds, edits and answers frames.
import { expect, vi } from 'vitest'
import { Upstream } from '../../src/main/proxy/http/upstream.ts'
import { startListener } from '../../src/main/proxy/listener/listener.ts'
import { ReverseProxy } from '../../src/main/proxy/listener/reverse-proxy.ts'
import { Relay } from '../../src/main/proxy/relay.ts'
import { edited } from '../../src/main/proxy/stage.ts'
import { createLog } from '../../src/main/system/log.ts'
import { behave, mockUpstream, rpc, sseEvent } from '../support/mock-upstream.ts'
import { dataIn, MODERN_META, open, recorded, send, toolCall } from '../support/remote.ts'
import { test } from '../support/test.ts'

const PROGRESS = rpc({ method: 'notifications/progress', params: { progressToken: 1, progress: 0 } })
const DENIAL = rpc({ id: 1, error: { code: -31_001, message: 'Denied' } })

/** Holds each frame that `isHeld` picks. `next()` gives the next of those, with ways to let it go on or answer it. */
async function holdingProxy(box, upstream, isHeld, transport = 'http') {
  const held = []
  const hold = vi.spyOn(Relay.prototype, 'message')
  box.defer(() => hold.mockRestore())
  const stage = {
    watches: () => true,
    handle: ({ frame }, emit) =>
      frame && (isHeld(frame) ? held.push(frame) : emit({ type: 'forward', frame })),
  }
  const log = createLog('error', () => {})
  const guard = { hasPolicy: () => false, addStages: (stages) => stages.push(stage) }
  const context = { home: box.home, name: 'held', redact: false, log, stderr() {}, guard }
  const options = { transport, bind: '127.0.0.1', port: 0, idleMs: 600_000 }
  const target = new Upstream({ url: new URL(upstream.url), headers: {} })
  const listener = await startListener(options, log, (url) => new ReverseProxy(context, target, options, url))
  box.defer(() => listener.close())
  const next = async () => {
    await expect.poll(() => held.length).toBeGreaterThan(0)
    const [frame, relay] = [held.shift(), hold.mock.contexts.at(-1)]
    return {
      release: (text) => relay.pass(text ? edited(frame, Buffer.from(text)) : frame, 1),
      say: (text) => relay.answer(Buffer.from(text), frame.channel),
    }
  }
  return { url: listener.url, next }
}

const isCall = ({ bytes }) => bytes.includes('tools/call')

test('a held call gets progress, and then whatever answer it comes to', async ({ box }) => {
  const upstream = await mockUpstream(box, (visit) => {
    if (visit.tool === 'stream')
      return visit.stream(sseEvent({ id: 1, result: {} })).then(() => visit.response.end())
    return visit.tool === 'refused' ? visit.send(401) : visit.answer({})
  })
  const { url, next } = await holdingProxy(box, upstream, isCall)
  const fine = rpc({ id: 1, result: {} })
  for (const [name, answer] of [
    ['denied', DENIAL],
    ['json', fine],
    ['stream', fine],
    ['refused', expect.stringMatching('HTTP 401')],
  ]) {
    const reply = send(url, toolCall(1, name))
    const call = await next()
    call.say(PROGRESS)
    if (name === 'denied') call.say(DENIAL)
    else call.release()
    expect(dataIn((await reply).text), name).toEqual([PROGRESS, answer])
  }
  const reply = send(url, toolCall(1, 'denied'), { accept: 'application/json' })
  const call = await next()
  call.say(PROGRESS)
  call.say(DENIAL)
  expect(await reply).toMatchObject({ status: 200, text: DENIAL })
  expect(upstream.callsOf('denied')).toEqual([])
})

test('an answer may be held past the end of the upstream’s response, and edited', async ({ box }) => {
  const upstream = await mockUpstream(box, (visit) =>
    visit.tool === 'stream'
      ? visit.stream(sseEvent({ id: 1, result: {} })).then(() => visit.response.end())
      : visit.json(rpc({ id: 1, result: {} }), 200, { 'x-kept': 'yes' }),
  )
  const { url, next } = await holdingProxy(box, upstream, ({ from }) => from === 'server')
  const store = recorded(box)
  const changed = rpc({ id: 1, result: { changed: true } })
  const through = async (name) => {
    const reply = send(url, toolCall(1, name))
    const answer = await next()
    await expect.poll(() => store.call(name).http[0].durationMs).not.toBeNull()
    answer.release(changed)
    return reply
  }
  expect(dataIn((await through('stream')).text)).toEqual([changed])
  expect(await through('json')).toMatchObject({ text: changed, headers: { 'x-kept': 'yes' } })
})

test('an edited call gets the headers of what it says now', async ({ box }) => {
  const header = (name) => ({ type: 'string', 'x-mcp-header': name })
  const tools = [
    { name: 'old', inputSchema: { properties: { zone: header('Zone') } } },
    { name: 'new', inputSchema: { properties: { region: header('Region') } } },
  ]
  const upstream = await mockUpstream(box, (visit) => (visit.tool ? behave(visit) : visit.answer({ tools })))
  const { url, next } = await holdingProxy(box, upstream, isCall)
  await send(url, rpc({ id: 1, method: 'tools/list', params: { _meta: MODERN_META } }))
  const reply = send(url, toolCall(2, 'old', { arguments: { zone: 'a' }, _meta: MODERN_META }), {
    'mcp-name': 'old',
    'mcp-param-zone': 'a',
  })
  ;(await next()).release(toolCall(2, 'new', { arguments: { region: 'zürich' }, _meta: MODERN_META }))
  await reply
  const [{ headers }] = upstream.callsOf('new')
  expect(headers).toMatchObject({ 'mcp-name': 'new', 'mcp-param-region': '=?base64?esO8cmljaA==?=' })
  expect(headers).not.toHaveProperty('mcp-param-zone')
})

test('on HTTP+SSE, a call that Sluice answers is accepted, and answered on the stream', async ({ box }) => {
  const upstream = await mockUpstream(box, (visit) => visit.stream('event: endpoint\ndata: /inbox\n\n'))
  const { url, next } = await holdingProxy(box, upstream, isCall, 'sse')
  const events = await open(url)
  await expect.poll(() => dataIn(events.text)).toHaveLength(1)
  const reply = send(new URL(dataIn(events.text)[0], url), toolCall(1, 'denied'))
  ;(await next()).say(DENIAL)
  expect((await reply).status).toBe(202)
  await expect.poll(() => dataIn(events.text)[1]).toBe(DENIAL)
})
