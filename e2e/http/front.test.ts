// HTTP and SSE clients in front of a stdio command.
import { describe, expect, vi } from 'vitest'
import { serve } from '../../src/main/proxy/listener/serve.ts'
import { Relay } from '../../src/main/proxy/relay.ts'
import { createLog } from '../../src/main/system/log.ts'
import { INITIALIZE, inSession, listening, post, send, stateless } from '../support/front.ts'
import { rpc } from '../support/mock-upstream.ts'
import { fixture } from '../support/sandbox.ts'
import { isRunning, isWindows, test } from '../support/test.ts'

const PUPPET = fixture('puppet-server.js')
const SUBSCRIPTION = 'io.modelcontextprotocol/subscriptionId'
const WANTS_LOGS = { 'io.modelcontextprotocol/logLevel': 'info' }

const front = (box, ...flags) => listening(box, 'http', ...flags, '--', ...PUPPET)
const progress = (progressToken, message) => ({
  method: 'notifications/progress',
  params: { progressToken, progress: 1, message },
})
const log = (data) => ({ method: 'notifications/message', params: { level: 'info', data } })
const cancel = (requestId) => ({ method: 'notifications/cancelled', params: { requestId } })
const work = (id, _meta, ...say) => ({ id, method: 'work', params: { _meta, say } })

/** Has the client's server print some messages. Gives its pid, and the lines that it got since the last time. */
async function say(client, ...said) {
  const reply = await client.post(
    { id: 'say', method: 'puppet/say', params: { say: said } },
    { accept: 'application/json' },
  )
  return (await reply.messages())[0].result
}

/** Waits until the server gets a line, and gives it parsed. */
async function nextHeard(client) {
  for (;;) {
    const [line] = (await say(client)).heard
    if (line) return JSON.parse(line)
  }
}

describe('clients with the same ids and tokens', () => {
  test('have a server each when they have sessions', async ({ box }) => {
    const { url } = await front(box)
    const clients = { a: await inSession(url), b: await inSession(url) }
    const replies = {}
    for (const [name, client] of Object.entries(clients))
      replies[name] = await client.post(work(1, { progressToken: 1 }, progress(1, name), log(name)))
    for (const [name, client] of Object.entries(clients)) {
      await say(client, { id: 1, result: { name } })
      expect(await replies[name].texts()).toEqual(
        [progress(1, name), log(name), { id: 1, result: { name } }].map(rpc),
      )
    }
  })

  test('get only their own messages from a shared server', async ({ box }) => {
    const client = stateless((await front(box)).url)
    const meta = { progressToken: 1, ...WANTS_LOGS }
    const a = await client.post(work(1, meta, log('a')))
    await nextHeard(client)
    const asked = client.post(work(1, meta, log('whose?')))
    const { id, params } = await nextHeard(client)
    const token = params._meta.progressToken
    expect([id, token]).not.toContain(1)
    await say(client, progress(token, 'b'), progress(1, 'a'), { id: 1, result: { for: 'a' } })
    expect(await a.texts()).toEqual([log('a'), progress(1, 'a'), { id: 1, result: { for: 'a' } }].map(rpc))

    const c = client.post(work(1, meta))
    await nextHeard(client)
    await say(
      client,
      progress(1, 'late for a'),
      { id, result: { for: 'b' } },
      { id: 1, result: { for: 'c' } },
    )
    expect(await (await asked).texts()).toEqual([progress(1, 'b'), { id: 1, result: { for: 'b' } }].map(rpc))
    expect(await (await c).texts()).toEqual([rpc({ id: 1, result: { for: 'c' } })])
    const calls = await box.json('calls', '--filter', 'method:work')
    expect(calls).toMatchObject(Array.from({ length: 3 }, () => ({ status: 'ok', flags: [] })))
  })

  test('never get what comes late for a cancelled call', async ({ box }) => {
    const client = stateless((await front(box)).url)
    const meta = { progressToken: 1, ...WANTS_LOGS }
    const a = await client.post(work(1, meta, progress(1, 'a')))
    await nextHeard(client)
    a.hangUp()
    expect(await nextHeard(client)).toMatchObject(cancel(1))

    const b = client.post(
      work(1, meta, log('late for a'), progress(1, 'late for a'), { id: 1, result: { for: 'a' } }),
    )
    const { id } = await nextHeard(client)
    // It could be anybody's.
    expect((await client.post(cancel(1))).status).toBe(202)
    expect((await say(client, { id, result: { for: 'b' } })).heard).toEqual([])
    expect(await (await b).texts()).toEqual([rpc({ id: 1, result: { for: 'b' } })])
    expect(await box.json('calls', '--filter', 'method:work')).toMatchObject([
      { status: 'cancelled' },
      { status: 'ok' },
    ])
  })

  test('keep their subscriptions apart', async ({ box }) => {
    const client = stateless((await front(box)).url)
    const changed = (id, kind) => ({
      method: `notifications/${kind}/list_changed`,
      params: { _meta: { [SUBSCRIPTION]: id } },
    })
    const a = client.post({ id: 1, method: 'subscriptions/listen' })
    await nextHeard(client)
    const b = client.post({ id: 1, method: 'subscriptions/listen' })
    const { id } = await nextHeard(client)
    await say(client, changed(id, 'tools'), changed(1, 'prompts'), cancel(id), { id: 1, result: {} })
    expect(await (await a).texts()).toEqual([changed(1, 'prompts'), { id: 1, result: {} }].map(rpc))
    expect(await (await b).texts()).toEqual([changed(1, 'tools'), cancel(1)].map(rpc))
  })
})

