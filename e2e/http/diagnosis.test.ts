// What goes wrong on the way to a remote server, and what only looks as if it did.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { generate } from 'selfsigned'
import { describe, expect } from 'vitest'
import { explain } from '../../src/main/diagnose/checks/http-causes.ts'
import { tryServer } from '../../src/main/diagnose/trial.ts'
import { networkError, WORDS } from '../../src/main/proxy/http/causes.ts'
import { Upstream } from '../../src/main/proxy/http/upstream.ts'
import { standInBrowser, startAuthServer } from '../support/auth-server.ts'
import { faultsIn } from '../support/faults.ts'
import { behave, mockUpstream, rpc, sseEvent } from '../support/mock-upstream.ts'
import { MODES, startBridge, toolCall } from '../support/remote.ts'
import { isWindows, test } from '../support/test.ts'

const HTML = { 'content-type': 'text/html' }
/** On a busy machine any handshake may be slow. */
const told = (findings) =>
  findings
    .filter(({ code }) => code !== 'handshake-slow')
    .map(({ code, subject }) => `${code} ${subject}`.trim())

async function tryUrl(box, url, headers = {}, more = {}) {
  const upstream = new Upstream({ url: new URL(url), headers, ...more })
  box.defer(() => upstream.close())
  const limits = { timeoutMs: 60_000, signal: new AbortController().signal }
  return tryServer({ upstream, home: box.home, name: 'remote' }, 'remote', limits)
}

/** Speaks HTTP+SSE only. */
function oldTransport() {
  let stream
  return (visit) => {
    if (visit.method === 'GET') return (stream = visit).stream('event: endpoint\ndata: /inbox\n\n')
    if (visit.path !== '/inbox') return visit.send(404)
    visit.send(202)
    behave({
      ...visit,
      send() {},
      answer: (result) => stream.response.write(sseEvent({ id: visit.message.id, result })),
    })
  }
}

function modernOnly({ message: { id, method }, json, answer }) {
  const error = { code: -32_022, message: 'Unsupported', data: { supported: ['2026-07-28'] } }
  if (method === 'initialize') return json(rpc({ id, error }), 400)
  const common = { resultType: 'complete', ttlMs: 0, cacheScope: 'private' }
  answer({ ...common, supportedVersions: ['2026-07-28'], capabilities: { tools: {} }, tools: [] })
}

