import { expect, test } from 'vitest'
import { readFrame } from './message.ts'
import { Pairing } from './pairing.ts'

/** Plays `[from, message]` steps a millisecond apart. */
function play(...steps) {
  const pairing = new Pairing([])
  const messages = steps.map(([, message]) =>
    readFrame(typeof message === 'string' ? message : JSON.stringify({ jsonrpc: '2.0', ...message })),
  )
  const owners = steps.map(([from], frame) =>
    pairing.accept(messages[frame], { frame, at: frame, from, bytes: 10 }, (call) => messages[call.id]),
  )
  return {
    pairing,
    messages,
    calls: [...new Set(owners.filter(Boolean))],
    owners: owners.map((call) => call?.id),
  }
}

const ask = (id, params = {}, method = 'tools/call') => [
  'client',
  { id, method, params: { name: 'go', ...params } },
]
const answer = (id, result = {}) => ['server', { id, result }]
const needsInput = (id, requestState) => answer(id, { resultType: 'input_required', requestState })

test('each side has its own ids', () => {
  const { owners, calls } = play(
    ask(1),
    ['server', { id: 1, method: 'roots/list' }],
    ['client', { id: 1, result: {} }],
    answer(1),
  )
  expect(owners).toEqual([0, 1, 1, 0])
  expect(calls).toMatchObject([
    { requester: 'client', status: 'ok', durationMs: 3 },
    { requester: 'server', status: 'ok', durationMs: 1 },
  ])
})

test('1 and "1" stay apart, and so do neighbouring 64-bit ids', () => {
  const raw = (from, id, rest) => [from, `{"jsonrpc":"2.0","id":${id},${rest}}`]
  const ids = ['1', '"1"', '9223372036854775805', '9223372036854775806']
  const { owners } = play(
    ...ids.map((id) => raw('client', id, '"method":"ping"')),
    ...ids.toReversed().map((id) => raw('server', id, '"result":{}')),
  )
  expect(owners).toEqual([0, 1, 2, 3, 3, 2, 1, 0])
})

test('what is odd is paired if it can be, and flagged', () => {
  const { calls, messages } = play(ask(1), answer('1'), ask(2), ask(2), answer(2), answer(2), answer(2))
  expect(calls.map(({ status, flags }) => [status, flags])).toEqual([
    ['ok', ['id-type-changed']],
    ['ok', []],
    ['ok', ['id-reused']],
  ])
  expect(messages[6].flags).toEqual(['no-request'])
})

test('both a JSON-RPC error and isError fail a call', () => {
  const { calls } = play(
    ask(1),
    ask(2),
    ['server', { id: 1, error: { code: 1, message: 'no' } }],
    answer(2, { isError: true, content: [{ type: 'text', text: 'nor' }] }),
  )
  expect(calls).toMatchObject([
    { status: 'error', problem: 'no' },
    { status: 'error', problem: 'nor' },
  ])
})

test('progress and cancellation attach to their call, and a late answer does not undo the cancelling', () => {
  const { owners, calls } = play(
    ask(1, { _meta: { progressToken: 'p' } }),
    ['server', { method: 'notifications/progress', params: { progressToken: 'p', progress: 2, total: 5 } }],
    ['server', { method: 'notifications/progress', params: { progressToken: 'other', progress: 1 } }],
    ['client', { method: 'notifications/cancelled', params: { requestId: 1, reason: 'bored' } }],
    answer(1),
  )
  expect(owners).toEqual([0, 0, undefined, 0, 0])
  expect(calls).toMatchObject([
    { status: 'cancelled', problem: 'bored', progress: { value: 2, total: 5 }, flags: ['late-answer'] },
  ])
})

test('rounds join the call with the same arguments and state', () => {
  const { owners, calls } = play(
    ask(1, { arguments: { a: 1, b: 2 } }),
    ask(2, { arguments: { a: 9 } }),
    needsInput(1),
    needsInput(2),
    ask(3, { arguments: { a: 9 }, inputResponses: {} }),
    ask(4, { arguments: { b: 2, a: 1 }, inputResponses: {} }),
    ask(5, { arguments: { a: 9 } }),
    needsInput(3, 's2'),
    ask(6, { arguments: { a: 9 }, requestState: 's2' }),
    answer(6),
  )
  expect(owners).toEqual([0, 1, 0, 1, 1, 0, 6, 1, 1, 1])
  expect(calls[1]).toMatchObject({ status: 'ok', rounds: 3, requestBytes: 30, durationMs: 8, flags: [] })
})

test('a subscription keeps its notifications, and the server may end it', () => {
  const _meta = { 'io.modelcontextprotocol/subscriptionId': 'listen:0' }
  const { owners, calls } = play(
    ask('listen:0', {}, 'subscriptions/listen'),
    ['server', { method: 'notifications/tools/list_changed', params: { _meta } }],
    ['server', { method: 'notifications/cancelled', params: { requestId: 'listen:0' } }],
  )
  expect(owners).toEqual([0, 0, 0])
  expect(calls[0].status).toBe('cancelled')
})

test('at the end, open calls are unanswered', () => {
  const { pairing } = play(ask(1), ask(2), needsInput(2, 's'), ask(3), answer(3))
  expect(pairing.end(99)).toMatchObject([
    { id: 0, status: 'unanswered', flags: [] },
    { id: 1, status: 'unanswered', flags: ['input-not-given'] },
  ])
})

test('cancelled calls, however many, hide neither an open call of their id nor a parent', () => {
  const cancel = ['client', { method: 'notifications/cancelled', params: { requestId: 1 } }]
  const past = Array.from({ length: 300 }, () => [ask(1), cancel]).flat()
  const { calls } = play(ask('long'), ...past, ['server', { id: 1, method: 'roots/list' }], ask(1), answer(1))
  expect(calls.filter(({ status }) => status === 'cancelled')).toHaveLength(300)
  expect(calls.slice(-2)).toMatchObject([{ parent: { id: 0, basis: 'inferred' } }, { status: 'ok' }])
})

test('of too many open calls under one id, the oldest gets no answer and ends with the session', () => {
  const { pairing, owners, calls } = play(...Array.from({ length: 10_001 }, () => ask(1)), answer(1))
  pairing.end(0)
  expect([owners.at(-1), calls[0].status]).toEqual([1, 'unanswered'])
})
