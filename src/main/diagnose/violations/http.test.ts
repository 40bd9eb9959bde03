import { expect } from 'vitest'
import { openStore, record } from '../../../../e2e/support/recording.ts'
import { key, LEGACY, MODERN, since, stage, testViolations } from '../../../../e2e/support/scripted.ts'
import { test } from '../../../../e2e/support/test.ts'
import { ExchangeLog, MALFORMED_SESSION_ID } from '../../journal/exchange-log.ts'

const play = stage()
const STREAMABLE = LEGACY.slice(1)
const STREAM = { type: 'text/event-stream' }
const REGIONAL = [
  {
    name: 'work',
    inputSchema: { type: 'object', properties: { a: { type: 'string', 'x-mcp-header': 'A' } } },
  },
]

/** A whole call, which fails if it has a `code`. */
function post(t, { params, code, message, ...exchange } = {}) {
  const id = t.start(params)
  t.http({ id, ...exchange })()
  if (code) t.refuse(id, code, message)
  else t.answer(id)
}
const notify = (t, exchange) => [t.tell('client', 'own'), t.http({ status: 202, ...exchange })()]
const listen = (t, headers) => t.http({ method: 'GET', ...STREAM, headers })
const streamed = (t, ...events) => t.http({ id: t.start(), ...STREAM })(...events)
const regional = (t, value) => [
  t.list(REGIONAL),
  post(t, { params: { arguments: { a: 'ü' } }, headers: { 'mcp-param-a': value } }),
]

function answerDuring(t, hasEvent) {
  const id = t.start()
  const text = JSON.stringify({ jsonrpc: '2.0', id, result: { content: [] } })
  const end = t.http({ id, ...STREAM })
  t.raw('server', text)
  end({ bytes: hasEvent ? text.length : 0 })
}

testViolations(
  play,
  [
    [
      'accept-incomplete',
      since('2025-03-26'),
      (t, bad) => post(t, bad ? { headers: { accept: 'application/json' } } : {}),
    ],
    [
      'content-type-invalid',
      since('2025-03-26'),
      (t, bad) => post(t, { type: bad ? 'text/plain' : 'Application/JSON; charset=utf-8' }),
    ],
    ['notification-status', since('2025-03-26'), (t, bad) => notify(t, { status: bad ? 204 : 202 })],
    [
      'notification-status',
      since('2025-03-26'),
      (t, bad) => notify(t, { gives: { 'content-length': bad ? '8' : '0' } }),
    ],
    [
      'version-header-missing',
      since('2025-06-18'),
      (t, bad) => post(t, bad ? { headers: { 'mcp-protocol-version': undefined } } : {}),
    ],
    [
      'token-in-url',
      since('2025-03-26'),
      (t, bad) => post(t, { query: `?${bad ? 'access_token' : 'region'}=[REDACTED]` }),
    ],
    [
      'header-mismatch',
      MODERN,
      (t, bad) => post(t, { headers: { 'mcp-name': bad ? 'other' : 'work' } }),
      { says: 'differs' },
    ],
    [
      'header-mismatch',
      MODERN,
      (t, bad) => regional(t, bad ? undefined : '=?base64?w7w=?='),
      { says: 'missing' },
    ],
    [
      'header-mismatch',
      MODERN,
      (t, bad) => regional(t, bad ? '=?base64?w7?=' : '[REDACTED]'),
      { says: 'badly encoded' },
    ],
    [
      'header-mismatch-accepted',
      MODERN,
      (t, bad) => post(t, bad ? { headers: { 'mcp-method': undefined } } : {}),
    ],
    ['error-status-wrong', MODERN, (t, bad) => post(t, { code: -32_601, status: bad ? 200 : 404 })],
    ['error-status-wrong', MODERN, (t, bad) => post(t, { code: -32_021, ...(!bad && STREAM) })],
    [
      'error-status-wrong',
      MODERN,
      (t, bad) =>
        post(t, { code: -32_602, params: bad ? { _meta: { [key('clientCapabilities')]: undefined } } : {} }),
    ],
    [
      'meta-missing',
      MODERN,
      (t, bad) => post(t, { params: bad ? { _meta: { [key('protocolVersion')]: undefined } } : {} }),
      { isBare: true },
    ],

    [
      'session-id-invalid',
      STREAMABLE,
      (t, bad) => t.open({ sessionId: bad ? MALFORMED_SESSION_ID : '[REDACTED]' }),
      { isBare: true },
    ],
    [
      'session-id-missing',
      STREAMABLE,
      (t, bad) => post(t, bad ? { headers: { 'mcp-session-id': undefined } } : {}),
    ],
    [
      'ended-session-status',
      STREAMABLE,
      (t, bad) => [t.http({ method: 'DELETE' })(), post(t, { code: 1, status: bad ? 200 : 404 })],
    ],
    [
      'ended-session-status',
      STREAMABLE,
      (t, bad) => post(t, { code: 1, status: 400, message: bad ? 'No valid session ID' : 'Bad JSON' }),
    ],

    ['response-on-get-stream', STREAMABLE, (t, bad) => [listen(t), answerDuring(t, !bad)]],
    [
      'response-on-get-stream',
      STREAMABLE,
      (t, bad) => [
        t.http({ id: t.start({}, 1), ...STREAM })(),
        listen(t, bad ? {} : { 'last-event-id': 'a' }),
        t.answer(1),
      ],
    ],
    [
      'message-on-two-streams',
      STREAMABLE,
      (t, bad) => [streamed(t, { id: 'a' }), listen(t, bad ? {} : { 'last-event-id': 'z' })({ id: 'a' })],
    ],
    [
      'message-on-two-streams',
      STREAMABLE,
      (t, bad) => [
        listen(t),
        listen(t),
        [1, bad ? 1 : 2].map((id) => t.say('server', { id, method: 'ping' })),
      ],
    ],
    [
      'event-id-reused',
      STREAMABLE,
      (t, bad) => [streamed(t, { id: 'a' }), streamed(t, { id: bad ? 'a' : 'b', bytes: 20 })],
    ],
  ],
  { mode: 'proxy', sessionId: '[REDACTED]' },
)

