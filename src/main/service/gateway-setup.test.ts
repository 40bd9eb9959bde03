import { existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect } from 'vitest'
import { machineOf, put } from '../../../e2e/support/configs.ts'
import { ROOT } from '../../../e2e/support/sandbox.ts'
import { isWindows, test } from '../../../e2e/support/test.ts'
import { CLIENTS } from '../clients/catalog.ts'
import { linkOf } from '../clients/gateway-entry.ts'
import { expectedSources } from '../clients/sources.ts'
import { writeRoutes } from '../routes/routes-file.ts'
import { ClientWatch } from './client-watch.ts'
import { gatewayFile, launcherFile } from '../system/home.ts'
import { readGatewayConfig } from '../gateway/config/read.ts'

const textOf = (file) => readFileSync(file, 'utf8')
const configOf = (mcpServers) => JSON.stringify({ mcpServers }, null, 2)

function setUp(box, env = {}) {
  const machine = { ...machineOf(box), env }
  const watch = new ClientWatch(box.home, { 'sessions.list': () => [] }, () => {}, machine)
  box.defer(() => watch.close())
  const { handlers } = watch
  const call = (method, input = {}) => handlers[`gatewaySetup.${method}`](input)
  async function change(action, gateway, meanwhile) {
    const request = gateway ? { action, entries: [], gateway } : { action, entries: 'all' }
    const plan = await handlers['clients.plan'](request)
    meanwhile?.()
    const stamps = Object.fromEntries(plan.edits.map(({ file, stamp }) => [file, stamp]))
    return { ...plan, ...(await handlers['clients.apply']({ ...request, stamps })) }
  }
  async function chooseAll() {
    for (const { id, obstacle } of (await call('get')).candidates) if (!obstacle) await call('choose', { id })
    return call('get')
  }
  const servers = () => readGatewayConfig(gatewayFile(box.home), machine).config.servers
  const entriesIn = async (file) =>
    (await handlers['clients.list']()).files.find(({ path }) => path === file).servers
  return { call, change, chooseAll, servers, entriesIn }
}

const usualFile = (box, id) =>
  expectedSources(machineOf(box)).find(({ clients, path }) => clients.includes(id) && !path.includes('*'))
    .path

test('chosen servers keep working, and their variables stay references', async ({ box }) => {
  const notes = { command: 'notes', args: ['${SHELLS_OWN}'], env: { API_KEY: 'written-out' } }
  put(
    box,
    '.cursor/mcp.json',
    configOf({
      notes,
      far: { url: 'https://example.com/mcp', headers: { Authorization: 'Bearer ${env:FAR}' } },
      asks: { command: 'x', env: { A: '${input:key}' } },
      unset: { command: 'x', env: { A: '${env:NOPE}' } },
    }),
  )
  put(
    box,
    '.codeium/windsurf/mcp_config.json',
    configOf({ mine: { ...notes, command: 'sluice', args: ['--', 'notes', '${SHELLS_OWN}'] } }),
  )
  put(
    box,
    '.claude.json',
    JSON.stringify({
      projects: { [box.folder]: { mcpServers: { shop: { command: './shop', args: ['${FAR}'] } } } },
    }),
  )
  put(
    box,
    '.codex/config.toml',
    '[mcp_servers.far]\nurl = "https://example.org/"\nbearer_token_env_var = "FAR"\nenabled_tools = ["a"]\n',
  )
  writeRoutes(box.home, [
    { name: 'routed', server: { kind: 'command', command: ['r'], cwd: box.home, env: {} } },
  ])
  const { chooseAll, servers, change } = setUp(box, { FAR: 'from-the-environment' })

  const setup = await chooseAll()
  expect(
    setup.candidates.map(({ name, chosenAs, obstacle, foundIn }) => [
      name,
      chosenAs ?? obstacle,
      foundIn.length,
    ]),
  ).toEqual([
    ['shop', 'shop', 1],
    ['notes', 'notes', 2],
    ['far', 'far', 1],
    ['asks', 'Only its client can fill in ${input:key}.', 1],
    ['unset', 'The variable NOPE is not set.', 1],
    ['far', 'far-2', 1],
    ['routed', 'routed', 1],
  ])
  const headers = { Authorization: 'Bearer from-the-environment' }
  expect(servers()).toMatchObject([
    { server: { command: ['./shop', 'from-the-environment'], cwd: box.folder } },
    { server: { command: ['notes', '${SHELLS_OWN}'], env: notes.env } },
    { server: { headers } },
    { server: { url: 'https://example.org/', headers }, allowedTools: ['a'] },
    { server: { command: ['r'], cwd: box.home } },
  ])
  expect(textOf(setup.file)).not.toContain('from-the-environment')
  expect(JSON.stringify(setup)).not.toMatch(/from-the-environment|written-out/)
  if (!isWindows) expect(statSync(setup.file).mode & 0o777).toBe(0o600)

  const { edits } = await change('wrap', 'cursor')
  expect(edits[0].warnings).toEqual([expect.stringContaining('also reaches "notes", "far" directly')])
  expect(JSON.parse(textOf(edits[0].file)).mcpServers['sluice-gateway'].env).toEqual({ FAR: '${env:FAR}' })
  expect(textOf((await change('wrap', 'codex')).changed[0].file)).toContain('env_vars = ["FAR"]')
})

