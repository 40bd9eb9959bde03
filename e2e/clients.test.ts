// Each client's config is wrapped by the command line, started as that client would start it, and unwrapped.
import { spawn } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join, relative } from 'node:path'
import { parse as parseJson } from 'jsonc-parser'
import { getStaticTOMLValue, parseTOML } from 'toml-eslint-parser'
import { expect } from 'vitest'
import { Configs } from '../src/main/clients/configs.ts'
import { expectedSources } from '../src/main/clients/sources.ts'
import { Setup } from '../src/main/gateway/config/setup.ts'
import { machineOf, put } from './support/configs.ts'
import { behave, INITIALIZE_RESULT, mockUpstream, sseEvent } from './support/mock-upstream.ts'
import { Peer } from './support/peer.ts'
import { fixture, ROOT } from './support/sandbox.ts'
import { isWindows, test } from './support/test.ts'

/** What the user's shell has set. A client passes on none of it unless an entry says so. */
const VARIABLES = { DEMO_KEY: 'hush-1234', DEMO_WORD: 'two words' }
const ENV_PREFIX = /\$\{env:(\w+)\}/g

/** Where each has its servers, and how it writes a variable. */
const CLIENTS = {
  'claude-desktop': { servers: (root) => root.mcpServers },
  'claude-code': {
    servers: (root) => ({ ...root.mcpServers, ...root.projects['/shop'].mcpServers }),
    variable: /\$\{(\w+)(?::-[^}]*)?\}/g,
  },
  cursor: { servers: (root) => root.mcpServers, variable: ENV_PREFIX },
  vscode: { servers: (root) => root.servers, variable: ENV_PREFIX },
  windsurf: { servers: (root) => root.mcpServers, variable: ENV_PREFIX },
  zed: { servers: (root) => root.context_servers },
  codex: { servers: (root) => root.mcp_servers },
  gemini: { servers: (root) => root.mcpServers, variable: /\$\{?(\w+)\}?/g },
  cline: { servers: (root) => root.mcpServers, variable: ENV_PREFIX },
}

function start(box, entry, variable) {
  const body = entry.transport ?? entry
  const {
    command,
    path = command,
    args,
    env = {},
    env_vars: passed = [],
  } = body.command.path ? body.command : body
  const expand = (text) => (variable ? text.replaceAll(variable, (_, name) => VARIABLES[name]) : text)
  const environment = Object.fromEntries([
    ['HOME', box.folder],
    ['PATH', '/usr/bin:/bin'],
    ...passed.filter((name) => name in VARIABLES).map((name) => [name, VARIABLES[name]]),
    ...Object.entries(env).map(([name, value]) => [name, expand(value)]),
  ])
  expect(args.map(expand).join()).not.toContain(VARIABLES.DEMO_KEY)
  const peer = new Peer(spawn(expand(path), args.map(expand), { cwd: '/', env: environment }))
  box.defer(() => peer.kill())
  return peer
}

/** Streamable HTTP at /mcp and HTTP+SSE at /sse, for those who have the key. */
function keyedServer(box) {
  let events
  return mockUpstream(box, (visit) => {
    if (visit.headers.authorization !== `Bearer ${VARIABLES.DEMO_KEY}`) return visit.send(403)
    if (visit.path === '/mcp') return behave(visit)
    if (visit.path === '/sse') {
      if (visit.method !== 'GET') return visit.send(500)
      events = visit.response
      return visit.stream('event: endpoint\ndata: /messages\n\n')
    }
    visit.send(202)
    if (visit.message.id !== undefined)
      events.write(sseEvent({ id: visit.message.id, result: INITIALIZE_RESULT }))
  })
}

test.skipIf(isWindows)('every client is wrapped, captured and given back its bytes', async ({ box }) => {
  const upstream = await keyedServer(box)
  const [node, server] = fixture('raw-server.js')
  const files = Object.keys(CLIENTS).map((client) => {
    const { path } = expectedSources(machineOf(box)).find(({ clients }) => clients[0] === client)
    const text = readFileSync(
      join(ROOT, 'e2e/fixtures/clients', client + (client === 'codex' ? '.toml' : '.json')),
      'utf8',
    )
      .replaceAll('@NODE@', node)
      .replaceAll('@SERVER@', server)
      .replaceAll('@ORIGIN@', upstream.origin)
    return { client, text, path: put(box, relative(box.folder, path), text) }
  })
  const wrapped = await box.json('wrap', '--all', '--yes')
  expect(wrapped.filter(({ status }) => status === 'changed')).toHaveLength(9)

  const names = []
  for (const { client, path } of files) {
    const text = readFileSync(path, 'utf8')
    const root = client === 'codex' ? getStaticTOMLValue(parseTOML(text)) : parseJson(text)
    const entries = Object.entries(CLIENTS[client].servers(root)).filter(([name]) => name.startsWith(client))
    await Promise.all(
      entries.map(async ([name, entry]) => {
        const peer = start(box, entry, CLIENTS[client].variable)
        await peer.initialize()
        expect(await peer.end(), peer.stderr).toBe(0)
        names.push(name)
      }),
    )
  }
  const sessions = await box.json('sessions')
  expect(names).toHaveLength(17)
  expect(sessions.map(({ name, calls, errors }) => `${name} ${calls} ${errors}`).toSorted()).toEqual(
    names.map((name) => `${name} 1 0`).toSorted(),
  )
  for (const { name, command } of sessions.filter((session) => session.command))
    expect(command, name).toEqual([node, server, 'two words'])
  expect(
    sessions
      .filter(({ transport }) => transport.includes('sse'))
      .map(({ name }) => name)
      .toSorted(),
  ).toEqual(['cline-remote', 'vscode-remote'])
  expect(upstream.seen.some(({ query }) => query.get('key') === VARIABLES.DEMO_KEY)).toBe(true)
  expect(
    upstream.seen.some(({ headers }) => headers['x-word'] === 'two words' && headers['x-team'] === 'blue'),
  ).toBe(true)

  expect((await box.run('unwrap', '--all', '--yes')).code).toBe(0)
  for (const { path, text } of files) expect(readFileSync(path, 'utf8')).toBe(text)
})

