import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { ROOT } from '../../../e2e/support/sandbox.ts'
import { callsIn, richSession, twoStores } from '../../../e2e/support/sharing.ts'
import { test } from '../../../e2e/support/test.ts'
import { examine } from '../diagnose/examine.ts'
import { getSession } from '../store/sessions.ts'

const FIXTURES = join(ROOT, 'e2e/fixtures/formats')

test('a trace comes back as the same calls, and a longer one takes its place', async ({ box }) => {
  const { here, there, save, send, take } = twoStores(box)
  const session = richSession(box, here)
  const { text: log, file } = await send(session, { format: 'trace', reveal: true })
  const [request, response] = log
    .trim()
    .split('\n')
    .map((each) => JSON.parse(each))
  expect(Object.keys(request)).toEqual(['type', 'timestamp', 'count', 'method', 'args', 'kwargs', 'id'])
  expect(Object.keys(response)).toEqual(['type', 'timestamp', 'count', 'method', 'result', 'error', 'id'])
  await take(save(log.split('\n').slice(0, 3).join('\n')))
  const { session: copy, outcome } = await take(file)
  const said = (calls) =>
    calls.map(({ requester, turns: [turn] }) => [requester, turn.request, turn.response ?? turn.replacement])
  expect([outcome, said(there.read(callsIn, copy))]).toEqual(['replaced', said(here.read(callsIn, session))])
  expect((await take(file)).outcome).toBe('present')
  expect((await take(save(log.replace('Hello', 'Other')))).outcome).toBe('imported')
})

test("a Python client's log is paired by method, oldest first", async ({ box }) => {
  const { there, take } = twoStores(box)
  const { session, problemCount } = await take(join(FIXTURES, 'trace-1/python-client.jsonl'))
  const calls = there.read(callsIn, session)
  expect([
    problemCount,
    ...calls.map(({ method, name, status, problem }) => [method, name, status, problem]),
  ]).toEqual([
    0,
    ['initialize', null, 'ok', null],
    ['tools/call', 'add', 'ok', null],
    ['tools/list', null, 'ok', null],
    ['tools/call', 'fail', 'error', 'Unknown tool: fail'],
    ['resources/read', 'file:///a.txt', 'ok', null],
    ['prompts/get', 'greet', 'unanswered', null],
  ])
  expect(calls[1].startedAt).toBe(new Date(2026, 2, 9, 14, 3, 8, 250).getTime() + 0.5)
  expect(calls[1].turns[0]).toMatchObject({
    request: expect.stringContaining(
      '"params":{"name":"add","arguments":{"a": 9223372036854775805, "b": 1.10}}}',
    ),
    response: expect.stringContaining(
      '"result":{"content":[{"type":"text","text":"3"}],"structuredContent":{"_type":"sum","rest":null},"isError":false}}',
    ),
  })
  expect(there.read(getSession, session)).toMatchObject({
    name: 'python-client',
    serverInfo: { name: 'sums' },
  })
  expect(there.read(examine, session, Date.now())).toEqual([])
})

test('a log is diagnosed for what it can show, and not for what it lacks', async ({ box }) => {
  const { there, take } = twoStores(box)
  const inputSchema = { type: 'object', required: ['path'] }
  const exchange = (method, kwargs, outcome) => [
    { type: 'request', method, kwargs },
    { type: 'response', method, ...outcome },
  ]
  const lines = [
    ...exchange('initialize', {}, { result: { protocolVersion: '2025-11-25' } }),
    ...exchange('list_tools', {}, { result: { tools: [{ name: 'read', inputSchema }] } }),
    ...[1, 2, 3, 4, 5].flatMap(() => exchange('call_tool', { name: 'read' }, { error: 'No path' })),
  ]
  const file = join(box.folder, 'client.jsonl')
  writeFileSync(file, lines.map((line, at) => JSON.stringify({ ...line, timestamp: 1e9 + at })).join('\n'))
  const { session } = await take(file)
  expect(there.read(examine, session, Date.now()).map(({ code }) => code)).toEqual([
    'arguments-invalid',
    'retry-loop',
  ])
})
