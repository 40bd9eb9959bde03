import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { StreamableHTTPClientTransport as ModernHttp } from '@modelcontextprotocol/client'
import { StreamableHTTPClientTransport as LegacyHttp } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js'
import { expect } from 'vitest'
import { inject, obstaclesOf, restart } from '../src/main/control/client.ts'
import { entryFile, sweep } from '../src/main/control/entry.ts'
import { recall } from '../src/main/control/recall.ts'
import { examine } from '../src/main/diagnose/examine.ts'
import { ownIdentity } from '../src/main/system/liveness.ts'
import { modernServer } from './fixtures/modern-server.js'
import { serveHttp } from './fixtures/serve-http.js'
import { listening } from './support/front.ts'
import { approver, intercept, policyFlags, rules, save } from './support/guarded.ts'
import { openStore } from './support/recording.ts'
import { recorded } from './support/remote.ts'
import { fixture, ROOT, script, SLUICE } from './support/sandbox.ts'
import { legacyClient, modernClient } from './support/sdk.ts'
import { isWindows, test } from './support/test.ts'

const tool = (name, args = {}, more = {}) =>
  JSON.stringify({ method: 'tools/call', params: { name, arguments: args, ...more } })
const resultOf = ({ response }) => JSON.parse(response).result
const textOf = ({ content }) => content[0].text
const echo = async (client, text) => textOf(await client.callTool({ name: 'echo', arguments: { text } }))

function sessionsIn(home) {
  const folder = join(home, 'control')
  return (existsSync(folder) ? readdirSync(folder) : []).flatMap(
    (name) => /^(.*)\.json$/.exec(name)?.[1] ?? [],
  )
}

async function soleSession(home) {
  await expect.poll(() => sessionsIn(home)).toHaveLength(1)
  return sessionsIn(home)[0]
}

/** An SDK client raises an error for any answer or progress that it did not ask for. */
function heardBy(client) {
  const heard = { errors: [], notifications: [] }
  client.onerror = ({ message }) => heard.errors.push(message)
  client.fallbackNotificationHandler = async ({ method }) => void heard.notifications.push(method)
  return heard
}

const findingsOf = (box, session) =>
  openStore(box).read((db) =>
    examine(db, session, Date.now())
      .filter(({ severity }) => severity !== 'note')
      .map(({ code, message }) => `${code}: ${message}`),
  )

test('a legacy client notices neither injected calls nor a restart, beyond its open call', async ({
  box,
}) => {
  const conditions = [{ path: 'args.text', op: 'eq', value: 'held' }]
  const flags = policyFlags(box, {
    tools: {
      grow: rules({ action: 'deny', on_deny: 'Not here.' }),
      echo: rules({ action: 'require_approval', conditions }),
    },
  })
  const hook = `exports.onRequest = async ({ method, params }) => {
    if (method === 'logging/setLevel') return { result: {} }
    if (params?.name === 'alias') params.name = 'grow'
    while (params?.arguments?.text === 'slow' && !require('fs').existsSync(__dirname + '/go'))
      await new Promise((again) => setTimeout(again, 20))
  }`
  const breakpoints = [{ filter: 'tool:echo args.text:stop', on: 'response', enabled: true }]
  intercept(box, { breakpoints, owner: ownIdentity() })
  flags.push('--hook', save(join(box.folder, 'hook.cjs'), hook), '--hook-timeout=1m')
  const client = await legacyClient(box, box.wrapped(fixture('legacy-server.js'), ...flags))
  const heard = heardBy(client)
  const session = await soleSession(box.home)
  await client.ping()
  const send = (...args) => inject(box.home, session, ...args)

  const progress = []
  const counted = await send(tool('count', { to: 2 }), { onProgress: (text) => progress.push(text) })
  expect([textOf(resultOf(counted)), progress.length]).toEqual(['counted', 2])
  const refused = await send(tool('alias'))
  expect([refused.isOwn, textOf(resultOf(refused))]).toEqual([true, expect.stringContaining('Not here.')])
  expect(textOf(resultOf(await send(tool('muse'))))).toBe('a sampled answer')
  const exact = await send('{"method":"ping",\n"params":{"n":9223372036854775805}}')
  expect(exact.request).toContain('9223372036854775805')
  const leaving = new AbortController()
  await expect(
    send(tool('count', { to: 9999 }), { signal: leaving.signal, onProgress: () => leaving.abort() }),
  ).rejects.toThrow('cancelled')
  await expect(send('{"method":"initialize"}')).rejects.toThrow('fresh copy')
  await expect(send('[]')).rejects.toThrow('one JSON object')

  const { next, allow } = approver(box)
  const stopped = send(tool('echo', { text: 'stop' }))
  await allow({ edited: (await next()).arguments.replace('stop', 'edited') })
  expect(textOf(resultOf(await stopped))).toBe('edited')

  const asked = Promise.withResolvers()
  client.setRequestHandler(ElicitRequestSchema, () => new Promise((answer) => asked.resolve(answer)))
  const open = client.callTool({ name: 'deploy', arguments: { to: 'moon' } }).catch(({ message }) => message)
  await asked.promise
  const held = send(tool('echo', { text: 'held' }))
  expect((await next()).client).toBe('Sluice')
  // The old process has had neither of these, so the first is not failed and the second is not repeated.
  const slow = echo(client, 'slow').catch(({ message }) => message)
  await client.setLoggingLevel('debug')
  const store = openStore(box)
  const restarted = restart(box.home, session, async () => store.read((db) => recall(db, session)))
  expect(await open).toContain('The server was restarted')
  expect(await echo(client, 'queued')).toBe('queued')
  expect(await restarted).toEqual({ failedCalls: 1 })
  save(join(box.folder, 'go'), '')
  expect(await slow).toBe('slow')
  await allow()
  expect(textOf(resultOf(await held))).toBe('held')
  // The second has the id that the old process was waiting on.
  for (let round = 0; round < 2; round++)
    expect(textOf(await client.callTool({ name: 'muse' }))).toBe('a sampled answer')
  expect(heard).toEqual({ errors: [], notifications: ['notifications/tools/list_changed'] })

  const own = recorded(box)
    .calls()
    .map(({ call }) => call)
    .filter(({ requester }) => requester === 'sluice')
  expect(own.map(({ method, name, status }) => `${name ?? method} ${status}`)).toEqual([
    'count ok',
    'alias denied',
    'muse ok',
    'ping ok',
    'count cancelled',
    'echo ok',
    'echo ok',
    'initialize ok',
  ])
  expect(own[0].progress).toEqual({ value: 2, total: 2 })
  expect(findingsOf(box, session)).toEqual([expect.stringMatching(/^capability-undeclared.*setLevel/)])
  await client.close()
  await expect.poll(() => readdirSync(join(box.home, 'control'))).toEqual([])
})

