import { expect, test } from 'vitest'
import {
  key,
  LEGACY,
  MODERN,
  REVISIONS as ALL,
  since,
  stage,
  testViolations,
  TEXT,
} from '../../../../e2e/support/scripted.ts'

const play = stage()
const codes = (...args) => play(...args).map(({ code }) => code)
const TOKEN = { _meta: { progressToken: 7 } }
const step = (t, progress, progressToken = 7) => t.tell('server', 'progress', { progressToken, progress })
const SAMPLE = { messages: [], maxTokens: 1 }
const AUDIO = { type: 'audio', data: '', mimeType: 'audio/wav' }
const URL_MODE = { mode: 'url', message: 'Go', url: 'https://example.com', elicitationId: 'e' }
const sample = (t, params) =>
  t.say('server', { id: 1, method: 'sampling/createMessage', params: { ...SAMPLE, ...params } })

testViolations(play, [
  [
    'jsonrpc-missing',
    ALL,
    (t, bad) =>
      t.say('server', { id: t.start(), error: { code: 1, message: '' }, jsonrpc: bad ? '1.0' : '2.0' }),
  ],
  ['id-invalid', ALL, (t, bad) => t.start({}, bad ? null : 0)],
  ['id-invalid', ALL, (t, bad) => t.start({}, bad ? 1.5 : '1.5')],
  [
    'notification-with-id',
    ALL,
    (t, bad) => t.say('client', { method: 'notifications/own', id: bad ? null : undefined }),
  ],
  ['id-reused', ALL, (t, bad) => [t.start({}, 1), t.start({}, bad ? 1 : '1')], { says: 'still waited' }],
  [
    'id-reused',
    LEGACY,
    (t, bad) => [t.answer(t.start({}, 1)), t.start({}, bad ? 1 : 2)],
    { says: 'earlier in the session' },
  ],
  ['response-unmatched', ALL, (t, bad) => t.refuse(bad ? 9 : null, -32_700), { says: 'no request' }],
  [
    'response-unmatched',
    ALL,
    (t, bad) => [t.answer(t.start({}, 1)), bad && t.answer(1)],
    { says: 'already answered' },
  ],
  ['response-id-changed', ALL, (t, bad) => [t.start({}, 1), t.answer(bad ? '1' : 1)]],
  [
    'response-malformed',
    ALL,
    (t, bad) =>
      t.say('server', { id: t.start(), error: { code: 1, message: '' }, result: bad ? null : undefined }),
  ],
  [
    'response-malformed',
    ALL,
    (t, bad) => (bad ? t.say('server', { id: t.start() }) : t.call()),
    { says: 'neither' },
  ],
  ['error-malformed', ALL, (t, bad) => t.refuse(t.start(), bad ? '1' : 1)],
  ['error-malformed', ALL, (t, bad) => t.refuse(t.start(), 1, bad ? null : '')],
  [
    'batch-not-allowed',
    since('2025-06-18'),
    (t, bad) => t.raw('client', `${bad ? '[' : ''}{"jsonrpc":"2.0","method":"own"}${bad ? ']' : ''}`),
  ],

  ['initialize-not-first', LEGACY, (t, bad) => [bad || t.open(), t.call()], { isBare: true }],
  [
    'request-before-handshake',
    LEGACY,
    (t, bad) => t.open({ midway: () => t.ask(bad ? 'tools/list' : 'ping') }),
    { isBare: true },
  ],
  [
    'request-before-initialized',
    LEGACY,
    (t, bad) => t.say('server', { id: 1, method: bad ? 'roots/list' : 'ping' }),
    { isReady: false },
  ],

  ['progress-token-unknown', ALL, (t, bad) => [t.start(TOKEN), step(t, 1, bad ? '7' : 7)]],
  ['progress-after-result', ALL, (t, bad) => [t.start(TOKEN, 1), bad && t.answer(1), step(t, 1)]],
  ['progress-not-increasing', ALL, (t, bad) => [t.start(TOKEN), step(t, 1), step(t, bad ? 1 : 1.5)]],
  [
    'progress-token-shared',
    ALL,
    (t, bad) => [t.start(TOKEN, 1), step(t, 1), bad || t.answer(1), t.start(TOKEN), step(t, 1)],
  ],
  [
    'cancel-unknown-id',
    ALL,
    (t, bad) => [t.answer(t.start({}, 1)), t.tell('client', 'cancelled', { requestId: bad ? 2 : 1 })],
  ],
  [
    'cancel-initialize',
    LEGACY,
    (t, bad) => t.open({ midway: (requestId) => bad && t.tell('client', 'cancelled', { requestId }) }),
    { isBare: true },
  ],
  [
    'cancel-by-server',
    MODERN,
    (t, bad) =>
      t.tell('server', 'cancelled', {
        requestId: bad ? t.start() : t.ask('subscriptions/listen', { notifications: {} }),
      }),
  ],
  [
    'output-after-cancel',
    MODERN,
    (t, bad) => [
      t.tell('client', 'cancelled', { requestId: t.start(TOKEN) }),
      t.wait(bad ? 3000 : 100),
      step(t, 1),
    ],
  ],

  [
    'capability-undeclared',
    since('2025-06-18'),
    (t, bad) => (bad ? t.ask('prompts/get', { name: 'p' }) : t.call()),
    { says: '"prompts"' },
  ],
  [
    'capability-assumed',
    ALL.slice(0, 2),
    (t, bad) => t.tell('server', `${bad ? 'prompts' : 'tools'}/list_changed`),
    { says: '"prompts.listChanged"' },
  ],
  ['capability-assumed', ['2025-03-26'], (t, bad) => bad && t.ask('completion/complete')],
  ['capability-probed', ALL, (t, bad) => t.ask(bad ? 'prompts/list' : 'tools/list')],
  [
    'capability-undeclared',
    ALL.slice(2, 4),
    (t, bad) => [t.open(bad ? { client: {} } : {}), sample(t)],
    { isBare: true },
  ],
  [
    'capability-undeclared',
    ['2025-11-25'],
    (t, bad) => sample(t, bad && { tools: [] }),
    { says: '"sampling.tools"' },
  ],
  [
    'capability-undeclared',
    ['2025-11-25'],
    (t, bad) => t.start(bad ? { task: {} } : {}),
    { says: '"tasks.requests.tools.call"' },
  ],

  [
    'params-invalid',
    ALL,
    (t, bad) => t.start({ name: bad ? 5 : 'work', extra: 1 }),
    { says: 'params.name must be of type string, not number' },
  ],
  [
    'params-invalid',
    ['2024-11-05'],
    (t, bad) => sample(t, bad && { messages: [{ role: 'user', content: AUDIO }] }),
  ],
  [
    'params-invalid',
    ['2025-06-18'],
    (t, bad) => bad && t.say('server', { id: 1, method: 'elicitation/create', params: URL_MODE }),
  ],
  [
    'params-invalid',
    MODERN,
    (t, bad) => t.start({ _meta: { [key('logLevel')]: bad ? 'loud' : 'info' } }),
    { says: 'logLevel"] must be "debug" or' },
  ],
  [
    'result-invalid',
    ALL,
    (t, bad) => t.call({}, bad ? {} : { content: [], extra: 1 }),
    { says: 'result.content is missing' },
  ],
  [
    'result-invalid',
    ALL,
    (t, bad) => t.call({}, bad ? { content: [{ type: 'image', data: '' }] } : TEXT),
    { says: 'result.content[0].mimeType is missing' },
  ],
  [
    'result-invalid',
    ALL,
    (t, bad) => t.call({}, bad ? { content: [{ type: 'json' }] } : TEXT),
    { says: 'content[0] has the unknown type "json"' },
  ],
  [
    'result-invalid',
    ALL,
    (t, bad) => t.list([], {}, { nextCursor: bad ? null : '' }),
    { says: 'nextCursor must be of type string, not null' },
  ],
  ['result-invalid', ['2024-11-05'], (t, bad) => t.call({}, bad ? { content: [AUDIO] } : TEXT)],
  [
    'result-invalid',
    ALL.slice(0, 2),
    (t, bad) => t.call({}, bad ? { content: [{ type: 'resource_link', name: 'n', uri: 'a:b' }] } : TEXT),
  ],
  ['result-invalid', ALL.slice(2, 4), (t, bad) => t.call({}, { ...TEXT, structuredContent: bad ? [] : {} })],
])