test('messages keep their text, and nothing else reaches the client', async ({ box }) => {
  const { url, peer } = await front(box)
  const client = await inSession(url)
  const numbers = '[9223372036854775805,1.10,1e400,"ż€𝄞"]'
  const request = `{\r\n  "jsonrpc": "2.0",\n  "id": 9223372036854775805,\n  "method": "work",\n  "params": {"n":${numbers}}\n}`
  const answer = `{"jsonrpc":"2.0", "id":9223372036854775805,"result":{"n":${numbers}}}`
  const reply = client.post(`${request}\n`)
  await expect.poll(async () => (await say(client)).heard).toEqual([request.replaceAll(/[\r\n]/g, ' ')])
  const stream = await client.listen()
  await say(
    client,
    'warming up',
    '42',
    '{"level":"error","error":"a log line"}',
    `loading...${answer}\r`,
    log('last'),
  )
  expect(await (await reply).texts()).toEqual([answer])
  expect(await stream.event(0)).toBe(rpc(log('last')))
  await peer.until(() => peer.stderr.includes('warming up\n42\n'))
  expect(await box.json('sessions')).toMatchObject([{ noise: 4 }])

  // A server's own mistake with an id is for the client to see.
  const mistyped = await client.post(work(7, {}, { id: '7', result: {} }))
  expect(await mistyped.messages()).toMatchObject([{ id: '7' }])
})

test('a batch reaches the server one message at a time', async ({ box }) => {
  const client = await inSession((await front(box)).url)
  const answers = [
    { id: 2, result: {} },
    { id: 1, result: {} },
  ].map(rpc)
  const parts = [work(1), { method: 'notifications/initialized' }, work(2, {}, `[${answers.join()}]`)].map(
    rpc,
  )
  expect(await (await client.post(`[${parts.join()}]`)).texts()).toEqual(answers)
  expect((await say(client)).heard).toEqual(parts)
  expect(await (await client.post(`[${parts.join()}]`, { accept: 'application/json' })).texts()).toEqual([
    `[${answers.join()}]`,
  ])
})

test('a session has a stream, cancellation and an end', async ({ box }) => {
  const { url } = await front(box)
  const client = await inSession(url)
  const changed = { method: 'notifications/tools/list_changed' }
  const { pid } = await say(client, changed)
  const stream = await client.listen()
  expect(await stream.event(0)).toBe(rpc(changed))
  expect(await send(url, 'GET', { accept: 'text/event-stream' })).toMatchObject({
    status: 405,
    headers: { allow: 'POST' },
  })

  const cancelled = await client.post(work(1, {}, log('begun')))
  await client.post(cancel(1))
  expect(await cancelled.texts()).toEqual([rpc(log('begun'))])
  expect((await say(client, { id: 1, result: {} })).heard.at(-1)).toBe(rpc(cancel(1)))

  expect((await send(url, 'DELETE', client.headers)).status).toBe(200)
  expect(await stream.texts()).toEqual([rpc(changed)])
  expect(isRunning(pid)).toBe(false)
  expect([(await client.post(work(2))).status, (await client.listen()).status]).toEqual([404, 404])
})

test('what no server could answer is refused, and starts none', async ({ box }) => {
  const { url } = await front(box)
  const replies = [
    await post(url, '{"jsonrpc":'),
    await post(url, '[]'),
    await post(url, '{"id":1,"method":"initialize"}'),
    await post(url, { ...INITIALIZE, id: null }),
    await post(url, work(1)),
    await post(url, work(1), { 'mcp-protocol-version': '2026-07-28' }),
    await stateless(url).post(work(1), { 'mcp-method': 'play' }),
  ]
  expect(replies.map(({ status }) => status)).toEqual(replies.map(() => 400))
  const codes = await Promise.all(replies.map(async (reply) => (await reply.messages())[0].error.code))
  expect(codes).toEqual([-32_700, -32_600, -32_600, -32_600, -32_600, -32_602, -32_020])
  expect(await box.json('sessions')).toEqual([])
})

const failure = (id, cause) => ({ id, error: { code: -31_002, message: expect.stringMatching(cause) } })