test('under --watch a 2026-07-28 client keeps its subscription through a broken edit and its repair', async ({
  box,
}) => {
  const working = `import { modernServer } from '${pathToFileURL(fixture('modern-server.js')[1]).href}'
    import { serveStdio } from '${import.meta.resolve('@modelcontextprotocol/server/stdio')}'
    serveStdio(() => modernServer())`
  const file = save(join(box.folder, 'src/deep/server.mjs'), working)
  const client = await modernClient(
    box,
    box.wrapped([process.execPath, file], '--watch', join(box.folder, 'src')),
  )
  const heard = heardBy(client)
  await client.listen({ toolsListChanged: true })
  const session = await soleSession(box.home)

  const deploy = (more) => inject(box.home, session, tool('deploy', { to: 'mars' }, more))
  const first = await deploy()
  expect([resultOf(first).resultType, first.request]).toEqual([
    'input_required',
    expect.stringContaining('modern-client'),
  ])
  const inputResponses = { check: { action: 'accept', content: { sure: true } } }
  expect(textOf(resultOf(await deploy({ inputResponses })))).toBe('deployed to mars')

  save(file, 'throw new Error("a typo")')
  // The same call, failing again and again, would rightly be reported as a loop.
  let tries = 0
  await expect
    .poll(() => echo(client, `try ${++tries}`).catch(({ message }) => message))
    .toMatch(/exit 1.*a typo.*watched file/)
  save(file, working)
  await expect.poll(() => heard.notifications).toEqual(['notifications/tools/list_changed'])
  await client.callTool({ name: 'grow' })
  await expect.poll(() => heard.notifications).toHaveLength(2)
  expect(heard.errors).toEqual([])
  expect(recorded(box).call('deploy').call).toMatchObject({ requester: 'sluice', rounds: 2, status: 'ok' })
  expect(findingsOf(box, session)).toEqual([])
})

