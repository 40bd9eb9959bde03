// What the bridge and the reverse proxy have in common: the way to the upstream, and all that can go wrong on it.
import { writeFileSync } from 'node:fs'
import { connect } from 'node:net'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib'
import { generate } from 'selfsigned'
import { describe, expect } from 'vitest'
import { filesHolding } from '../support/files.ts'
import { behave, mockUpstream, rpc, sseEvent } from '../support/mock-upstream.ts'
import { MODERN_META, MODES, recorded, startBridge, toolCall } from '../support/remote.ts'
import { test } from '../support/test.ts'

const JSON_TYPE = { 'content-type': 'application/json' }
const PAGE = '<html><title>Bad gateway</title></html>'
const answered = (text) => ({ result: { content: [{ type: 'text', text }] } })
const failed = (cause) => ({ error: { code: -31_002, message: expect.stringMatching(cause) } })
/** Each tool is one way of answering. */
const byTool = (tools) => (visit) => (tools[visit.tool] ?? behave)(visit)
/** Writes raw bytes and hangs up, in one step. */
const cutOff = (text) => (visit) => visit.response.socket.end(text)

async function tlsUpstream(box) {
  const authority = await generate([{ name: 'commonName', value: 'Throwaway CA' }], {
    keyType: 'ec',
    algorithm: 'sha256',
    extensions: [{ name: 'basicConstraints', cA: true }],
  })
  const own = await generate([{ name: 'commonName', value: 'mock' }], {
    keyType: 'ec',
    algorithm: 'sha256',
    ca: { key: authority.private, cert: authority.cert },
    extensions: [{ name: 'subjectAltName', altNames: [{ type: 7, ip: '127.0.0.1' }] }],
  })
  const caFile = join(box.folder, 'ca.pem')
  writeFileSync(caFile, authority.cert)
  return { caFile, ...(await mockUpstream(box, behave, { tls: { key: own.private, cert: own.cert } })) }
}

/** A CONNECT proxy that leads to one port only. */
async function corporateProxy(box, port) {
  const proxy = await mockUpstream(box, ({ send }) => send(502))
  const tunnels = []
  proxy.server.on('connect', ({ url }, near) => {
    tunnels.push(url)
    const far = connect(port, '127.0.0.1', () => near.write('HTTP/1.1 200 OK\r\n\r\n'))
    near
      .on('error', () => {})
      .pipe(far.on('error', () => {}))
      .pipe(near)
  })
  for (const name of Object.keys(box.env)) if (/_proxy$/i.test(name)) delete box.env[name]
  return { ...proxy, tunnels }
}