test('the file is edited as text, and one that cannot be parsed is left alone', async ({ box }) => {
  const file = gatewayFile(box.home)
  mkdirSync(box.home, { recursive: true })
  writeFileSync(
    file,
    '{\r\n  // mine\r\n  "mcpClients": {\r\n    "a": { "command": "a" }, // first\r\n    "b": { "comand": "b" }\r\n  }\r\n}',
  )
  const { call } = setUp(box)
  expect((await call('get')).problems).toContainEqual(
    expect.objectContaining({ path: 'mcpClients.b.comand', line: 5 }),
  )
  await call('drop', { name: 'b' })
  await call('allowTools', { name: 'a', allowedTools: ['x'] })
  expect(await call('update', { port: 9000, tools: 'direct' })).toMatchObject({
    port: 9000,
    tools: 'direct',
    problems: [],
    servers: [{ name: 'a', target: 'a', allowedTools: ['x'] }],
  })
  await call('allowTools', { name: 'a', allowedTools: null })
  expect(textOf(file)).toContain(
    '// mine\r\n  "mcpClients": {\r\n    "a": { "command": "a" } // first\r\n  },\r\n',
  )
  await expect(call('drop', { name: 'b' })).rejects.toThrow('no server "b"')

  writeFileSync(file, '{ "port": }')
  expect(await call('get')).toMatchObject({ isEditable: false, problems: [{ line: 1, column: 11 }] })
  await expect(call('update', { port: 1 })).rejects.toThrow('was left as it is')
  expect(textOf(file)).toBe('{ "port": }')
})

const ODD_TEXTS = {
  codex: ['', 'a = 1', 'mcp_servers = {}\n'],
  zed: ['', '{}', '// none', '{\n\t"a": 1, // b\n}'],
}

test.for(CLIENTS.map(({ id }) => id))(
  '%s is connected by one entry, and gets its bytes back',
  async (id, { box }) => {
    const [file, isToml] = [usualFile(box, id), id === 'codex']
    const { call, change, entriesIn } = setUp(box)
    await expect(change('wrap', id)).rejects.toThrow('was not found on this machine')
    mkdirSync(id === 'claude-code' ? join(box.folder, '.claude') : dirname(file), { recursive: true })
    const sample = textOf(join(ROOT, 'e2e/fixtures/clients', `${id}.${isToml ? 'toml' : 'json'}`))
    const odd = ODD_TEXTS[id] ?? []

    for (const content of [undefined, ...odd, `\uFEFF${sample.replaceAll('\n', '\r\n')}`]) {
      if (content !== undefined) writeFileSync(file, content)
      expect(await change('wrap', id)).toMatchObject({
        changed: [{ file, servers: ['sluice-gateway'] }],
        restart: [id],
      })
      const own = (await entriesIn(file)).find(({ name }) => name === 'sluice-gateway')
      expect(own).toMatchObject({ wrapped: true, isNew: false, obstacle: null })
      expect(own.target).toContain(`gateway --config "${gatewayFile(box.home)}" --transport stdio`)
      await change('unwrap', id)
      expect(existsSync(file) ? textOf(file) : undefined).toBe(content)
    }

    writeFileSync(file, sample)
    await change('wrap', id)
    const { clients, candidates } = await call('get')
    expect(clients).toMatchObject([{ id, file, connected: true }])
    expect(candidates.map(({ name }) => name)).not.toContain('sluice-gateway')
    expect((await change('wrap', id)).edits).toEqual([])
    expect((await change('wrap')).changed[0].servers).not.toContain('sluice-gateway')
    await change('unwrap')
    expect(textOf(file)).toBe(sample)

    await change('wrap', id)
    rmSync(join(box.home, 'clients'), { recursive: true })
    await change('unwrap')
    expect(textOf(file).trimEnd()).toBe(sample.trimEnd())
  },
)

test("connecting and disconnecting respect others' entries and changes", async ({ box }) => {
  const file = usualFile(box, 'cursor')
  mkdirSync(dirname(file))
  const { change } = setUp(box)
  const taken = configOf({ 'sluice-gateway': { command: 'x' } })
  expect((await change('wrap', 'cursor', () => writeFileSync(file, '{}'))).failed).toHaveLength(1)
  writeFileSync(file, taken)
  expect((await change('wrap', 'cursor')).skipped[0].reason).toContain('another entry named')

  rmSync(file)
  await change('wrap', 'cursor')
  writeFileSync(file, configOf({ ...JSON.parse(textOf(file)).mcpServers, later: { command: 'x' } }))
  await change('unwrap', 'cursor')
  expect(textOf(file)).toBe(configOf({ later: { command: 'x' } }))
})

test('on Windows a client that starts only programs goes through cmd.exe', async ({ box }) => {
  put(box, '.claude.json', '{}')
  const launcher = { file: launcherFile(box.home), platform: 'win32' }
  const linkTo = (file) =>
    linkOf(CLIENTS[1], [], { file, launcher, machine: machineOf(box), needs: { variables: [], remarks: [] } })
  expect((await linkTo('C:\\My Files\\g.json')).entry.value).toEqual({
    command: 'cmd',
    args: [
      '/d',
      '/c',
      'call',
      launcher.file,
      'gateway',
      '--config',
      'C:\\My Files\\g.json',
      '--transport',
      'stdio',
    ],
  })
  expect((await linkTo('C:\\R&D\\g.json')).obstacle).toContain('cmd.exe')
})