test('a report names the side at fault, and shows the message', () => {
  expect(play('2025-11-25', (t) => [t.open(), t.start({}, 1.5)])).toMatchObject([
    { severity: 'error', side: 'client', evidence: [{ text: expect.stringContaining('"id":1.5') }] },
  ])
})

test('nothing follows from what was not seen', () => {
  const strays = (t) => [t.call(), t.answer(9), step(t, 1), t.tell('client', 'cancelled', { requestId: 9 })]
  expect(codes('2025-11-25', strays)).toHaveLength(4)
  expect(codes('2025-11-25', (t) => [t.event({ type: 'dropped' }), strays(t)])).toEqual([])
  expect(codes('2025-11-25', strays, { mode: 'proxy' })).toEqual([])
})

test('clients without a session may share ids and tokens', () => {
  const twins = (t) => [t.start(TOKEN, 1), t.start(TOKEN, 1)]
  expect(codes('2026-07-28', twins)).toEqual(['id-reused', 'progress-token-shared'])
  expect(codes('2026-07-28', twins, { mode: 'front' })).toEqual([])
})

test("what Sluice says is nobody's fault, and neither is a server's answer after it", () => {
  const script = (t) => [
    t.open(),
    t.start(TOKEN, 1),
    t.say('sluice', { id: 1, result: {} }),
    step(t, 1),
    t.answer(1),
  ]
  expect(codes('2025-11-25', script)).toEqual([])
})

