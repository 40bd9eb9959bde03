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
import { modernServer } from './fixtures/modern-server.js'
import { serveHttp } from './fixtures/serve-http.js'
import { listening } from './support/front.ts'
import { approver, policyFlags, rules, save } from './support/guarded.ts'
import { openStore } from './support/recording.ts'
import { recorded } from './support/remote.ts'
import { fixture, script, SLUICE } from './support/sandbox.ts'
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
  const client = await legacyClient(box, box.wrapped(fixture('legacy-server.js'), ...flags))
  const heard = heardBy(client)
  const session = await soleSession(box.home)
  await client.ping()
  const send = (...args) => inject(box.home, session, ...args)

  const progress = []
  const counted = await send(tool('count', { to: 2 }), { onProgress: (text) => progress.push(text) })
  expect([textOf(resultOf(counted)), progress.length]).toEqual(['counted', 2])
  const refused = await send(tool('grow'))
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

  const asked = Promise.withResolvers()
  client.setRequestHandler(ElicitRequestSchema, () => new Promise((answer) => asked.resolve(answer)))
  const open = client.callTool({ name: 'deploy', arguments: { to: 'moon' } }).catch(({ message }) => message)
  await asked.promise
  const [held, { next, allow }] = [send(tool('echo', { text: 'held' })), approver(box)]
  await next()
  const store = openStore(box)
  const restarted = restart(box.home, session, async () => store.read((db) => recall(db, session)))
  expect(await open).toContain('The server was restarted')
  expect(await echo(client, 'queued')).toBe('queued')
  expect(await restarted).toEqual({ failedCalls: 1 })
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
    'grow denied',
    'muse ok',
    'ping ok',
    'count cancelled',
    'echo ok',
    'initialize ok',
  ])
  expect(own[0].progress).toEqual({ value: 2, total: 2 })
  expect(findingsOf(box, session)).toEqual([])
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
  await expect
    .poll(() => echo(client, 'up').catch(({ message }) => message))
    .toMatch(/exit 1.*a typo.*watched file/)
  save(file, working)
  await expect.poll(() => heard.notifications).toEqual(['notifications/tools/list_changed'])
  await client.callTool({ name: 'grow' })
  await expect.poll(() => heard.notifications).toHaveLength(2)
  expect(heard.errors).toEqual([])
  expect(recorded(box).call('deploy').call).toMatchObject({ requester: 'sluice', rounds: 2, status: 'ok' })
  expect(findingsOf(box, session).filter((finding) => !finding.startsWith('retry-loop'))).toEqual([])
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
  expect(await echo(client, 'after')).toBe('after')
  expect(heard).toEqual({ errors: [], notifications: [] })
  expect((await obstaclesOf(box.home, session)).restart).toContain(whyNoRestart)
  expect(findingsOf(box, session)).toEqual([])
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
  await peer.kill()
  expect(await obstacle()).toContain('has ended')
  await sweep(home)
  expect([existsSync(file), !isWindows && existsSync(dirname(entry.address))]).toEqual([false, false])
  expect(await obstacle()).toContain('older version')
})