describe.for(MODES)('%s', ([, start]) => {
  test('keeps exact text both ways, at any size and in any encoding', async ({ box }) => {
    const request =
      '{"id":9223372036854775805,"method":"tools/call","params":{"name":"NAME","arguments":{"2":1.10, "1":1e400,"ż":"\\u20ac"}},"jsonrpc":"2.0"}'
    const answer =
      '{"id":9223372036854775805,"result":{"2":9223372036854775806, "1":1.10,"𝄞":"\\/"},"jsonrpc":"2.0"}'
    const big = answer.replace('\\/', 'x'.repeat(50e6))
    const compressed = (encoding, compress) => (visit) =>
      visit.send(200, compress(`data: ${answer}\n\n`), {
        'content-type': 'text/event-stream',
        'content-encoding': encoding,
      })
    const ways = {
      json: (visit) => visit.json(answer),
      stream: (visit) => visit.stream(`data: ${answer}\n\n`).then(() => visit.response.end()),
      gzip: compressed('gzip', gzipSync),
      deflate: compressed('deflate', deflateSync),
      br: compressed('br', brotliCompressSync),
    }
    const upstream = await mockUpstream(box, byTool({ ...ways, big: (visit) => visit.json(big) }))
    const remote = await start(box, upstream.url)
    for (const name of Object.keys(ways)) {
      expect(await remote.exchange(request.replace('NAME', name))).toBe(answer)
      expect(upstream.callsOf(name).map(({ body }) => body)).toEqual([request.replace('NAME', name)])
    }
    const { call, http, frames } = recorded(box).call('gzip')
    expect(call.status).toBe('ok')
    expect(frames[1].text).toBe(answer)
    expect(http).toMatchObject([
      { method: 'POST', url: upstream.url, status: 200, firstByteMs: expect.any(Number), eventCount: 1 },
    ])
    expect(http[0].responseHeaders).toContainEqual(['content-encoding', 'gzip'])
    expect((await remote.exchange(request.replace('NAME', 'big'))) === big).toBe(true)
  })

  test('names the cause of each failure, and never repeats the call', async ({ box }) => {
    const head = (type) => `HTTP/1.1 200 OK\r\ncontent-type: ${type}\r\ncontent-length: 900\r\n\r\n`
    const faults = {
      early: [(visit) => visit.hangUp(), /closed the connection/],
      midJson: [cutOff(`${head('application/json')}{"jsonrpc":"2.0","res`), /closed the connection/],
      midStream: [cutOff(`${head('text/event-stream')}: hi\n\ndata: {"jso`), /closed the connection/],
      emptyStream: [(visit) => visit.stream().then(() => visit.response.end()), /without an answer/],
      page: [
        ({ send }) => send(502, PAGE, { 'content-type': 'text/html' }),
        /HTTP 502.*HTML page: "Bad gateway"/,
      ],
      loginPage: [({ send }) => send(200, PAGE, { 'content-type': 'text/html' }), /HTTP 200.*HTML page/],
      forbidden: [({ send }) => send(403, PAGE, { 'content-type': 'text/html' }), /HTTP 403.*HTML page/],
      empty: [({ send }) => send(200, '', JSON_TYPE), /HTTP 200.*empty body/],
      notJson: [({ json }) => json('{"jsonrpc":'), /HTTP 200.*this body/],
      badGzip: [
        ({ send }) => send(200, 'plain', { ...JSON_TYPE, 'content-encoding': 'gzip' }),
        /compressed body/,
      ],
    }
    const upstream = await mockUpstream(box, (visit) => (faults[visit.tool]?.[0] ?? behave)(visit))
    const remote = await start(box, upstream.url)
    const store = recorded(box)
    await Promise.all(
      Object.entries(faults).map(async ([name, [, cause]]) => {
        expect(await remote.call(name), name).toMatchObject(failed(cause))
        expect(store.call(name).call.status, name).toBe('error')
      }),
    )
    expect(await remote.call('fine')).toMatchObject(answered('fine'))
    for (const name of Object.keys(faults)) expect(upstream.callsOf(name), name).toHaveLength(1)

    upstream.close()
    await expect.poll(() => remote.call('down')).toMatchObject(failed(/refused the connection.*ECONNREFUSED/))
    expect(store.call('down').http[0].error).toMatch('ECONNREFUSED')
  })

  test('follows redirects that are safe, and keeps credentials at home', async ({ box }) => {
    const other = await mockUpstream(box)
    const upstream = await mockUpstream(box, (visit) => {
      const [status, location] = {
        slash: [307, '/mcp/'],
        away: [308, other.url],
        loop: [307, '/mcp'],
        done: [303, '/mcp/'],
      }[visit.tool]
      return visit.path === '/mcp' ? visit.send(status, '', { location }) : behave(visit)
    })
    const remote = await start(box, upstream.url, [
      '--header',
      'X-Team: blue',
      '--header',
      'Authorization: Bearer abc',
    ])
    expect(await remote.call('slash')).toMatchObject(answered('slash'))
    expect(upstream.seen[1]).toMatchObject({
      path: '/mcp/',
      body: upstream.seen[0].body,
      headers: { 'x-team': 'blue' },
    })
    expect(
      recorded(box)
        .call('slash')
        .http.map(({ status }) => status),
    ).toEqual([307, 200])
    expect(await remote.call('away')).toMatchObject(answered('away'))
    expect(JSON.stringify(other.seen[0].headers)).not.toMatch(/blue|abc/)
    expect(await remote.call('loop')).toMatchObject(failed(/redirected more than 5 times/))
    expect(await remote.call('done')).toMatchObject(failed(/303.*cannot be followed safely/))
    expect(upstream.callsOf('done')).toHaveLength(1)
  })

  test('outwaits a silence longer than the time-out of idle connections', async ({ box }) => {
    const upstream = await mockUpstream(box, async (visit) => {
      if (visit.tool === 'after') await visit.stream()
      await sleep(4600)
      if (visit.tool === 'after') visit.response.end(sseEvent({ id: visit.message.id, ...answered('after') }))
      else behave(visit)
    })
    const remote = await start(box, upstream.url)
    const answers = await Promise.all([remote.call('before'), remote.call('after')])
    expect(answers).toMatchObject([answered('before'), answered('after')])
  })

  test('checks certificates, and goes through the proxy that the environment names', async ({ box }) => {
    const upstream = await tlsUpstream(box)
    const proxy = await corporateProxy(box, upstream.port)
    const attempt = async (flags, env, url = upstream.url) => {
      const remote = await start(box, url, flags, env)
      const answer = await remote.call('hello')
      await remote.stop()
      return { ...answer, tunnels: proxy.tunnels.splice(0) }
    }
    const trusting = ['--ca-file', upstream.caFile]
    const direct = { ...answered('hello'), tunnels: [] }
    const tunnelled = { ...direct, tunnels: [`127.0.0.1:${upstream.port}`] }
    expect(await attempt([])).toMatchObject(failed(/TLS check: unable to verify.*--ca-file/))
    expect(await attempt(trusting, { HTTPS_PROXY: proxy.origin })).toMatchObject(tunnelled)
    expect(await attempt(['--insecure'], { https_proxy: `127.0.0.1:${proxy.port}` })).toMatchObject(tunnelled)
    expect(await attempt(trusting, { https_proxy: proxy.origin, NO_PROXY: '127.0.0.1' })).toMatchObject(
      direct,
    )
    expect(await attempt(['--insecure'], { HTTPS_PROXY: proxy.origin, no_proxy: '127.0.0.1' })).toMatchObject(
      direct,
    )
    expect(await attempt([], { HTTP_PROXY: proxy.origin }, (await mockUpstream(box)).url)).toMatchObject(
      direct,
    )
    expect(proxy.seen).toEqual([])
  })

  test('keeps credentials out of stderr and every file, even when the upstream repeats them', async ({
    box,
  }) => {
    const echo = (status) => (visit) => {
      const { url } = visit.response.req
      const { 'x-team': team, 'x-pass': pass, authorization } = visit.headers
      const text = `No ${url} for ${team} ${pass} ${authorization} marker-password`
      visit.send(status, text, { 'content-type': 'text/plain', link: `<${upstream.origin}${url}>` })
    }
    const moved = ({ send }) => send(302, '', { location: '/elsewhere?key=marker-query' })
    const upstream = await mockUpstream(
      box,
      byTool({ 200: echo(200), 403: echo(403), 500: echo(500), moved }),
    )
    const url = `${upstream.url.replace('//', '//marker-user:marker-password@')}?key=marker-query%2B1`
    const flags = [
      '--header',
      'X-Team: marker-header',
      '--header-env',
      'X-Pass=PASS',
      '--log-level',
      'debug',
      '--redact',
    ]
    const remote = await start(box, url, flags, { PASS: 'marker-variable' })
    for (const name of ['200', '403', '500', 'moved'])
      await remote.exchange(toolCall(1, name)).catch(() => {})
    const secretCall = toolCall(2, 'fine', { arguments: { password: 'marker-argument' }, _meta: MODERN_META })
    expect(JSON.parse(await remote.exchange(secretCall))).toMatchObject(answered('fine'))
    await remote.stop()

    const [{ headers, query, body }] = upstream.callsOf('fine')
    const basic = btoa('marker-user:marker-password')
    expect(headers).toMatchObject({
      'x-team': 'marker-header',
      'x-pass': 'marker-variable',
      authorization: `Basic ${basic}`,
    })
    expect([query.get('key'), body]).toEqual(['marker-query+1', secretCall])
    const leaks = () => [...filesHolding(box.folder, 'marker-'), ...filesHolding(box.folder, basic)]
    expect(leaks()).toEqual([])
    expect(recorded(box).call('fine').http[0].requestHeaders).toContainEqual(['x-team', '[REDACTED]'])
    expect(leaks()).toEqual([])
    expect(remote.peer.stderr).toMatch('HTTP 500')
    expect(remote.peer.stderr).not.toMatch(new RegExp(`marker-|${basic}`))
  })
})

