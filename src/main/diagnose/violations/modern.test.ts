import { key, MODERN, stage, testViolations, TEXT } from '../../../../e2e/support/scripted.ts'

const without = (name) => ({ _meta: { [key(name)]: undefined } })
const WITH_TASKS = { _meta: { [key('clientCapabilities')]: { extensions: { [key('tasks')]: {} } } } }
const MORE = { resultType: 'input_required', requestState: 's' }
const asking = (method, params) => ({
  resultType: 'input_required',
  inputRequests: { q: { method, params } },
})
const ROOTS = asking('roots/list')
const ANSWERS = { inputResponses: { q: { roots: [] } } }
const LOG = { level: 'info', data: 'hello' }
const WITH_LOGS = { _meta: { [key('logLevel')]: 'info' } }
const TOOLS = { notifications: { toolsListChanged: true } }
const on = (id) => ({ _meta: { [key('subscriptionId')]: id } })
const listen = (t) => t.ask('subscriptions/listen', TOOLS, 1)
const acknowledge = (t, accepted = TOOLS) =>
  t.tell('server', 'subscriptions/acknowledged', { ...accepted, ...on(1) })
const subscribe = (t) => [listen(t), acknowledge(t)]

const CASES = [
  ['meta-missing', (t, bad) => t.start(bad ? without('protocolVersion') : {}), { says: 'protocolVersion' }],
  [
    'meta-missing',
    (t, bad) => t.start(bad ? without('clientCapabilities') : {}),
    { says: 'clientCapabilities' },
  ],
  ['meta-missing-accepted', (t, bad) => t.call(bad ? without('clientCapabilities') : {})],
  ['result-type-missing', (t, bad) => t.call({}, bad ? { ...TEXT, resultType: undefined } : TEXT)],
  ['result-type-unknown', (t, bad) => t.call(bad ? {} : WITH_TASKS, { resultType: 'task', taskId: 't' })],
  [
    'result-type-unknown',
    (t, bad) => t.call(WITH_TASKS, { ...TEXT, resultType: bad ? 'partial' : 'complete' }),
  ],
  [
    'server-request',
    (t, bad) => (bad ? t.say('server', { id: 1, method: 'roots/list' }) : t.call({}, ROOTS)),
  ],
  ['client-response', (t, bad) => bad && t.say('client', { id: 1, result: {} })],
  ...[-32_002, -32_042, -32_023, -32_099].map((code) => [
    'error-code-forbidden',
    (t, bad) => t.refuse(t.start(), bad ? code : -32_021),
  ]),
  [
    'discover-unsupported',
    (t, bad) => [bad && t.refuse(t.ask('server/discover'), -32_601), t.call()],
    { isBare: true },
  ],
  ['client-info-missing', (t, bad) => t.call(bad ? without('clientInfo') : {})],
  ['server-info-missing', (t, bad) => t.call({}, bad ? { ...TEXT, _meta: {} } : TEXT)],

  ['cache-fields-invalid', (t, bad) => t.list([], {}, { ttlMs: bad ? -1 : 5 }), { says: 'ttlMs' }],
  [
    'cache-fields-invalid',
    (t, bad) => t.list([], {}, { cacheScope: bad ? undefined : 'public' }),
    { says: 'cacheScope' },
  ],
  [
    'cache-scope-differs',
    (t, bad) => [
      t.list([], {}, { nextCursor: '' }),
      t.list([], bad ? { cursor: '' } : {}, { cacheScope: 'public' }),
    ],
  ],

  ['input-required-misplaced', (t, bad) => t.answer(bad ? t.ask('tools/list') : t.start(), MORE)],
  ['input-required-empty', (t, bad) => t.call({}, bad ? { resultType: 'input_required' } : MORE)],
  ['input-kind-undeclared', (t, bad) => t.call(bad ? WITH_TASKS : {}, ROOTS), { says: '"roots"' }],
  [
    'input-kind-undeclared',
    (t, bad) => t.call({}, bad ? asking('tools/list') : ROOTS),
    { says: 'no kind of input' },
  ],
  [
    'input-kind-undeclared',
    (t, bad) =>
      t.call(
        { _meta: { [key('clientCapabilities')]: { elicitation: bad ? {} : { url: {} } } } },
        asking('elicitation/create', { mode: 'url', message: 'Go', url: 'https://example.com' }),
      ),
  ],
  [
    'result-invalid',
    (t, bad) =>
      t.call(
        {},
        { ...TEXT, ...asking('sampling/createMessage', { messages: [], maxTokens: bad ? undefined : 1 }) },
      ),
    { says: 'result.inputRequests.q.params.maxTokens is missing' },
  ],
  [
    'params-invalid',
    (t, bad) => [t.call({}, ROOTS), t.call(bad ? { inputResponses: { q: {} } } : ANSWERS)],
    { says: 'params.inputResponses.q.roots is missing' },
  ],
  [
    'retry-id-reused',
    (t, bad) => [t.answer(t.start({}, 1), MORE), t.start({ requestState: 's' }, bad ? 1 : 2)],
  ],
  [
    'retry-state-changed',
    (t, bad) => [t.call({}, MORE), t.call({ requestState: bad ? 'x' : 's' })],
    { says: 'other than' },
  ],
  [
    'retry-state-changed',
    (t, bad) => [
      t.call({}, { ...ROOTS, ...MORE }),
      t.call({ ...ANSWERS, requestState: bad ? undefined : 's' }),
    ],
    { says: 'left out' },
  ],
  [
    'retry-state-changed',
    (t, bad) => [t.call({}, ROOTS), t.call({ ...ANSWERS, requestState: bad ? 'x' : undefined })],
    { says: 'gave none' },
  ],
  ['retry-state-changed', (t, bad) => t.call({ requestState: bad ? 'x' : undefined })],

  [
    'subscription-not-acknowledged',
    (t, bad) => [listen(t), bad || acknowledge(t), t.tell('server', 'tools/list_changed', on(1))],
  ],
  [
    'subscription-id-missing',
    (t, bad) => [subscribe(t), t.tell('server', 'tools/list_changed', bad ? {} : on(1))],
  ],
  [
    'subscription-id-missing',
    (t, bad) => [subscribe(t), t.tell('server', 'tools/list_changed', on(bad ? 2 : 1))],
  ],
  [
    'subscription-kind-unrequested',
    (t, bad) => [subscribe(t), t.tell('server', `${bad ? 'resources' : 'tools'}/list_changed`, on(1))],
  ],
  [
    'subscription-kind-unrequested',
    (t, bad) => [listen(t), acknowledge(t, { notifications: { promptsListChanged: bad } })],
  ],
  ['log-unrequested', (t, bad) => [t.start(bad ? {} : WITH_LOGS), t.tell('server', 'message', LOG)]],
  [
    'log-unrequested',
    (t, bad) => [t.start(WITH_LOGS, 5), bad && t.answer(5), t.tell('server', 'message', LOG)],
  ],
  [
    'log-on-subscription',
    (t, bad) => [
      subscribe(t),
      t.start(WITH_LOGS),
      t.tell('server', 'message', { ...LOG, ...(bad && on(1)) }),
    ],
  ],
]

testViolations(
  stage(),
  CASES.map(([code, ...rest]) => [code, MODERN, ...rest]),
)