describe.concurrent('diagnosis over HTTP', () => {
  test.for([
    ['a 405 on GET', behave],
    ['the fall-back to HTTP+SSE', oldTransport()],
    ['a server of 2026-07-28 only', modernOnly],
  ])('%s is healthy', async ([, handle], { box }) => {
    const { offer, findings } = await tryUrl(box, (await mockUpstream(box, handle)).url)
    expect(offer.tools).toEqual([])
    expect(told(findings.filter(({ severity }) => severity === 'error'))).toEqual([])
  })

  test.for([
    ['http-wrong-url HTTP 404', ({ send }) => send(404, 'Cannot POST')],
    ['http-wrong-url Redirect', ({ send }) => send(302, '', { location: '/login' })],
    ['http-not-mcp HTTP 200', ({ send }) => send(200, '<title>Log in</title>', HTML)],
    ['http-server-error HTTP 502', ({ send }) => send(502, '<title>Bad gateway</title>', HTML)],
    [
      'http-server-error HTTP 500',
      ({ json }) => json(rpc({ id: null, error: { code: -32_603, message: 'Oops' } }), 500),
    ],
    ['http-rate-limited HTTP 429', ({ send }) => send(429, '', { 'retry-after': '30' })],
    ['http-rejected HTTP 415', ({ send }) => send(415)],
    ['http-stream-broken', (visit) => visit.stream(': hello\n\n').then(visit.hangUp)],
    ['sign-in-failed HTTP 401', ({ send }) => send(401)],
    ['sign-in-failed HTTP 403', ({ send }) => send(403)],
  ])('%s', async ([expected, handle], { box }) => {
    const { findings } = await tryUrl(box, (await mockUpstream(box, handle)).url, {
      authorization: 'Bearer stale',
    })
    const own = findings.filter(({ code }) => /^(http|sign-in|tls|handshake|no-common)-/.test(code))
    expect(told(own)).toContain(expected)
    expect(told(own).filter((each) => /^(handshake|no-common)/.test(each))).toEqual([])
  })

  test('a closed port, an unknown host and TLS failures are told apart', async ({ box }) => {
    const { private: key, cert } = await generate([{ name: 'commonName', value: 'mock' }], { keyType: 'ec' })
    const [closed, plain, signed] = await Promise.all(
      [{}, {}, { tls: { key, cert } }].map((options) => mockUpstream(box, behave, options)),
    )
    closed.close()
    const urls = [closed.url, plain.url.replace('http', 'https'), signed.url]
    const trials = await Promise.all(urls.map((url) => tryUrl(box, url)))
    expect(trials.map(({ findings }) => told(findings))).toEqual([
      ['http-unreachable Refused'],
      ['tls-failed No TLS'],
      ['tls-failed Untrusted'],
    ])
    // A real look-up would leave this machine.
    const { message } = networkError('The upstream', Object.assign(new Error('no'), { code: 'ENOTFOUND' }))
    expect(explain({ cause: message, status: null }).report.subject).toBe('Unknown host')
  })

  test('an expired certificate and one for another name are told apart', async ({ box }) => {
    const validity = [{ notBeforeDate: new Date('2020-01-01'), notAfterDate: new Date('2020-02-01') }, {}]
    const trials = validity.map(async (dates, index) => {
      const extensions = [{ name: 'subjectAltName', altNames: [{ type: 2, value: 'other.test' }] }]
      const { private: key, cert } = await generate([{ name: 'commonName', value: 'other.test' }], {
        keyType: 'ec',
        extensions,
        ...dates,
      })
      const { url } = await mockUpstream(box, behave, { tls: { key, cert } })
      const caFile = join(box.folder, `${index}.pem`)
      writeFileSync(caFile, cert)
      return told((await tryUrl(box, url, {}, { caFile })).findings)
    })
    expect(await Promise.all(trials)).toEqual([['tls-failed Expired'], ['tls-failed Wrong name']])
  })

  test('a session that is forgotten and not renewed is lost', async ({ box }) => {
    const { url } = await mockUpstream(box, (visit) =>
      visit.message?.method === 'tools/list' ? visit.send(404) : behave(visit),
    )
    expect(told((await tryUrl(box, url)).findings)).toContain('http-session-lost HTTP 404')
  })

  test('a fall-back whose stream names no endpoint is one finding', async ({ box }) => {
    const { url } = await mockUpstream(box, (visit) =>
      visit.method === 'GET'
        ? visit.send(200, 'event: hello\ndata: x\n\n', { 'content-type': 'text/event-stream' })
        : visit.send(404),
    )
    expect(told((await tryUrl(box, url)).findings)).toEqual(['http-wrong-url HTTP 404'])
  })

  test.for([
    [WORDS.noEndpoint, 405, 'endpoint-event-missing'],
    [WORDS.noEndpoint, 400, 'http-rejected'],
    [WORDS.foreignEndpoint, null, 'http-wrong-url'],
    [WORDS.refused, null, 'http-rejected'],
    [WORDS.sessionEnded, null, 'http-session-lost'],
    [WORDS.badCompression, null, 'http-not-mcp'],
  ])('"%s" with the status %s is %s', ([cause, status, code]) => {
    expect(explain({ cause, status }).fault.code).toBe(code)
  })

  test.for(MODES)('%s marks the calls that HTTP failed, and no others', async ([, start], { box }) => {
    const tools = {
      limited: ({ send }) => send(429, 'Slow down', { 'retry-after': '30' }),
      down: ({ send }) => send(503),
      unknown: ({ json, message }) =>
        json(rpc({ id: message.id, error: { code: -32_601, message: 'No' } }), 404),
    }
    const upstream = await mockUpstream(box, (visit) => (tools[visit.tool] ?? behave)(visit))
    const remote = await start(box, upstream.url)
    for (const [id, name] of ['fine', 'limited', 'down', 'unknown', 'fine'].entries())
      await remote.exchange(toolCall(id, name))
    await remote.stop()
    expect(faultsIn(box)()).toMatchObject([
      { code: 'http-server-error', count: 1, call: expect.any(Number) },
      { code: 'http-rate-limited', count: 1, fix: expect.stringContaining('30 s') },
    ])
  })

  test.skipIf(isWindows).for([
    [true, []],
    [false, ['sign-in-failed HTTP 401']],
  ])('a sign-in where the user agrees: %j', async ([userAgrees, expected], { box }) => {
    standInBrowser(box)
    const remote = startBridge(box, (await startAuthServer(box, { userAgrees })).url)
    await remote.peer.initialize()
    await remote.stop()
    expect([...new Set(told(faultsIn(box)()))]).toEqual(expected)
  })
})
