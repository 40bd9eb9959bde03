// Real clients get from a mock what they got from its server, whichever era either speaks.
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { StreamableHTTPClientTransport as ModernHttp } from '@modelcontextprotocol/client'
import { StreamableHTTPClientTransport as LegacyHttp } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { expect } from 'vitest'
import { violationsIn } from './support/findings.ts'
import { record } from './support/recording.ts'
import { fixture, official, ROOT, SLUICE } from './support/sandbox.ts'
import { direct, legacyClient, modernClient } from './support/sdk.ts'
import { isWindows, test } from './support/test.ts'

const FORMAT_1 = join(ROOT, 'e2e/fixtures/formats/mock-1/notes.yaml')

const call = (client, name, input = {}) => client.callTool({ name, arguments: input })
/** Without what only one era has. */
const bare = ({ _meta, resultType: _type, ttlMs: _ttl, cacheScope: _scope, ...rest }) => rest

async function onHttp(box, ...args) {
  const peer = box.start(['mock', 'serve', '--transport', 'http', ...args])
  box.defer(() => peer.kill('SIGTERM'))
  const url = await peer.address()
  const legacy = await legacyClient(box, new LegacyHttp(new URL(url)))
  return { peer, legacy, modern: await modernClient(box, new ModernHttp(new URL(url))) }
}

async function mocked(box, client, scenario) {
  const expected = await scenario(client)
  await client.close()
  expect(await box.run('mock', 'create', 'last', '-o', 'mock.yaml')).toMatchObject({ code: 0 })
  return expected
}

test('server-everything, in both eras and on both transports', async ({ box }) => {
  async function scenario(client) {
    const { resources } = await client.listResources()
    const results = [
      await call(client, 'echo', { message: 'ż€𝄞\n 1.10' }),
      await call(client, 'get-tiny-image'),
      await call(client, 'get-structured-content', { location: 'Chicago' }),
      await call(client, 'trigger-sampling-request', { prompt: 'hi' }),
      await call(client, 'trigger-elicitation-request'),
      await call(client, 'no-such-tool'),
      await client.listPrompts(),
      await client.listResourceTemplates(),
      await client.getPrompt({ name: 'args-prompt', arguments: { city: 'Oslo' } }),
      await client.readResource({ uri: resources[0].uri }),
      await client.getPrompt({ name: 'absent' }).catch(({ code }) => ({ code })),
    ]
    // 2026-07-28 has no `execution`, and its client drops it.
    const tools = (await client.listTools()).tools.map((tool) => ({ ...tool, execution: undefined }))
    return [resources, tools, client.getServerVersion(), client.getInstructions(), ...results.map(bare)]
  }
  const expected = await mocked(box, await legacyClient(box, box.wrapped(official('everything'))), scenario)
  expect(JSON.stringify(expected)).toContain('a sampled answer')
  const onStdio = direct(box, [process.execPath, SLUICE, 'mock', 'serve', join(box.folder, 'mock.yaml')])
  const [stdio, { peer, legacy, modern }] = await Promise.all([
    legacyClient(box, onStdio),
    onHttp(box, 'mock.yaml'),
  ])
  for (const client of [stdio, legacy, modern]) {
    const sample = client._requestHandlers.get('sampling/createMessage')
    let asked = 0
    client._requestHandlers.set('sampling/createMessage', (...args) => (asked++, sample(...args)))
    expect(await scenario(client)).toEqual(expected)
    expect(asked).toBe(1)
  }
  expect(await legacy.ping()).toEqual({})
  expect(violationsIn(box)).toEqual([])
  await peer.kill('SIGTERM')
  if (!isWindows) await peer.until(() => /^sluice: \d+ replayed, 0 missed, 0 unused$/m.test(peer.stderr))
})

