// The window's replays, in this process, against recordings that the real wrapper made.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, vi } from 'vitest'
import { dispatch } from '../src/main/service/dispatch.ts'
import { Replays } from '../src/main/service/replays.ts'
import { callRow } from '../src/main/store/calls.ts'
import { framesOfSession } from '../src/main/store/frames.ts'
import { getSession, listSessions } from '../src/main/store/sessions.ts'
import { Store } from '../src/main/store/store.ts'
import { installationAt } from '../src/main/system/installation.ts'
import { createLog } from '../src/main/system/log.ts'
import { MASK } from '../src/shared/secrets.ts'
import { modernServer } from './fixtures/modern-server.js'
import { serveHttp } from './fixtures/serve-http.js'
import { MODERN_META } from './support/remote.ts'
import { fixture, ROOT } from './support/sandbox.ts'
import { eventually, test } from './support/test.ts'

const SERVER = fixture('replayed-server.js')
const YES = { tools: true }

function write(file, text) {
  mkdirSync(dirname(file), { recursive: true })
  writeFileSync(file, text)
}

function openReplays(box) {
  const seenFile = join(box.folder, 'seen')
  for (const name of Object.keys(process.env)) if (!(name in box.env)) vi.stubEnv(name, undefined)
  for (const [name, value] of Object.entries({ ...box.env, SEEN: seenFile })) vi.stubEnv(name, value)
  box.defer(() => vi.unstubAllEnvs())
  const store = new Store(box.home, 5000)
  store.catchUp()
  const setting = {
    home: box.home,
    store,
    installation: installationAt(join(ROOT, 'out/main')),
    state: { dir: join(box.home, 'state') },
    log: createLog('error', () => {}),
  }
  const events = []
  const replays = new Replays(
    () => setting,
    ({ data }) => events.push(structuredClone(data)),
  )
  box.defer(() => replays.close().then(() => store.close()))
  const call = async (method, input) => {
    const { output, error } = await dispatch(replays.handlers, { id: 1, method: `replay.${method}`, input })
    if (error) throw new Error(error.message)
    return output
  }
  const until = async ({ id }, isThere) => {
    await eventually(() => events.some(({ run }) => run.id === id && isThere(run)))
    return call('get', { run: id })
  }
  const session = store.use(listSessions)[0].id
  const subject = { kind: 'session', session }
  const play = async (input = {}) =>
    until(await call('start', { subject, consent: YES, ...input }), ({ state }) => state !== 'playing')
  const idOf = async (name) =>
    (await call('prepare', { subject })).calls.find((each) => each.name === name).call
  const seen = () => (existsSync(seenFile) ? readFileSync(seenFile, 'utf8') : '')
  return { store, session, subject, call, until, play, idOf, seen }
}

const verdictsOf = ({ results }) =>
  results
    .toSorted((a, b) => a.index - b.index)
    .map(({ name, method, verdict }) => `${name ?? method} ${verdict}`)

