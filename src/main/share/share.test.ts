import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect } from 'vitest'
import { openStore, record } from '../../../e2e/support/recording.ts'
import { ROOT } from '../../../e2e/support/sandbox.ts'
import { isWindows, test } from '../../../e2e/support/test.ts'
import { EXPORT_FORMATS } from '../../shared/share.ts'
import { DEFAULT_SETTINGS } from '../../shared/settings.ts'
import { examine } from '../diagnose/examine.ts'
import { ExchangeLog } from '../journal/exchange-log.ts'
import { annotateCall } from '../store/annotations.ts'
import { getCall, idsOfCalls } from '../store/calls.ts'
import { serverSessions } from '../store/listings.ts'
import { pruneSome } from '../store/retention.ts'
import { getSession, listSessions, updateSession } from '../store/sessions.ts'
import { transcriptsOf } from '../store/transcript.ts'
import { exportFile } from './export.ts'
import { importFile } from './import.ts'
import { LineFile } from './line-file.ts'
import { runSteps } from './steps.ts'

const FIXTURES = join(ROOT, 'e2e/fixtures/formats')

/** The store that records, and another that has seen nothing. */
function twoStores(box) {
  const here = openStore(box)
  const there = openStore({ home: join(box.folder, 'other'), defer: (cleanup) => box.defer(cleanup) })
  let files = 0
  const save = (content) => {
    const file = join(box.folder, `file-${++files}`)
    writeFileSync(file, content)
    return file
  }
  const send = async (session, options = {}) => {
    const file = join(box.folder, `file-${++files}`)
    const all = { session, format: 'sluice', reveal: false, filter: '', ...options }
    const report = await runSteps(here.read(exportFile, all, file))
    return { file, report, text: readFileSync(file, 'utf8') }
  }
  const take = (file, into = there) => runSteps(into.read(importFile, file))
  return { here, there, save, send, take }
}

/** All that is known of a session, with its rows numbered from 0. */
function everything(db, id) {
  const key = db.number('SELECT key FROM sessions WHERE id = ?', id)
  const frames = db.all('SELECT * FROM frames WHERE session = ? ORDER BY id', key)
  const place = (frame) => frames.findIndex((each) => each.id === frame)
  const { pid: _, imported: __, ...session } = getSession(db, id)
  return {
    session,
    frames: frames.map((f) => [
      f.seq,
      f.at,
      f.origin,
      f.kind,
      f.flags,
      place(f.call),
      place(f.parent),
      f.body.toString('base64'),
    ]),
    calls: idsOfCalls(db, { session: id, filter: '' }).map((each) => {
      const { call, http } = getCall(db, each, true)
      const { holds } = db.get('SELECT holds FROM calls WHERE id = ?', each)
      return {
        ...call,
        id: place(each),
        parent: call.parent && [place(call.parent.id), call.parent.basis],
        http,
        holds,
      }
    }),
  }
}
const callsIn = (db, session) => [...transcriptsOf(db, { session, filter: '' })]

const id = fc.constantFrom('1', '2', '"1"', '9223372036854775805')
const value = fc.oneof(fc.json({ maxDepth: 1 }), fc.constantFrom('1.10', '1e400', '{"password":"hunter2-x"}'))
const message = fc.oneof(
  fc
    .tuple(id, fc.constantFrom('tools/call', 'roots/list'), value)
    .map(
      ([i, method, v]) =>
        `{"jsonrpc":"2.0", "id":${i},"method":"${method}","params":{"name":"t","arguments":${v}}}`,
    ),
  fc
    .tuple(id, fc.constantFrom('result', 'error'), value)
    .map(([i, key, v]) => `{"jsonrpc":"2.0","id":${i},"${key}":${v}}`),
)
const text = fc.oneof(
  message,
  message,
  fc.tuple(message, message).map((two) => `[${two.join()}]`),
  fc.string({ unit: 'binary' }),
)
const chunk = fc.oneof(
  {
    weight: 5,
    arbitrary: fc
      .tuple(text, fc.constantFrom('\n', '\n', '\r\n', ''))
      .map((parts) => Buffer.from(parts.join(''))),
  },
  { weight: 1, arbitrary: fc.uint8Array().map((bytes) => Buffer.from(bytes)) },
)