test.skipIf(isWindows)("a client reaches a chosen server through the gateway's entry", async ({ box }) => {
  const [command, ...args] = fixture('legacy-server.js')
  const text = JSON.stringify(
    { mcpServers: { old: { command, args, env: { WORD: '${env:DEMO_WORD}' } } } },
    null,
    2,
  )
  const file = put(box, '.cursor/mcp.json', text)
  await box.json('wrap', '--all', '--yes')
  const setup = new Setup(box.home, { ...machineOf(box), env: VARIABLES })
  const configs = new Configs({
    home: box.home,
    machine: machineOf(box),
    gatewayNeeds: (own) => setup.needsOf(own),
  })
  const found = await configs.read()
  setup.choose(setup.describe(found, []).candidates[0].id, found)
  const change = { action: 'wrap', entries: [], gateway: 'cursor' }
  await configs.apply(change, { [file]: (await configs.plan(change)).edits[0].stamp })

  const peer = start(box, JSON.parse(readFileSync(file, 'utf8')).mcpServers['sluice-gateway'], ENV_PREFIX)
  await peer.initialize()
  const answer = await peer.call('execute', { script: 'result(old.echo({ text = "through" }):await())' })
  expect(JSON.stringify(answer), peer.stderr).toContain('"text":"through"')
  expect(await peer.end(), peer.stderr).toBe(0)
  expect((await box.json('sessions')).map(({ name }) => name).toSorted()).toEqual(['gateway', 'old'])
  await box.json('unwrap', '--all', '--yes')
  expect(readFileSync(file, 'utf8')).toBe(text)
})

test('the commands show first, ask, and keep to what was chosen', async ({ box }) => {
  const text = '{ "mcpServers": { "a": { "command": "x" }, "b": { "command": "y" } } }'
  const [own, project] = [put(box, '.cursor/mcp.json', text), put(box, 'shop/.mcp.json', text)]
  put(box, 'broken.json', '{\n"a"')
  const [unasked, vague, bare, unknown, broken] = await Promise.all([
    box.run('wrap', '--client', 'cursor'),
    box.run('wrap'),
    box.run('wrap', 'cursor', '--all', '--yes'),
    box.run('wrap', '--server', 'c', '--yes'),
    box.run('wrap', '--file', 'broken.json', '--yes'),
  ])
  expect(unasked).toMatchObject({
    code: 2,
    stdout: expect.stringMatching(/^\+.*"--name", "a"/m),
    stderr: expect.stringContaining('--yes'),
  })
  expect(vague.code).toBe(2)
  expect(bare).toMatchObject({ code: 2, stderr: expect.stringContaining('mean --client?') })
  expect(unknown).toMatchObject({ code: 1, stderr: expect.stringContaining('no server "c". Found: a, b.') })
  expect(broken).toMatchObject({ code: 1, stderr: expect.stringContaining('line 2, column 4') })

  expect((await box.run('wrap', '--project', 'shop', '--server', 'b', '--yes')).stdout).toContain(
    'Exit Claude Code',
  )
  expect(await box.json('clients', '--project', 'shop')).toMatchObject([
    { client: 'claude-code', file: project, server: 'a', wrapped: false },
    { server: 'b', wrapped: true },
  ])
  expect(readFileSync(own, 'utf8')).toBe(text)

  put(box, '.cursor/mcp.json', '{ "mcpServers": {')
  expect(await box.run('unwrap', '--all', '--yes')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`${own}: It is not valid JSON`),
  })
  expect(readFileSync(project, 'utf8')).toBe(text)
})

test("the bridge's variables must be set, and a wrong one is never repeated", async ({ box }) => {
  const { url } = await mockUpstream(box)
  const results = await Promise.all([
    box.run('--upstream-env', 'hush_1'),
    box.run('--upstream', url, '--bearer-env', 'hush_2'),
  ])
  for (const { code, stderr } of results) {
    expect([code, stderr]).toEqual([2, expect.stringContaining('names a variable that is not set')])
    expect(stderr).not.toContain('hush')
  }
})