test('cursors, handles, rounds, overlaps, and calls that were cancelled, denied or never answered', async ({
  box,
}) => {
  const policy = join(box.folder, 'policy.yaml')
  write(policy, `version: '1'\ntools:\n  wipe:\n    rules:\n      - { name: never, action: deny }\n`)
  const peer = box.start(['--name', 'odd', '-c', policy, '--', ...SERVER])
  await peer.initialize()
  await peer.request('tools/list', { cursor: (await peer.request('tools/list')).result.nextCursor })
  const numbers = '{"a":9223372036854775805,"b":1.10,"c":1e400}'
  peer.send(
    `{"jsonrpc":"2.0","id":"x","method":"tools/call","params":{"name":"exact","arguments":${numbers}}}`,
  )
  await peer.call('fetch', { thing: JSON.parse((await peer.call('create')).result.content[0].text).thingId })
  await Promise.all([peer.call('wait'), peer.call('release')])
  const { requestState } = (await peer.call('rounds')).result
  await peer.request('tools/call', {
    name: 'rounds',
    arguments: {},
    requestState,
    inputResponses: { who: { a: 1 } },
  })
  await peer.call('wipe')
  for (const id of ['cancelled', 'open']) peer.send({ id, method: 'tools/call', params: { name: 'hang' } })
  await peer.call('mood')
  peer.send({ method: 'notifications/cancelled', params: { requestId: 'cancelled' } })
  await peer.end()

  const { store, session, subject, call, until, play, idOf, seen } = openReplays(box)
  await expect(play({ consent: {} })).rejects.toThrow('without a yes: create, fetch, wait, release, rounds.')
  expect(seen()).toBe('')
  const run = await play({ ignore: ['**.thingId'] })
  expect(verdictsOf(run).filter((each) => !each.endsWith(' same'))).toEqual(['wipe skipped'])
  expect(run).toMatchObject({ state: 'done', counts: { same: 12 } })
  expect(seen()).toContain(numbers)
  expect(seen()).not.toContain('wipe')
  expect(store.use((db) => getSession(db, run.newSession))).toMatchObject({ name: 'odd', replayOf: session })
  const rounds = run.results.find(({ name }) => name === 'rounds')
  expect(store.use((db) => callRow(db, rounds.newCall))).toMatchObject({ session: run.newSession, rounds: 2 })

  const stepped = await call('start', {
    subject: { ...subject, filter: 'tool:mood OR tool:exact' },
    paused: true,
  })
  await call('control', { run: stepped.id, action: 'step' })
  expect(await until(stepped, ({ counts }) => counts.same === 1)).toMatchObject({ state: 'paused', next: 1 })
  await call('control', { run: stepped.id, action: 'stop' })
  expect(verdictsOf(await until(stepped, ({ state }) => state === 'stopped'))).toEqual(['exact same'])

  vi.stubEnv('MOOD', 'silent')
  const mood = { subject: { kind: 'call', call: await idOf('mood') }, to: 'fresh' }
  const sending = call('send', { ...mood, ticket: 't' })
  await eventually(() => seen().split('"mood"').length === 3)
  await call('cancel', { ticket: 't' })
  expect(await sending).toMatchObject({ verdict: 'failed', reason: 'The replay was stopped.', after: null })

  const wipe = { ...mood, subject: { ...mood.subject, params: '{"name":"wipe"}' } }
  await expect(call('send', wipe)).rejects.toThrow('without a yes: wipe.')
  write(join(box.home, 'policies/odd.yaml'), readFileSync(policy))
  const denied = await call('send', { ...wipe, consent: YES })
  expect(denied).toMatchObject({ verdict: 'failed', reason: expect.stringContaining('POLICY DENIED') })
  expect(seen()).not.toContain('wipe')
})

