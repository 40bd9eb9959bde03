// The proxy itself, in this process: who may use it, whom it trusts, and what is not a plain request.
import { once } from 'node:events'
import { chmodSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import http from 'node:http'
import http2 from 'node:http2'
import https from 'node:https'
import { connect, createServer } from 'node:net'
import { Readable } from 'node:stream'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import tls from 'node:tls'
import { gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { HttpsProxyAgent } from 'https-proxy-agent'
import { expect, vi } from 'vitest'
import { WebSocket, WebSocketServer } from 'ws'
import { MOST_KEPT_BYTES } from '../../src/main/outgoing/bytes.ts'
import { authorityFile, authorityOf } from '../../src/main/outgoing/http/authority.ts'
import { intercept } from '../../src/main/outgoing/intercept.ts'
import { Book } from '../../src/main/outgoing/mocks/book.ts'
import { isWindows, test } from '../support/test.ts'
import { certificates, started, usersProxy, webServices } from '../support/web-services.ts'

async function opened(box, env = {}, mocks) {
  const [calls, warnings] = [[], []]
  const witness = { begin: () => (whole) => calls.push(whole) }
  const tap = { witness, mocks, warn: (message) => warnings.push(message) }
  const proxy = await intercept(tap, { home: box.home, env, services: [] })
  box.defer(() => proxy.close())
  const url = new URL(proxy.env.https_proxy)
  const ca = readFileSync(proxy.env.NODE_EXTRA_CA_CERTS)
  const agent = new HttpsProxyAgent(url)
  const login = `Proxy-Authorization: Basic ${btoa(`${url.username}:${url.password}`)}\r\n`
  const raw = (head) => {
    const socket = connect(Number(url.port), url.hostname).on('error', () => {})
    socket.write(head)
    return socket
  }
  const tunnel = async (port, host = '127.0.0.1') => {
    const socket = raw(`CONNECT ${host}:${port} HTTP/1.1\r\n${login}\r\n`)
    await once(socket, 'data')
    return socket
  }
  const request = (address, options) =>
    (address.startsWith('https') ? https : http).request(address, { agent, ca, ...options })
  const get = (address) =>
    once(request(address).end(), 'response').then(
      ([response]) => text(response),
      (error) => error.code,
    )
  return { ...proxy, calls, warnings, url, ca, agent, login, raw, tunnel, request, get }
}

const bookOf = (calls, fallsBack = false) => new Book({ services: [], calls }, [], fallsBack)
const portOf = (origin) => Number(new URL(origin).port)
const hello = (_, response) => response.end('hello')

test('the authority is made once, private, and replaced when old, exposed or spoilt', async ({ box }) => {
  const [first, second] = await Promise.all([authorityOf(box.home), authorityOf(box.home)])
  expect(second.cert).toBe(first.cert)
  expect(await authorityOf(box.home)).toEqual(first)
  const file = authorityFile(box.home)
  const renewed = await authorityOf(box.home, Date.now() + 3600 * 86_400_000)
  expect(renewed.cert).not.toBe(first.cert)
  if (isWindows) writeFileSync(file, first.key + renewed.cert)
  else chmodSync(file, 0o644)
  expect((await authorityOf(box.home)).cert).not.toBe(renewed.cert)
  expect(isWindows || (statSync(file).mode & 0o777) === 0o600).toBe(true)
})

test('only the program may use the proxy, and garbage does not stop it or print', async ({ box }) => {
  const { origins, caFile } = await webServices(box, hello)
  const proxy = await opened(box, { SSL_CERT_FILE: caFile, npm_config_noproxy: '*' })
  expect(proxy.url.hostname).toBe('127.0.0.1')
  expect(proxy.env).toMatchObject({ NO_PROXY: '', npm_config_noproxy: '', HTTP_PROXY: proxy.env.grpc_proxy })
  const bundle = readFileSync(proxy.env.REQUESTS_CA_BUNDLE, 'utf8')
  for (const part of [readFileSync(caFile), proxy.ca]) expect(bundle).toContain(String(part).trim())
  expect(bundle.match(/BEGIN CERTIFICATE/g).length).toBeGreaterThan(50)

  const statusOf = async (head) => (await text(proxy.raw(`${head}\r\n`))).slice(9, 12)
  const wrong = `Proxy-Authorization: Basic ${btoa('sluice:guess')}\r\n`
  expect(await statusOf(`GET ${origins[0]}/ HTTP/1.1\r\n`)).toBe('407')
  expect(await statusOf(`CONNECT ${origins[0].slice(7)} HTTP/1.1\r\n${wrong}`)).toBe('407')
  // All that a web page can send.
  expect(await statusOf(`GET / HTTP/1.1\r\nHost: ${origins[0].slice(7)}\r\n${proxy.login}`)).toBe('400')
  expect(proxy.calls).toEqual([])

  const printed = vi.spyOn(console, 'log')
  box.defer(() => printed.mockRestore())
  const starts = ['\x16\x03\x01\x00\x04', 'PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n', 'GET / HTTP/1.1\r\n', '']
  const garbage = fc.tuple(
    fc.constantFrom(...starts),
    fc.constantFrom('localhost', '127.0.0.1'),
    fc.uint8Array({ minLength: 8 }),
  )
  for (const [start, host, rest] of fc.sample(garbage, {
    seed: Number(process.env.SEED ?? 1),
    numRuns: 24,
  })) {
    const socket = await proxy.tunnel(portOf(origins[0]), host)
    await once(socket.end(Buffer.concat([Buffer.from(start, 'latin1'), rest])).resume(), 'close').catch(
      () => {},
    )
  }
  expect(await Promise.all(origins.map(proxy.get))).toEqual(['hello', 'hello', 'hello'])
  expect(printed).not.toHaveBeenCalled()
})

test("services are verified, and reached through the user's proxy unless NO_PROXY says otherwise", async ({
  box,
}) => {
  const { origins, caFile } = await webServices(box, hello)
  const wary = await opened(box, { NODE_TLS_REJECT_UNAUTHORIZED: '0' })
  expect(await wary.get(origins[1])).toBe('ECONNRESET')
  expect(wary.warnings).toEqual([expect.stringMatching(/certificate of localhost:\d+ is not trusted/)])
  expect(wary.calls).toMatchObject([{ failure: wary.warnings[0] }])

  const { port, seen } = await usersProxy(box)
  const named = `ann:p%40ss@127.0.0.1:${port}`
  const env = { NODE_EXTRA_CA_CERTS: caFile, HTTP_PROXY: named, https_proxy: `http://${named}` }
  const chained = await opened(box, { ...env, NO_PROXY: `10.0.0.0/8, 127.0.0.1:${portOf(origins[2])}` })
  for (const origin of origins) expect(await chained.get(origin)).toBe('hello')
  expect(seen).toEqual([`GET ${origins[0]}/ ann:p@ss`, `CONNECT ${origins[1].slice(8)} ann:p@ss`])
  // The proxy leads to the same service, whose certificate is not for this name.
  expect(await chained.get(origins[1].replace('localhost', 'my_shop.localhost'))).toBe('ECONNRESET')
  expect(chained.warnings).toEqual([expect.stringMatching(/my_shop.localhost:\d+ is not trusted.*altnames/)])
})

test('WebSockets and other protocols pass when recording, and fail clearly when replaying', async ({
  box,
}) => {
  const { origins, servers, caFile } = await webServices(box, hello)
  for (const server of servers.slice(0, 2))
    new WebSocketServer({ server }).on('connection', (socket) =>
      socket.on('message', (said) => socket.send(said)),
    )
  const echo = await started(
    box,
    createServer({ allowHalfOpen: true }, (socket) => socket.pipe(socket)),
  )
  const greet = (socket) => socket.end('220 ready')
  const keys = await certificates(box, 'mail.pem')
  const greeters = await Promise.all(
    [createServer(greet), tls.createServer(keys, greet)].map((each) => started(box, each)),
  )
  const talk = async ({ agent, ca }, origin) => {
    const socket = new WebSocket(origin.replace('http', 'ws'), { agent, ca })
    await once(socket, 'open')
    socket.send('ping')
    return String((await once(socket, 'message').finally(() => socket.close()))[0])
  }

  const proxy = await opened(box, { SSL_CERT_FILE: caFile, CURL_CA_BUNDLE: keys.caFile })
  const secured = async (host) =>
    tls.connect({ socket: await proxy.tunnel(greeters[1].port, host), host, ca: proxy.ca })
  const heard = await Promise.all([
    ...origins.slice(0, 2).map((origin) => talk(proxy, origin)),
    proxy.tunnel(echo.port).then((socket) => text(socket.end('\0binary'))),
    ...[proxy.tunnel(greeters[0].port), secured('localhost'), secured('127.0.0.1')].map(async (each) =>
      text(await each),
    ),
  ])
  expect(heard).toEqual(['ping', 'ping', '\0binary', '220 ready', '220 ready', '220 ready'])
  expect(proxy.warnings.filter((each) => each.endsWith('is passed on, but not recorded.'))).toHaveLength(6)

  const book = bookOf([])
  const replaying = await opened(box, {}, book)
  await expect(talk(replaying, origins[1])).rejects.toThrow('502')
  expect(await text((await replaying.tunnel(echo.port)).end('\0binary'))).toBe('')
  expect(replaying.warnings.join()).toMatch(
    /^A WebSocket to .* cannot be replayed.*not HTTP to .* cannot be replayed/,
  )
  expect(book.missed).toBe(2)
})

test('a large body waits for its reader, arrives whole, and is too large to replay', async ({ box }) => {
  const MEGABYTE = Buffer.alloc(1_000_000, 'x')
  let made = 0
  function* megabytes() {
    for (made = 0; made < 100; made++) yield MEGABYTE
  }
  const sizeOf = (stream) => stream.reduce((size, chunk) => size + chunk.length, 0)
  const { origins } = await webServices(box, async (request, response) => {
    if (request.url === '/down') Readable.from(megabytes(), { objectMode: false }).pipe(response)
    else if (request.url === '/up') response.end(String(await sizeOf(request)))
    else response.setHeader('content-encoding', 'gzip').end(gzipSync(Buffer.alloc(MOST_KEPT_BYTES + 1)))
  })
  const upload = async ({ request }) => {
    const sent = request(`${origins[0]}/up`, { method: 'PUT' }).end(Buffer.alloc(MOST_KEPT_BYTES + 1e6, 'y'))
    return text((await once(sent, 'response'))[0])
  }
  const proxy = await opened(box)
  const [download] = await once(proxy.request(`${origins[0]}/down`).end(), 'response')
  for (let before = -1; made !== before; await sleep(100)) before = made
  expect(made).toBeLessThan(50)
  expect(await sizeOf(download)).toBe(100e6)
  expect(await upload(proxy)).toBe('17000000')
  await proxy.get(`${origins[0]}/bomb`)
  expect(proxy.calls).toMatchObject([
    { response: { cutFromBytes: 100e6 } },
    { request: { cutFromBytes: 17e6 } },
    { response: { cutFromBytes: expect.any(Number) } },
  ])
  expect(JSON.stringify(proxy.calls).length).toBeLessThan(200_000)

  const book = bookOf(proxy.calls)
  expect(await (await opened(box, {}, book)).get(`${origins[0]}/down`)).toMatch(
    /cannot be replayed: it was over 16/,
  )
  expect(book).toMatchObject({ missed: 1, replayed: 0 })
  expect(await upload(await opened(box, {}, bookOf(proxy.calls, true)))).toBe('17000000')
})

test("the proxy adds no limit of Node's own, and outlives a call that is cancelled at once", async ({
  box,
}) => {
  const heads = [
    'Content-Length: 2\n\nok',
    'Content-Length: 9\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n',
  ]
  const { port } = await started(
    box,
    createServer((socket) => socket.once('data', () => socket.end(`HTTP/1.1 200 OK\r\n${heads.shift()}`))),
  )
  const proxy = await opened(box)

  // The preface, no settings, a POST with `expect: 100-continue`, and its reset.
  const frame = (type, flags, stream, bytes) => [0, 0, bytes.length, type, flags, 0, 0, 0, stream, ...bytes]
  const post = [...Buffer.from('\x83\x86\x84\x01\x01a\x0f\x14\x0c100-continue', 'latin1')]
  const frames = [frame(4, 0, 0, []), frame(1, 4, 1, post), frame(3, 0, 1, [0, 0, 0, 0])].flat()
  const cancelled = await proxy.tunnel(port)
  cancelled.write(Buffer.concat([Buffer.from('PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n'), Buffer.from(frames)]))
  await once(cancelled, 'data')

  const headers = { 'x-long': 'x'.repeat(30_000), connection: 'keep-alive' }
  while (heads.length > 0) {
    const [response] = await once(proxy.request(`http://127.0.0.1:${port}/`, { headers }).end(), 'response')
    // Node names its time-out for an idle connection there, if it has one.
    expect([response.statusCode, response.headers['keep-alive']]).toEqual([200, undefined])
    expect(await text(response)).toBe('ok')
  }
  expect(proxy.warnings).toEqual([])
})

test('HTTP/2 keeps trailers both ways, and a broken stream stays broken', async ({ box }) => {
  const { origins, caFile } = await webServices(box, async (request, response) => {
    if (request.url === '/broken') return response.write('half', () => response.destroy(new Error('gone')))
    if (request.url === '/empty') return response.writeHead(204).end()
    const body = await text(request)
    response.addTrailers({ 'x-echo': request.trailers['x-sum'] })
    response.end(body)
  })
  async function results({ tunnel, ca }, origin) {
    const { hostname: host, port } = new URL(origin)
    const socket = tls.connect({ socket: await tunnel(port, host), host, ca, ALPNProtocols: ['h2'] })
    const session = http2.connect(origin, { createConnection: () => socket })
    const all = ['/echo', '/broken', '/empty'].map(async (path) => {
      const stream = session.request({ ':method': 'POST', ':path': path }, { waitForTrailers: true })
      let seen = ''
      stream.on('wantTrailers', () => stream.sendTrailers({ 'x-sum': '7' }))
      stream.on('response', (head) => (seen += head[':status'])).on('data', (chunk) => (seen += ` ${chunk}`))
      stream.on('trailers', (trailers) => (seen += ` ${trailers['x-echo']}`))
      await once(stream.end('body'), 'close').catch(() => (seen += ' reset'))
      return seen
    })
    return Promise.all(all).finally(() => session.destroy())
  }
  const proxy = await opened(box, { NODE_EXTRA_CA_CERTS: caFile })
  const expected = ['200 body 7', '200 half reset', '204']
  expect(await results(proxy, origins[2])).toEqual(expected)
  expect((await results(proxy, origins[1])).slice(1)).toEqual(expected.slice(1))
  expect(await results(await opened(box, {}, bookOf(proxy.calls)), origins[2])).toEqual(expected)
})