test('a revealed export keeps every byte and every call, whatever passed', async ({ box }) => {
  const { here, there, send, take } = twoStores(box)
  const traffic = fc.array(fc.tuple(fc.constantFrom('client', 'server', 'stderr'), chunk), {
    maxLength: 40,
    size: 'max',
  })
  await fc.assert(
    fc.asyncProperty(traffic, async (chunks) => {
      const session = record(box)
      for (const [from, bytes] of chunks) session.recorder.chunk(from, bytes)
      session.end()
      const report = await take((await send(session.id, { reveal: true })).file)
      expect(report).toMatchObject({ outcome: 'imported', session: session.id, problemCount: 0 })
      expect(there.read(everything, session.id)).toEqual(here.read(everything, session.id))
    }),
    { numRuns: 15 },
  )
})

const SECRETS = {
  password: 'pl4nted-by-name',
  token: 'ghp_' + 'a1B2'.repeat(9),
  nested: 'pl4nted-in-text',
  escaped: 'pl4nted-escaped',
  number: '73915528',
  query: 'pl4ntedInUrl',
  note: 'pl4nted-in-note',
  keyLine: 'MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj',
  keyTail: 'dGFpbA9x',
  person: 'mallory',
}

/** A session with something of every kind, and a secret in every place. */
function rich(box, here) {
  const home = `/home/${SECRETS.person}`
  const facts = {
    command: [`${home}/server`],
    cwd: `C:\\Users\\${SECRETS.person} x\\app`,
    path: `/bin:${home}/bin`,
  }
  const { id: session, recorder, say, call, end } = record(box, 'shop', undefined, facts)
  call(
    'login',
    { password: SECRETS.password },
    { content: [{ type: 'text', text: `Hello ${SECRETS.password}` }] },
  )
  const inner = JSON.stringify({ api_key: SECRETS.nested, password: Number(SECRETS.number) })
  call(
    'read',
    { url: `https://example.com/?sig=${SECRETS.query}` },
    { isError: true, content: [{ text: inner }] },
  )
  recorder.chunk(
    'server',
    Buffer.from(`{"jsonrpc":"2.0","method":"log","params":{"p\\u0061ssword":"${SECRETS.escaped}"}}\n`),
  )
  const key = [
    '-----BEGIN PRIVATE KEY-----',
    SECRETS.keyLine,
    `${SECRETS.keyTail}==`,
    '-----END PRIVATE KEY-----',
    'ready',
  ]
  recorder.chunk('stderr', Buffer.from(key.map((line) => `[info] ${line}\n`).join('')))
  recorder.chunk('stderr', Buffer.concat([Buffer.of(0xff), Buffer.from(` ${SECRETS.token}\n`)]))

  say('client', { id: 10, method: 'tools/call', params: { name: 'ask', arguments: { text: SECRETS.token } } })
  const wrapped = `=?base64?${Buffer.from(SECRETS.password).toString('base64')}?=`
  const exchange = new ExchangeLog({ recorder, ids: ['10'] }, 'POST', 'http://127.0.0.1:1/mcp?x=1', {
    'mcp-param-a': wrapped,
  })
  exchange.response(200, { 'content-type': 'text/event-stream' })
  exchange.end()
  recorder.event({
    type: 'intervention',
    id: '10',
    kind: 'held',
    rule: 'ask first',
    note: 'Held for approval.',
  })
  recorder.event({ type: 'intervention', id: '10', kind: 'released' })
  say('server', { id: 1, method: 'roots/list' })
  say('client', { id: 1, result: { roots: [{ uri: `file://${home}` }] } })
  say('server', { id: 10, result: {} })
  say('client', { id: 11, method: 'tools/call', params: { name: 'drop' } })
  recorder.event({ type: 'intervention', id: '11', kind: 'denied', rule: 'never' })
  recorder.message('sluice', Buffer.from('{"jsonrpc":"2.0","id":11,"error":{"code":-32000,"message":"No."}}'))
  end()
  const [first] = here.read(idsOfCalls, { session, filter: '' })
  here.read(annotateCall, { id: first, starred: true, note: `token=${SECRETS.note}` })
  here.read(updateSession, { id: session, label: `with ${SECRETS.token}` })
  return session
}

