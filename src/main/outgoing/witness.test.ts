import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { openStore, record, recordOutgoing } from '../../../e2e/support/recording.ts'
import { test } from '../../../e2e/support/test.ts'
import { isOutgoing } from '../../shared/model.ts'
import { MASK } from '../../shared/secrets.ts'
import { readCall, searchCalls } from '../agent/tools.ts'
import { KnownSecrets } from '../share/known-secrets.ts'
import { Usage } from '../catalogue/usage.ts'
import { recall } from '../control/recall.ts'
import { examine } from '../diagnose/examine.ts'
import { diffCalls } from '../diff/calls.ts'
import { mockOfSession } from '../mock/from-session.ts'
import { readScript } from '../replay/script.ts'
import { exportFile } from '../share/export.ts'
import { importFile } from '../share/import.ts'
import { snippetOf } from '../share/snippet.ts'
import { runSteps } from '../share/steps.ts'
import { callsById, getCall, idsOfCalls } from '../store/calls.ts'
import { deleteSession, purgeSome } from '../store/retention.ts'
import { getSession } from '../store/sessions.ts'
import { journalWitness } from './witness.ts'

const NEVER_STORED = /url-user-part|query-value|header-value/
const IN_BODIES = /body-value|column-value/

const callsIn = (db, filter = '') => callsById(db, idsOfCalls(db, { filter }))
const redis = (...command) => ({ protocol: 'redis', target: 'cache:6379', request: { command } })

function journalOf({ home }) {
  const folder = join(home, 'journal')
  return readdirSync(folder)
    .map((file) => readFileSync(join(folder, file), 'utf8'))
    .join()
}

test('credentials are never stored, and secrets in bodies are exact but masked', ({ box }) => {
  recordOutgoing(box)
  expect(journalOf(box)).not.toMatch(NEVER_STORED)
  const { read } = openStore(box)
  const known = new KnownSecrets()
  const [, web, sql] = read(callsIn)
  expect([web, sql]).toMatchObject([
    { name: 'POST pay.example.com/refunds', status: 'error', requestBytes: 42, responseBytes: 3 },
    { name: 'SELECT * FROM users WHERE id = $1', summary: '7', status: 'ok', responseBytes: 18 },
  ])
  for (const { id } of [web, sql]) {
    const shown = [
      read(getCall, id, false),
      read(snippetOf, id, 'json', false),
      read(diffCalls, { before: null, after: id, ignore: [], reveal: false }),
      read(readCall, { id, offset: 0 }, known),
    ]
    expect(JSON.stringify(shown)).not.toMatch(IN_BODIES)
    expect(JSON.stringify(read(getCall, id, true).outgoing)).toMatch(IN_BODIES)
  }
  expect(read(getCall, sql.id, false).outgoing).toMatchObject({
    secrets: 1,
    truncated: false,
    exchange: { response: { results: [{ rows: [['Zoë', MASK]] }] } },
  })
  const found = (filter) => read(callsIn, filter).map(({ method }) => method)
  expect(['is:outgoing zoë', '-is:outgoing', 'host:*.example.com', 'host:localhost:5432'].map(found)).toEqual(
    [['postgres'], ['tools/call'], ['http'], ['postgres']],
  )
  // An agent could spell a secret out by searching for it.
  const seen = (filter) => read(searchCalls, { filter: `is:outgoing ${filter}`, limit: 9 }, known).calls
  expect([seen('zoë'), seen('column-value')]).toMatchObject([
    [{ outgoing: { target: 'localhost:5432' } }],
    [],
  ])
})

test('the query of a relative URL in a header is not stored either', ({ box }) => {
  const headers = {
    link: '</next?cursor=query-value>; rel="next", <?at=query-value>',
    'sec-fetch-user': '?1',
  }
  const request = { method: 'GET', url: 'http://shop/', headers }
  journalWitness(record(box).recorder).begin({ protocol: 'http', target: 'shop:80', request })
  const [{ id }] = openStore(box).read(callsIn)
  expect(openStore(box).read(getCall, id, true).outgoing.exchange.request.headers).toEqual({
    link: '</next?cursor=[REDACTED]>; rel="next", <?at=[REDACTED]>',
    'sec-fetch-user': '?1',
  })
})

test("a failed call that is purged leaves its running session's counts right", ({ box }) => {
  const { id, recorder } = record(box)
  journalWitness(recorder).begin(redis('GET'))({ ...redis('GET'), failure: 'It was reset.' })
  const { read } = openStore(box)
  read(deleteSession, id)
  while (read(purgeSome));
  expect(read((db) => db.get('SELECT calls, outgoing, errors FROM sessions'))).toEqual({
    calls: 0,
    outgoing: 0,
    errors: 0,
  })
})

test('under redaction no likely secret reaches the journal', ({ box }) => {
  recordOutgoing(box, { redacted: true })
  const outgoing = journalOf(box).replace('Zoë column-value-1', '')
  expect(outgoing).not.toMatch(IN_BODIES)
  expect(outgoing).toContain('Zoë')
})