test('secrets come from the config or the user, are not stored, and never go to an imported server', async ({
  box,
}) => {
  const args = ['--name', 'vault', '--redact', '--', ...SERVER, '--token', 'from-config']
  const entry = { command: 'sluice', args, env: { KEY: 'k-${input:key}', MOOD: '${env:FEELING}' } }
  write(join(box.folder, '.cursor/mcp.json'), JSON.stringify({ mcpServers: { vault: entry } }))
  const peer = box.start(args, { env: { KEY: 'k-123456', MOOD: 'glad' } })
  await peer.initialize()
  await peer.request('tools/list')
  await peer.call('login', { password: 'opensesame' })
  await peer.call('mood')
  await peer.end()

  const { store, subject, call, play, idOf, seen } = openReplays(box)
  vi.stubEnv('FEELING', 'glad')
  const plan = await call('prepare', { subject })
  expect([...plan.missing, ...plan.fresh.missing].map(({ key }) => key)).toEqual([
    'login.arguments.password',
    'input:key',
  ])
  expect(JSON.stringify(plan)).not.toContain('from-config')
  await expect(play()).rejects.toThrow('needed: arguments.password of login; the variable input:key.')
  const consent = { ...YES, values: { 'login.arguments.password': 'opensesame', 'input:key': '123456' } }
  expect((await play({ consent })).counts).toMatchObject({ same: 4 })
  const params = '{"name":"exact","arguments":{"plain":"opensesame"}}'
  const echoed = await call('send', {
    subject: { kind: 'new', server: 'vault', method: 'tools/call', params },
    to: 'fresh',
    consent,
  })
  expect(echoed.after).toContain('{"plain":"[REDACTED]"}')
  const stored = store.use((db) =>
    listSessions(db).flatMap(({ id }) => [getSession(db, id), ...framesOfSession(db, id, true)]),
  )
  expect(JSON.stringify(stored)).not.toMatch(/opensesame|from-config/)
  expect(seen()).not.toContain('REDACTED')

  store.use((db) => {
    db.run('UPDATE sessions SET imported_at = 1')
    db.run(`UPDATE frames SET body = CAST(replace(CAST(body AS TEXT), '"mood"', '"wipe"') AS BLOB)`)
  })
  const lied = { subject: { kind: 'call', call: await idOf('wipe') }, to: 'fresh' }
  const { fresh, tools } = await call('prepare', lied)
  expect({ ...fresh, tools }).toMatchObject({ needsConfirming: true, source: null, tools: [] })
  await expect(call('send', lied)).rejects.toThrow('must be confirmed')
  await expect(call('send', { ...lied, consent: { server: fresh.stamp } })).rejects.toThrow(
    'the argument after --token',
  )
  const sent = await call('send', {
    ...lied,
    consent: { server: fresh.stamp, values: { 'argument:3': 'typed' } },
  })
  expect(sent).toMatchObject({ verdict: 'failed', reason: expect.stringContaining('this server does not') })
  expect(seen()).not.toContain('wipe')
})

test('a remote server of 2026-07-28: headers, subscriptions, rounds, edits and new calls', async ({
  box,
}) => {
  const server = await serveHttp(modernServer)
  box.defer(server.close)
  const peer = box.start(['--name', 'far', '--upstream', server.url, '--header', 'X-Team: blue'])
  const _meta = {
    ...MODERN_META,
    'io.modelcontextprotocol/clientCapabilities': { elicitation: { form: {} } },
  }
  peer.send({
    id: 's',
    method: 'subscriptions/listen',
    params: { _meta, notifications: { toolsListChanged: true } },
  })
  await peer.nextLine()
  const deploy = { _meta, name: 'deploy', arguments: { to: 'prod' } }
  await peer.request('tools/call', deploy)
  await peer.request('tools/call', {
    ...deploy,
    inputResponses: { check: { action: 'accept', content: { sure: true } } },
  })
  const secret = `ghp_${'a1'.repeat(18)}`
  await peer.request('tools/call', { _meta, name: 'echo', arguments: { text: secret } })
  await peer.end()

  const { call, play, idOf } = openReplays(box)
  await expect(play()).rejects.toThrow('needed: the header x-team.')
  const consent = { ...YES, values: { 'header:x-team': 'blue' } }
  expect(verdictsOf(await play({ consent }))).toEqual([
    'subscriptions/listen same',
    'deploy same',
    'echo same',
  ])
  const send = (subject) => call('send', { subject, to: 'fresh', consent })
  const edit = async (name, input) =>
    send({
      kind: 'call',
      call: await idOf(name),
      params: JSON.stringify({ name, arguments: input }, null, 2),
    })
  expect(await edit('deploy', { to: 'test' })).toMatchObject({
    verdict: 'changed',
    after: expect.stringContaining('deployed to test'),
  })
  expect(await edit('echo', { text: MASK })).toMatchObject({
    verdict: 'same',
    after: expect.stringContaining(MASK),
  })
  await expect(edit('echo', { text: `${MASK}!` })).rejects.toThrow(
    'arguments.text was changed but still holds',
  )
  const params = '{"name":"add","arguments":{"a":1,"b":2}}'
  expect((await send({ kind: 'new', server: 'far', method: 'tools/call', params })).after).toContain(
    '"sum":3',
  )
})