test('holds, denials, exchanges, parents, notes and long frames come back as they were', async ({ box }) => {
  const { here, there, send, take } = twoStores(box)
  const long = record(box)
  long.call('big', {}, { text: 'é'.repeat(2_100_000) })
  long.call('after')
  long.end()
  for (const session of [rich(box, here), long.id]) {
    const { file } = await send(session, { reveal: true })
    await take(file)
    expect(there.read(everything, session)).toEqual(here.read(everything, session))
    expect(isWindows || (statSync(file).mode & 0o777) === 0o600).toBe(true)
  }
})

test('no format, and no preview, has a planted secret', async ({ box }) => {
  const { here, there, send, take } = twoStores(box)
  const session = rich(box, here)
  const revealed = (await send(session, { reveal: true })).text
  expect(Object.keys(SECRETS).filter((name) => !revealed.includes(SECRETS[name]))).toEqual([])
  const planted = [...Object.values(SECRETS), Buffer.from(SECRETS.password).toString('base64')]
  for (const format of EXPORT_FORMATS) {
    const { text: written, report } = await send(session, { format })
    expect(
      planted.filter((secret) => (written + JSON.stringify(report)).includes(secret)),
      format,
    ).toEqual([])
    expect(report.removals).toContainEqual({ where: 'tools/call login: request', kind: 'password', count: 1 })
  }
  await take((await send(session)).file)
  const stored = there
    .read((db) => db.all('SELECT body FROM frames').map(({ body }) => body.toString()))
    .join('')
  expect(planted.filter((secret) => stored.includes(secret))).toEqual([])
  expect(stored).toContain('[info] ready\n')
  const [login, read] = there
    .read(callsIn, session)
    .slice(0, 2)
    .map(({ turns }) => JSON.parse(turns[0].response).result)
  expect(login.content[0].text).toBe('Hello [REDACTED]')
  expect(JSON.parse(read.content[0].text)).toEqual({ api_key: '[REDACTED]', password: '[REDACTED]' })
})

test('HAR has real and made-up entries, and OTLP nests spans', async ({ box }) => {
  const { here, send } = twoStores(box)
  const session = rich(box, here)
  const { entries } = JSON.parse((await send(session, { format: 'har' })).text).log
  expect(entries.map(({ request, response }) => [request.url, response.status])).toEqual([
    ['http://shop.invalid/tools/call/login', 200],
    ['http://shop.invalid/tools/call/read', 200],
    ['http://127.0.0.1:1/mcp?x=%5BREDACTED%5D', 200],
    ['http://shop.invalid/roots/list', 200],
    ['http://shop.invalid/tools/call/drop', 200],
  ])
  expect(JSON.parse(entries[2].request.postData.text).params.name).toBe('ask')
  expect(entries[2].response.content.text).toBe(
    'event: message\ndata: {"jsonrpc":"2.0","id":10,"result":{}}\n\n',
  )

  const { spans } = JSON.parse((await send(session, { format: 'otlp' })).text).resourceSpans[0].scopeSpans[0]
  const errorOf = ({ attributes }) => attributes.find(({ key }) => key === 'error.type')?.value.stringValue
  expect(spans.map((span) => [span.name, span.status.code, errorOf(span)])).toEqual([
    ['tools/call login', undefined, undefined],
    ['tools/call read', 2, 'tool_error'],
    ['tools/call ask', undefined, undefined],
    ['roots/list', undefined, undefined],
    ['tools/call drop', 2, '-32000'],
  ])
  expect(spans[3]).toMatchObject({ traceId: spans[2].traceId, parentSpanId: spans[2].spanId })
  expect(`${spans[0].traceId} ${spans[0].spanId} ${spans[0].startTimeUnixNano}`).toMatch(
    /^[\da-f]{32} [\da-f]{16} \d{19}$/,
  )
})