describe('each waiting request is told why', () => {
  const DIED = /exit.* 3\b.*out of string/i
  const FATAL = { id: 2, method: 'work', params: { exit: 3 } }

  test('when the server dies', async ({ box }) => {
    const { url } = await front(box)
    const session = await inSession(url)
    for (const client of [session, stateless(url)]) {
      const waiting = client.post(work(1))
      await nextHeard(client)
      expect(await (await client.post(FATAL)).messages()).toMatchObject([failure(2, DIED)])
      expect(await (await waiting).messages()).toMatchObject([failure(1, DIED)])
    }
    expect((await session.post(work(3))).status).toBe(404)
    expect((await say(stateless(url))).heard).toEqual([])
  })

  test('when it dies behind HTTP+SSE', async ({ box }) => {
    const { url } = await listening(box, 'sse', '--', ...PUPPET)
    const stream = await send(url, 'GET')
    const endpoint = new URL(await stream.event(0), url)
    for (const request of [work(1), FATAL]) expect((await post(endpoint, request)).status).toBe(202)
    expect((await stream.texts()).slice(1).map((text) => JSON.parse(text))).toMatchObject([
      failure(1, DIED),
      failure(2, DIED),
    ])
  })

  test('when it cannot start', async ({ box }) => {
    const { url } = await listening(box, 'http', '--', 'no-such-server')
    const opened = await post(url, INITIALIZE)
    expect(await opened.messages()).toMatchObject([failure(0, /no-such-server/)])
    expect(opened.headers).not.toHaveProperty('mcp-session-id')
    expect(await (await stateless(url).post(work(1))).messages()).toMatchObject([
      failure(1, /no-such-server/),
    ])
  })
})

describe('no child is left', () => {
  test('that has been idle', async ({ box }) => {
    const { url } = await front(box, '--idle-timeout', '1s')
    const busy = stateless(url)
    const waiting = busy.post(work(1))
    await nextHeard(busy)
    const { pid } = await say({ post: (message) => busy.post(message, { 'user-agent': 'another' }) })
    await expect.poll(() => isRunning(pid)).toBe(false)
    await say(busy, { id: 1, result: {} })
    expect(await (await waiting).texts()).toEqual([rpc({ id: 1, result: {} })])
  })

  test('whose HTTP+SSE client has gone', async ({ box }) => {
    const { url } = await listening(box, 'sse', '--', ...PUPPET)
    const stream = await send(url, 'GET')
    await post(new URL(await stream.event(0), url), { id: 1, method: 'puppet/say' })
    const { pid } = JSON.parse(await stream.event(1)).result
    stream.hangUp()
    await expect.poll(() => isRunning(pid)).toBe(false)
  })

  test.skipIf(isWindows)('when Sluice stops, even if it ignores the end of its input', async ({ box }) => {
    const { url, peer } = await listening(box, 'http', '--', ...PUPPET, '--stubborn')
    const session = await inSession(url)
    const pids = [(await say(session)).pid, (await say(stateless(url))).pid]
    const waiting = await session.post(work(1, {}, log('begun')))
    peer.child.kill('SIGTERM')
    expect(await peer.exited).toBe(0)
    expect((await waiting.messages())[1]).toMatchObject(failure(1, /stopped listening/))
    expect(pids.filter(isRunning)).toEqual([])
  })
})

test('a request may be held in the relay, and then changed, answered or given up', async ({ box }) => {
  const held = []
  // oxlint-disable-next-line typescript/unbound-method -- It is always called on a relay.
  const { pass } = Relay.prototype
  const holding = vi.spyOn(Relay.prototype, 'pass').mockImplementation(function (frame, ...rest) {
    if (frame.bytes.includes('"work"')) held.push({ relay: this, frame })
    else pass.call(this, frame, ...rest)
  })
  box.defer(() => holding.mockRestore())
  const guard = { hasPolicy: () => false, addStages() {} }
  const context = { home: box.home, name: 'held', log: createLog('error', () => {}), guard, stderr() {} }
  const listener = await serve(
    context,
    { command: PUPPET },
    { transport: 'http', bind: '127.0.0.1', port: 0, idleMs: 600_000 },
  )
  box.defer(() => listener.close())
  const client = await inSession(listener.url)
  const hold = async (id) => {
    const reply = client.post(work(id))
    await expect.poll(() => held).toHaveLength(1)
    return { ...held.pop(), messages: async () => (await reply).messages() }
  }
  const [changed, answered, cancelled, orphaned] = [
    await hold(1),
    await hold(2),
    await hold(3),
    await hold(4),
  ]

  answered.relay.answer(Buffer.from(rpc({ id: 2, result: { denied: true } })), answered.frame.channel)
  await client.post(cancel(3))
  const edit = rpc(work(1, {}, { id: 1, result: { edited: true } }))
  changed.frame = { ...changed.frame, bytes: Buffer.from(edit), messages: undefined }
  for (const { relay, frame } of [changed, answered, cancelled]) pass.call(relay, frame)
  expect((await say(client)).heard).toEqual([rpc(cancel(3)), edit])
  expect(await changed.messages()).toMatchObject([{ result: { edited: true } }])
  expect(await answered.messages()).toMatchObject([{ result: { denied: true } }])
  expect(await cancelled.messages()).toEqual([])

  await client.post({ method: 'notifications/die', params: { exit: 3 } })
  expect(await orphaned.messages()).toMatchObject([failure(4, /out of string/)])
})