test('a last request without a line ending is recorded after its answer', () => {
  const script = (t) => {
    t.open()
    t.journal.append('chunk', 'client', Buffer.from('{"jsonrpc":"2.0","id":1,"method":"ping"}'))
    t.answer(1)
  }
  expect(codes('2025-11-25', script)).toEqual([])
  expect(play('2025-11-25', (t) => [1, 2, 3].map((id) => t.answer(id)))).toMatchObject([{ count: 3 }])
})

test('a legacy server may refuse a probe in any way', () => {
  const probe = {
    id: 'p',
    method: 'server/discover',
    params: {
      _meta: {
        [key('protocolVersion')]: MODERN[0],
        [key('clientCapabilities')]: {},
        [key('clientInfo')]: { name: 'c', version: '1' },
      },
    },
  }
  for (const code of [-32_601, -32_002])
    expect(
      codes('2025-11-25', (t) => [t.say('client', probe), t.refuse('p', code), t.open(), t.call()]),
    ).toEqual([])
})

test("a task's progress outlives its request", () => {
  const task = { taskId: 't', status: 'working', ttl: null, createdAt: '', lastUpdatedAt: '' }
  const server = { tools: {}, tasks: { requests: { tools: { call: {} } } } }
  expect(
    codes('2025-11-25', (t) => [t.open({ server }), t.call({ ...TOKEN, task: {} }, { task }), step(t, 1)]),
  ).toEqual([])
})

test('unknown methods, 64-bit numbers and very deep messages pass', () => {
  const deep = `${'{"a":'.repeat(5000)}1${'}'.repeat(5000)}`
  const script = (t) => {
    t.open()
    t.answer(t.ask('own/method', { name: 5 }), { content: 5 })
    t.raw(
      'client',
      '{"jsonrpc":"2.0","id":9007199254740993,"method":"ping","params":{"_meta":{"progressToken":9007199254740993}}}',
    )
    t.raw('client', '{"jsonrpc":"2.0","id":9007199254740992,"method":"ping"}')
    t.raw(
      'server',
      `{"jsonrpc":"2.0","id":${t.ask('tools/list')},"result":{"tools":[{"name":"a","inputSchema":{"type":"object","properties":${deep}}}]}}`,
    )
  }
  expect(codes('2025-11-25', script)).toEqual([])
})