test('a fuller copy replaces a lesser one and keeps its notes; nothing is there twice', async ({ box }) => {
  const { here, there, save, send, take } = twoStores(box)
  const session = rich(box, here)
  const [redacted, revealed] = [await send(session), await send(session, { reveal: true })]
  expect(await take(revealed.file, here)).toMatchObject({ outcome: 'present', session })

  const cut = save(redacted.text.split('\n').slice(0, 5).join('\n').slice(0, -9))
  expect(await take(cut)).toMatchObject({ calls: 2, problems: [{ line: 5, message: 'is cut short.' }] })
  const [, unanswered] = there.read(callsIn, session)
  expect(unanswered.status).toBe('unanswered')
  there.read(annotateCall, { id: unanswered.id, note: 'mine' })
  const filtered = await send(session, { filter: 'tool:drop' })
  const outcomes = []
  for (const file of [
    cut,
    filtered.file,
    redacted.file,
    cut,
    filtered.file,
    revealed.file,
    redacted.file,
    revealed.file,
  ])
    outcomes.push((await take(file)).outcome)
  expect(outcomes).toEqual([
    'present',
    'imported',
    'replaced',
    'present',
    'present',
    'replaced',
    'present',
    'present',
  ])
  const [only, ...others] = there.read(listSessions)
  expect(others).toEqual([])
  expect(there.read(callsIn, only.id).map(({ note }) => note)).toEqual([
    `token=${SECRETS.note}`,
    'mine',
    null,
    null,
    null,
  ])
})

test('damage is named, other encodings read the same, and what cannot be read changes nothing', async ({
  box,
}) => {
  const { here, there, save, send, take } = twoStores(box)
  const session = rich(box, here)
  const { text: whole, file } = await send(session, { reveal: true })
  await expect(take(save(whole.replace('"format":1', '"format":4')))).rejects.toThrow(
    /newer Sluice \(format 4/,
  )
  await expect(take((await send(session, { format: 'har' })).file)).rejects.toThrow(/for other tools/)
  await expect(take(save(''))).rejects.toThrow(/is empty/)
  const stop = () => {
    throw new Error('stop')
  }
  await expect(runSteps(there.read(importFile, file), stop)).rejects.toThrow('stop')
  const options = { session, format: 'sluice', reveal: false, filter: '' }
  await expect(runSteps(here.read(exportFile, options, join(box.folder, 'never')), stop)).rejects.toThrow(
    'stop',
  )
  expect(readdirSync(box.folder).filter((name) => name.startsWith('never'))).toEqual([])
  expect(there.read(listSessions)).toEqual([])

  const damaged = await take(save(whole.replace('"from":"server"', '"from":"nobody"')))
  expect(damaged).toMatchObject({
    calls: 5,
    problems: [{ line: 3, message: 'has a missing or wrong "from".' }],
  })
  const windows = `\uFEFF${whole.replaceAll('\n', '\r\n')}`
  const saved = [Buffer.from(windows, 'utf16le').swap16(), Buffer.from(windows, 'utf16le'), windows].map(save)
  for (const each of saved) {
    const { session: copy, problemCount } = await take(each)
    expect([problemCount, there.read(everything, copy).frames]).toEqual([
      0,
      here.read(everything, session).frames,
    ])
  }
  const lines = new LineFile(save(`a\n${'x'.repeat(600_000)}\nb`), 1000)
  expect([[...lines.lines()], lines.problems]).toEqual([
    ['a', 'b'],
    [{ line: 2, message: 'is longer than 1.0 kB.' }],
  ])
})

test('an imported session is not live, old, a path, or evidence about this machine', async ({ box }) => {
  const { there, save, take } = twoStores(box)
  const [header, ...rest] = readFileSync(join(FIXTURES, 'recording-1/shop.sluice'), 'utf8').split('\n')
  const line = JSON.parse(header)
  const ending = { reason: 'spawn-failed', exitCode: 127, message: 'As recorded.' }
  for (const change of [
    { id: '../../x', ending: null },
    { command: [box.folder], ending },
  ]) {
    const changed = { ...line, session: { ...line.session, ...change, startedAt: 1, endedAt: 2 } }
    const { session, calls } = await take(save([JSON.stringify(changed), ...rest].join('\n')))
    expect([calls, session]).toEqual([3, expect.stringMatching(/^[\da-f]{12}$/)])
  }
  there.read((db) => db.run('UPDATE sessions SET ended_at = 2'))
  expect(there.read(pruneSome, DEFAULT_SETTINGS, Date.now())).toBe(false)
  const [failed, running] = there.read(listSessions)
  expect(running).toMatchObject({ imported: true, ending: { reason: 'closed' } })
  expect(there.read(serverSessions, null)).toEqual([])
  expect(there.read(examine, failed.id, Date.now()).map((each) => each.message)).toContain('As recorded.')
})

test('a trace comes back as the same calls, and a longer one takes its place', async ({ box }) => {
  const { here, there, save, send, take } = twoStores(box)
  const session = rich(box, here)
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