test('a proxy that refuses the tunnel is named', async ({ box }) => {
  const upstream = await mockUpstream(box)
  const proxy = await corporateProxy(box, upstream.port)
  proxy.server
    .removeAllListeners('connect')
    .on('connect', (_, socket) => socket.end('HTTP/1.1 407 Who\r\n\r\n'))
  const env = { HTTPS_PROXY: proxy.origin.replace('//', '//me:marker@') }
  const answer = await startBridge(box, upstream.url.replace('http', 'https'), [], env).exchange(
    rpc({ id: 1, method: 'ping' }),
  )
  expect(answer).toMatch(`through the proxy 127.0.0.1:${proxy.port}, answered HTTP 407`)
  expect(answer).not.toMatch('marker')
})

test('each bad flag gets an error that says what to do, and repeats no secret', async ({ box }) => {
  const { url } = await mockUpstream(box)
  writeFileSync(join(box.folder, 'empty.pem'), 'nothing')
  const cases = [
    [['--upstream', 'ftp://me:marker@127.0.0.1/'], 2, 'is no http:// or https:// URL'],
    [['--header', 'marker'], 2, '--header takes a name, a colon and a value'],
    [['--header', 'Bearer marker: x'], 2, "A header's name has a character"],
    [['--header', 'X-Team: marker\nx'], 2, 'x-team header has a line break'],
    [['--header', 'Content-Length: 3'], 2, 'Sluice sets the content-length header itself'],
    [['--header-env', 'marker'], 2, '--header-env takes a header and a variable'],
    [['--header-env', 'X-Team=marker'], 2, 'a variable for X-Team that is not set'],
    [['--callback-port', 'high'], 2, '--callback-port must be a number'],
    [['--ca-file', 'missing.pem'], 1, 'Cannot read the CA file'],
    [['--ca-file', 'empty.pem'], 1, 'holds no certificate'],
  ]
  for (const [flags, code, text] of cases) {
    const result = await box.run('--upstream', url, ...flags)
    expect(result).toEqual({ code, stdout: '', stderr: expect.stringContaining(text) })
    expect(result.stderr).not.toMatch(/marker|\n +at /)
  }
})