test('a server of 2026-07-28, with rounds, and a real server of the other era for the misses', async ({
  box,
}) => {
  const scenario = async (client) =>
    [
      await call(client, 'deploy', { to: 'prod' }),
      await call(client, 'muse'),
      await call(client, 'add', { a: 1, b: 2 }),
    ].map(bare)
  const expected = await mocked(
    box,
    await modernClient(box, box.wrapped(fixture('modern-server.js'))),
    scenario,
  )
  const { legacy, modern } = await onHttp(
    box,
    'mock.yaml',
    '--fallback-on-miss',
    '--',
    ...fixture('raw-server.js'),
  )
  expect([await scenario(legacy), await scenario(modern)]).toEqual([expected, expected])
  expect(violationsIn(box)).toEqual([])
  expect(JSON.stringify(await call(modern, 'echo', { text: 'for real' }))).toContain('for real')
  await modern.callTool({
    name: 'echo',
    arguments: { text: 'paid' },
    _meta: { 'org.paymentauth/credential': 'spendable' },
  })
  // The real server's own session has no policy, and so keeps it.
  const { id } = (await box.json('sessions')).find(({ name }) => name.endsWith('(mock)'))
  const { stdout } = await box.run('frames', '--session', id, '--reveal')
  expect(stdout).toContain('"org.paymentauth/credential":"[REDACTED]"')
})

test('a catalogue answers what was never called', async ({ box }) => {
  await box.run('scan', '--format', 'json', '-o', 'all.json', '--', ...official('everything'))
  const { legacy, modern } = await onHttp(box, 'all.json')
  for (const client of [legacy, modern]) {
    await client.listTools()
    expect(await call(client, 'get-structured-content', { location: 'Chicago' })).toMatchObject({
      structuredContent: { temperature: 1, conditions: 'generated conditions' },
      _meta: { 'sluice/generated': true },
    })
    const uri = 'demo://resource/dynamic/text/7'
    expect((await client.readResource({ uri })).contents).toMatchObject([
      { uri, text: expect.stringContaining('Generated') },
    ])
    expect((await client.getPrompt({ name: 'simple-prompt' })).messages).toHaveLength(1)
    await expect(client.readResource({ uri: 'demo://other' })).rejects.toThrow('no entry')
  }
  expect(violationsIn(box)).toEqual([])
  expect(await call(legacy, 'echo')).toMatchObject({ isError: true })
})

test('secrets stay out of the file, and a file is not replaced unasked', async ({ box }) => {
  record(box).call('login', { user: 'ann', password: 'hunter2-x' }, { content: [] })
  const { stdout, stderr } = await box.run('mock', 'create', 'last')
  expect([stdout.includes('password: "[REDACTED]"'), stdout.includes('hunter2'), stderr]).toEqual([
    true,
    false,
    'sluice: removed 1 likely secret; --reveal keeps them\n',
  ])
  const file = join(box.folder, 'mine.yaml')
  writeFileSync(file, 'mine')
  expect(await box.run('mock', 'create', 'last', '-o', file)).toMatchObject({ code: 1 })
  expect(readFileSync(file, 'utf8')).toBe('mine')
  await box.run('mock', 'create', 'last', '-o', file, '--force', '--reveal')
  expect(readFileSync(file, 'utf8')).toContain('password: hunter2-x')
})

test('mock-1 is served whole, and the real server starts only at a miss', async ({ box }) => {
  const real = [process.execPath, '-e', 'require("fs").writeFileSync("started", "")']
  const peer = box.start([
    'mock',
    'serve',
    FORMAT_1,
    '--report',
    'r.json',
    '--fail-on-miss',
    '--fallback-on-miss',
    '--',
    ...real,
  ])
  await peer.initialize()
  const { nextCursor: cursor } = (await peer.request('tools/list')).result
  expect((await peer.request('tools/list', { cursor })).result.tools).toMatchObject([{ name: 'delete' }])
  await peer.call('read', { id: 7, token: 'whichever' })
  expect(peer.lines.at(-1)).toContain('{"revision":9223372036854775805,"score":1.10}')
  expect(existsSync(join(box.folder, 'started'))).toBe(false)
  expect((await peer.call('read', { id: 8 })).error.message).toContain('the real server did not start')
  expect(existsSync(join(box.folder, 'started'))).toBe(true)
  expect(await peer.end()).toBe(1)
  expect(JSON.parse(readFileSync(join(box.folder, 'r.json'), 'utf8'))).toMatchObject({
    replayed: 3,
    missed: 1,
    forwarded: 1,
    unusedEntries: [{ call: 'tools/call delete' }],
  })
})
