// A server's outgoing calls in its session: by flag, and by its switch.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { describe, expect } from 'vitest'
import { callsById, idsOfCalls } from '../../src/main/store/calls.ts'
import { listSessions } from '../../src/main/store/sessions.ts'
import { listen } from '../../src/main/system/addresses.ts'
import { connectApi } from '../support/api.ts'
import { gatewayArgs } from '../support/gateway.ts'
import { freePort } from '../support/ports.ts'
import { openStore } from '../support/recording.ts'
import { hasRedis, startRedis } from '../support/redis.ts'
import { fixture } from '../support/sandbox.ts'
import { legacyClient } from '../support/sdk.ts'
import { test } from '../support/test.ts'

const SERVER = fixture('calling-server.js')

const use = async (peer, tool, input) => (await peer.call(tool, input)).result.structuredContent.value

async function setUp(box) {
  const [redis, port] = await Promise.all([startRedis(box), freePort()])
  const { read } = openStore(box)
  const calls = (filter, session) => read((db) => callsById(db, idsOfCalls(db, { filter, session })))
  return {
    spec: `redis:${port}:127.0.0.1:${redis.port}`,
    echo: (word) => ({ port, commands: [['ECHO', word]] }),
    /** Oldest first. */
    sessions: () => read(listSessions).toReversed(),
    /** Each outgoing call of a session, with the tool that it is under. */
    nested: ({ id }) =>
      calls('is:outgoing', id).map(
        ({ method, summary, parent }) =>
          `${method} ${summary} < ${calls(`id:${parent.id}`)[0].name} ${parent.basis}`,
      ),
  }
}

describe.skipIf(!hasRedis)('with a real Redis', () => {
  test("a wrapper records its server's calls, and takes the port over from another copy", async ({ box }) => {
    const { spec, echo, sessions, nested } = await setUp(box)
    const api = createServer((_, response) => response.end('pong'))
    const url = `http://127.0.0.1:${await listen(api, '127.0.0.1', 0)}/ping?key=query-value`
    box.defer(() => api.close())
    const first = box.start(['--tcp', spec, '--', ...SERVER])
    await first.initialize()
    const second = box.start(['--tcp', spec, '--', ...SERVER])
    expect(await use(first, 'curl', { args: [url] })).toBe('pong')
    await second.initialize()
    expect(second.stderr).toContain('is already in use')
    expect(sessions().map(({ capture }) => capture)).toEqual([
      { byFlag: true, tcp: [spec], problem: null },
      { byFlag: true, tcp: [spec], problem: expect.stringContaining('another copy of this server') },
    ])
    expect(await use(first, 'redis', echo('one'))).toEqual(['one'])

    await first.end()
    await expect.poll(() => sessions()[1].capture.problem).toBeNull()
    expect(await use(second, 'redis', echo('two'))).toEqual(['two'])
    await second.end()
    expect(sessions().map(nested)).toEqual([
      ['http ?key=[REDACTED] < curl inferred', 'redis one < redis inferred'],
      ['redis two < redis inferred'],
    ])
    // Nothing else listens on the port, so the copy that a replay starts must.
    const replay = await box.run('replay', 'last', '--yes')
    expect([replay.code, nested(sessions()[2])]).toEqual([0, ['redis two < redis inferred']])
  })

  test('the switch is obeyed at each start, by wrappers, routes and the gateway', async ({ box }) => {
    const [{ spec, echo, sessions, nested }, { url }] = await Promise.all([setUp(box), box.ui()])
    const { call } = await connectApi(box, url)
    const set = (enabled, tcp = [spec]) => call('outgoing.set', { server: 'shop', enabled, tcp })
    await expect(set(true, ['redis:1'])).rejects.toThrow('PROTOCOL:LISTEN_PORT:HOST:PORT')
    const wrapper = box.start(['--name', 'shop', '--', ...SERVER])
    await wrapper.initialize()
    const [{ id: session, capture }] = sessions()
    expect(capture).toBeUndefined()

    await set(true)
    for (const word of ['one', 'two']) {
      await call('live.restart', { session })
      expect(await use(wrapper, 'redis', echo(word))).toEqual([word])
    }
    expect(sessions()[0].capture).toEqual({ byFlag: false, tcp: [spec], problem: null })
    expect(await set(false)).toEqual({ enabled: false, tcp: [spec] })
    await call('live.restart', { session })
    expect(await use(wrapper, 'redis', echo('off'))).toContain('ECONNREFUSED')
    expect(sessions()[0].capture).toBeUndefined()

    await set(true)
    const gateway = box.start(gatewayArgs(box, { shop: SERVER }))
    await gateway.initialize()
    await gateway.call('execute', {
      script: `result(shop.redis({ port = ${echo().port}, commands = { { "ECHO", "inner" } } }):await())`,
    })
    await gateway.end()

    const route = await call('routes.save', {
      route: { name: 'shop', server: { kind: 'command', command: SERVER } },
    })
    const transports = [1, 2].map(() => new StreamableHTTPClientTransport(new URL(route.url)))
    const clients = [await legacyClient(box, transports[0]), await legacyClient(box, transports[1])]
    for (const [index, client] of clients.entries())
      await client.callTool({ name: 'redis', arguments: echo(`copy-${index}`) })
    await transports[0].terminateSession()
    await expect.poll(() => sessions().at(-2).ending).not.toBeNull()
    await clients[1].callTool({ name: 'redis', arguments: echo('alone') })
    expect(
      sessions()
        .filter(({ name }) => name === 'shop')
        .map(nested),
    ).toEqual([
      ['redis one < redis inferred', 'redis two < redis inferred'],
      ['redis inner < redis inferred'],
      ['redis copy-0 < redis uncertain'],
      ['redis copy-1 < redis uncertain', 'redis alone < redis inferred'],
    ])
  })
})

test('what cannot be recorded is said, and MCP still flows', async ({ box }) => {
  const refusals = await Promise.all([
    box.run('--outgoing', '--upstream', 'http://127.0.0.1:1/mcp'),
    box.run('--tcp', 'mongo:1:localhost:2', '--', ...SERVER),
  ])
  expect(refusals).toMatchObject([
    { code: 2, stderr: expect.stringContaining('--outgoing needs a command') },
    { code: 2, stderr: expect.stringContaining('redis, postgres, mysql') },
  ])
  mkdirSync(box.home)
  writeFileSync(join(box.home, 'outgoing.json'), '{"format": 2}')
  writeFileSync(join(box.home, 'outgoing'), 'a file in the place of the certificates')
  const port = await freePort()
  const peer = box.start(['--tcp', `redis:${port}:localhost:${port}`, '--', ...SERVER])
  expect((await peer.initialize()).result.serverInfo.name).toBe('calling')
  expect(await peer.end()).toBe(0)
  expect(peer.stderr).toMatch(/outgoing.json cannot be used: a newer Sluice.*would connect to itself/s)
  expect(peer.stderr).toContain('HTTP calls are not recorded: Cannot keep the certificates')
  expect(readFileSync(join(box.home, 'outgoing.json'), 'utf8')).toBe('{"format": 2}')
  expect((await box.run('frames', '--session', 'last')).stdout).toContain(
    'Calls to redis are not recorded here.',
  )
})