test('an HTTP+SSE stream must name its endpoint', () => {
  const codes = (name, mode) => play(LEGACY[0], (t) => listen(t)({ name }), { mode }).map(({ code }) => code)
  expect(codes('message', 'sse')).toEqual(['endpoint-event-missing'])
  expect(codes('endpoint', 'sse')).toEqual([])
  expect(codes('message', 'proxy')).toEqual([])
})

test("the half of an exchange that Sluice wrote is nobody's fault", () => {
  const script = (t) => post(t, { headers: { accept: '*/*' }, type: 'text/plain' })
  const sides = (mode) => play(MODERN[0], script, { mode }).map(({ side }) => side)
  expect(['proxy', 'bridge', 'front'].map(sides)).toEqual([['client', 'server'], ['server'], ['client']])
})

test('a slow 404 for the last session does not end the next', () => {
  const script = (t) => {
    t.open({ sessionId: '[REDACTED]' })
    const headers = [['mcp-session-id', '[REDACTED]']]
    t.event({ type: 'http-request', exchange: 2, ids: [`${t.start()}`], method: 'POST', url: 'u', headers })
    t.lastExchange++
    t.say('sluice', { id: 'own', method: 'initialize', params: { protocolVersion: t.revision } })
    t.event({ type: 'http-response', exchange: 2, status: 404, headers: [] })
    post(t)
  }
  expect(play('2025-11-25', script, { mode: 'bridge' })).toEqual([])
})

test('of a session id, only a wrong form is recorded', ({ box }) => {
  const { recorder, end } = record(box)
  for (const id of ['fine', 'not fine'])
    new ExchangeLog({ recorder, ids: [] }, 'GET', 'u', { 'mcp-session-id': id }).end()
  end()
  const stored = openStore(box).read((db) => db.all('SELECT request_headers FROM exchanges ORDER BY number'))
  expect(stored.map((row) => JSON.parse(row.request_headers)[0][1])).toEqual([
    '[REDACTED]',
    MALFORMED_SESSION_ID,
  ])
})