test("a call nests under the client's that was open, and is no MCP message to anything", ({ box }) => {
  const { id: session, recorder, say, end } = record(box)
  const { read } = openStore(box)
  const begin = (name, isGuess) => {
    const finish = journalWitness(recorder, isGuess).begin(redis(name))
    return (more = { response: { reply: 'x' } }) => finish({ ...redis(name), ...more })
  }
  const ask = (id, method, name) => say('client', { id, method, params: { name } })
  ask(1, 'subscriptions/listen')
  begin('ALONE')({ failure: 'The connection was reset.' })
  ask(2, 'tools/call', 'first')
  const endSlow = begin('SLOW')
  begin('SHARED', true)()
  ask(3, 'tools/list')
  const many = Array(2000).fill('a long list'.repeat(20))
  begin('OVERLAP')({ response: { reply: [{ map: Object.fromEntries(many.entries()) }, ...many] } })
  say('server', { id: 'q', method: 'redis' })
  expect(read(callsIn, 'is:outgoing status:pending')).toMatchObject([{ name: 'SLOW', durationMs: null }])
  expect(read(recall, session)).toHaveLength(4)
  for (const id of [2, 3]) say('server', { id, result: { content: [], tools: [] } })
  endSlow()
  begin('OPEN')
  recorder.event({ type: 'outgoing-end', number: 99, exchange: { ...redis('HALF'), response: { reply: 1 } } })
  recorder.event({ type: 'outgoing', number: 100, exchange: { protocol: 'smtp' } })
  recorder.event({ type: 'outgoing', number: 101, exchange: { ...redis(), request: {} } })
  end()

  const calls = openStore(box).read(callsIn)
  const outgoing = calls.filter(isOutgoing)
  const nameOf = (id) => calls.find((call) => call.id === id).name
  expect(
    outgoing.map(({ name, status, parent }) =>
      [name, status, ...(parent ? [nameOf(parent.id), parent.basis] : [])].join(' '),
    ),
  ).toEqual([
    'ALONE error',
    'SLOW ok first inferred',
    'SHARED ok first uncertain',
    'OVERLAP ok first uncertain',
    'OPEN unanswered',
    'HALF ok',
  ])
  expect(read(getSession, session)).toMatchObject({ calls: 4, outgoing: 6, errors: 0 })
  // It starts again for as long as it has counted more calls than the sessions say they have.
  expect(read((db) => new Usage(db).step(calls[0].server))).toBe(false)
  const long = read(getCall, outgoing[3].id, false).outgoing
  expect([long.truncated, JSON.stringify(long).length < 300_000]).toEqual([true, true])

  const marked = read(examine, session, Date.now() + 3_600_000).map(({ call }) => call)
  expect(outgoing.filter(({ id }) => marked.includes(id))).toEqual([])
  expect(read(mockOfSession, session).mock.entries).toHaveLength(2)
  expect(read(readScript, { kind: 'session', session }).steps).toHaveLength(3)
  expect(() => read(readScript, { kind: 'call', call: outgoing[0].id })).toThrow('an outgoing call')
})

test('exports keep outgoing calls where their format can, without secrets', async ({ box }) => {
  const { id: session } = recordOutgoing(box)
  const { read } = openStore(box)
  const exported = async (format) => {
    const file = join(box.folder, format)
    const { calls } = await runSteps(read(exportFile, { session, format, reveal: false, filter: '' }, file))
    const text = readFileSync(file, 'utf8')
    expect(text).not.toMatch(IN_BODIES)
    return { file, text, calls }
  }

  const there = openStore({ home: join(box.folder, 'other'), defer: (cleanup) => box.defer(cleanup) })
  const { file, text } = await exported('sluice')
  writeFileSync(`${file}.bad`, text.replace(String.raw`\"rows\":[[`, String.raw`\"rows\":[7,[`))
  const { problems } = await runSteps(there.read(importFile, `${file}.bad`))
  expect([problems, there.read(callsIn)[2].status]).toMatchObject([[{ line: 6 }], 'unanswered'])
  const imported = await runSteps(there.read(importFile, file))
  expect([imported.calls, there.read(getSession, imported.session)]).toMatchObject([
    3,
    { calls: 1, outgoing: 2, errors: 0 },
  ])
  const unmasked = (calls) =>
    JSON.stringify(
      calls.map((call) => ({
        ...call,
        id: call.id - calls[0].id,
        session: 0,
        parent: call.parent && [call.parent.id - calls[0].id, call.parent.basis],
      })),
    ).replaceAll(MASK, '[REDACTED]')
  expect(unmasked(there.read(callsIn))).toBe(unmasked(read(callsIn)))
  expect(there.read(getCall, there.read(callsIn)[2].id, true).outgoing.exchange.response).toMatchObject({
    results: [{ rows: [['Zoë', '[REDACTED]']] }],
  })

  const [har, otlp, trace] = [await exported('har'), await exported('otlp'), await exported('trace')]
  expect([har.calls, otlp.calls, trace.calls, trace.text.trim().split('\n').length]).toEqual([2, 3, 1, 2])
  expect(JSON.parse(har.text).log.entries).toMatchObject([
    { _synthetic: true },
    {
      request: { method: 'POST', url: expect.stringContaining('pay.example.com/refunds?sig=') },
      response: { status: 402, content: { size: 3, text: 'AAEC', encoding: 'base64' } },
      _outgoing: { parent: { name: 'refund', basis: 'inferred' } },
    },
  ])
  const [tool, ...spans] = JSON.parse(otlp.text).resourceSpans[0].scopeSpans[0].spans
  const valuesOf = ({ attributes }) =>
    Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]))
  const child = { traceId: tool.traceId, parentSpanId: tool.spanId }
  expect(spans.map((span) => ({ ...span, ...valuesOf(span) }))).toMatchObject([
    { ...child, name: 'POST', 'http.response.status_code': '402', status: { code: 2 } },
    { ...child, name: 'SELECT', 'db.system.name': 'postgresql', 'server.port': '5432' },
  ])
  expect(JSON.stringify(spans)).not.toContain('mcp.')
})