test.for([
  ['the bridge', 'legacy', 'remote'],
  ['the reverse proxy', 'legacy', 'remote'],
  ['the reverse proxy', 'modern', 'remote'],
  ['the HTTP front', 'modern', 'stdio client'],
])('%s takes an injected call in a %s session', async ([mode, era, whyNoRestart], { box }) => {
  const upstream = await serveHttp(modernServer)
  box.defer(upstream.close)
  const server =
    mode === 'the HTTP front' ? ['--', ...fixture('modern-server.js')] : ['--upstream', upstream.url]
  const isAsking = mode === 'the HTTP front'
  if (isAsking)
    server.unshift(...policyFlags(box, { tools: { grow: rules({ action: 'require_approval' }) } }))
  const [connect, Http] = era === 'legacy' ? [legacyClient, LegacyHttp] : [modernClient, ModernHttp]
  const client = await connect(
    box,
    mode === 'the bridge'
      ? { ...box.wrapped([]), args: [SLUICE, ...server] }
      : new Http(new URL((await listening(box, 'http', ...server)).url)),
  )
  const heard = heardBy(client)
  await echo(client, 'before')
  const session = await soleSession(box.home)
  const progress = []
  const answer = await inject(box.home, session, tool('count', { to: 2 }), {
    onProgress: (text) => progress.push(text),
  })
  expect([textOf(resultOf(answer)), progress.length]).toEqual(['counted', 2])
  const leaving = new AbortController()
  const options = { signal: leaving.signal, onProgress: () => leaving.abort() }
  await expect(inject(box.home, session, tool('count', { to: 9999 }), options)).rejects.toThrow('cancelled')
  await expect.poll(() => recorded(box).call('count').call.status).toBe('cancelled')
  if (isAsking) {
    const [{ next, waiting }, asker] = [approver(box), new AbortController()]
    const held = inject(box.home, session, tool('grow'), { signal: asker.signal })
    await next()
    asker.abort()
    await expect(held).rejects.toThrow('cancelled')
    await expect.poll(waiting).toEqual([])
  }
  expect(await echo(client, 'after')).toBe('after')
  expect(heard).toEqual({ errors: [], notifications: [] })
  expect((await obstaclesOf(box.home, session)).restart).toContain(whyNoRestart)
  expect(findingsOf(box, session)).toEqual([])
})

test('over HTTP+SSE the front, the reverse proxy and the bridge each keep an injected call to themselves', async ({
  box,
}) => {
  const front = await listening(box, 'sse', '--', ...fixture('legacy-server.js'))
  const reverse = await listening(box, 'sse', '--upstream', front.url)
  const client = await legacyClient(box, { ...box.wrapped([]), args: [SLUICE, '--upstream', reverse.url] })
  const heard = heardBy(client)
  await client.ping()
  const reachable = async () => {
    const sessions = sessionsIn(box.home)
    const obstacles = await Promise.all(sessions.map((session) => obstaclesOf(box.home, session)))
    return sessions.filter((_, index) => obstacles[index].inject === null)
  }
  await expect.poll(reachable).toHaveLength(3)
  for (const session of await reachable()) {
    const progress = []
    const onProgress = (text) => progress.push(text)
    const answer = await inject(box.home, session, tool('count', { to: 2 }), { onProgress })
    expect([textOf(resultOf(answer)), progress.length]).toEqual(['counted', 2])
  }
  expect(await echo(client, 'after')).toBe('after')
  expect(heard).toEqual({ errors: [], notifications: [] })
})

test('traffic flows where the socket cannot be made', async ({ box }) => {
  save(join(box.home, 'control'), 'in the way')
  const peer = box.start(['--log-level=debug', '--', ...script('process.stdin.pipe(process.stdout)')])
  await peer.until(() => peer.stderr.includes('cannot reach this session'))
  expect([await peer.end('bytes\n'), peer.stdout.toString()]).toEqual([0, 'bytes\n'])
})

test('the socket is private, fits any data folder, checks its caller and is swept after a kill', async ({
  box,
}) => {
  const home = join(box.folder, 'long'.repeat(40))
  mkdirSync(home)
  const peer = box.start(['--', ...script('process.stdin.resume()')], { env: { SLUICE_HOME: home } })
  const session = await soleSession(home)
  const file = entryFile(home, session)
  const obstacle = async () => (await obstaclesOf(home, session)).inject
  await expect.poll(obstacle).toContain('handshake')
  const entry = JSON.parse(readFileSync(file, 'utf8'))
  if (!isWindows)
    for (const path of [file, entry.address, dirname(entry.address)])
      expect(statSync(path).mode & 0o77).toBe(0)
  for (const [change, words] of [
    [{ token: 'guess' }, 'token'],
    [{ format: 2 }, 'upgrade'],
    [{ address: 1 }, 'damaged'],
    [{}, 'handshake'],
  ]) {
    writeFileSync(file, JSON.stringify({ ...entry, ...change }))
    await sweep(home)
    expect(await obstacle()).toContain(words)
  }
  const stored = JSON.parse(readFileSync(join(ROOT, 'e2e/fixtures/formats/control-1/entry.json'), 'utf8'))
  writeFileSync(file, JSON.stringify({ ...stored, address: entry.address, token: entry.token }))
  expect(await obstacle()).toContain('handshake')
  writeFileSync(file, JSON.stringify(entry))
  await peer.kill()
  expect(await obstacle()).toContain('has ended')
  await sweep(home)
  expect([existsSync(file), !isWindows && existsSync(dirname(entry.address))]).toEqual([false, false])
  expect(await obstacle()).toContain('older version')
})
