// Servers behind the gateway that fail, hang or never finish.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { call, clientOf, fleetOf, namesIn, request } from '../support/fleet.ts'
import { findingsIn } from '../support/gateway.ts'
import { behave, INITIALIZE_RESULT, mockUpstream, sseEvent } from '../support/mock-upstream.ts'
import { fixture, script } from '../support/sandbox.ts'
import { isRunning, test } from '../support/test.ts'

test('a server that fails says why, leaves the others working, and is tried again', async ({ box }) => {
  const go = join(box.folder, 'go')
  const slow = `const wait = setInterval(() => {
    if (require('fs').existsSync(${JSON.stringify(go)})) clearInterval(wait), import(${JSON.stringify(import.meta.resolve('../fixtures/raw-server.js'))})
  }, 20)`
  const servers = {
    absent: ['no-such-command'],
    dies: {
      to: script('console.error("bad", process.env.API_KEY); process.exit(3)'),
      env: { API_KEY: 'hunter22' },
    },
    slow: script(slow),
  }
  const fleet = await fleetOf(box, servers, {
    times: { patienceMs: 50, shortPatienceMs: 50, limitMs: 100_000 },
  })
  const client = clientOf(fleet)
  await expect(call(client.absent, 'any')).rejects.toThrow('command not found')
  await expect(call(client.dies, 'any')).rejects.toThrow('code 3. Its last stderr: bad [REDACTED]')
  await expect(client.slow.about()).rejects.toThrow('may still be starting')
  writeFileSync(go, '')
  await expect.poll(() => client.heard).toContain('slow tools')

  const json = '{"content":[],"structuredContent":{"n":9007199254740993}}'
  expect(await request(client.slow, 'tools/call', { name: 'raw', arguments: { json } })).toEqual({
    result: json,
  })
  for (const odd of ['"done"', '[1]', 'null'])
    expect(await call(client.slow, 'raw', { json: odd })).toBe(`The server's result is not an object: ${odd}`)
  const params = '{"name":"mirror","arguments":{"n":9007199254740993},"_meta":{"progressToken":"theirs"}}'
  expect((await request(client.slow, 'tools/call', params)).result).toMatch(/9007199254740993}}}/)
  expect(await call(client.slow, 'blob', { bytes: 400_000 })).toHaveLength(400_000)

  await expect(call(client.slow, 'exit', { code: 4 })).rejects.toThrow('exited with code 4')
  await expect(client.slow.list('tools')).rejects.toThrow('exited with code 4')
  await expect.poll(() => namesIn(client.slow)).toContain('echo')
  const { pid } = JSON.parse(await call(client.slow, 'surroundings'))
  const hanging = call(client.slow, 'hang').catch(String)
  await fleet.close()
  expect(await hanging).toContain('has ended')
  expect(isRunning(pid)).toBe(false)
  await expect(client.slow.about()).rejects.toThrow('has ended')
  expect(findingsIn(box)).toContainEqual(expect.stringMatching(/^dies /))
})

test('endless rounds and lists are cut off, and a subscription that ends is opened again', async ({
  box,
}) => {
  const upstream = await mockUpstream(box, (visit) => {
    const { id, method, params } = visit.message
    if (!method || method === 'initialize') return visit.send(400)
    if (method === 'server/discover')
      return visit.answer({
        supportedVersions: ['2026-07-28'],
        capabilities: { tools: { listChanged: true } },
      })
    if (method === 'tools/call')
      return visit.answer({ resultType: 'input_required', inputRequests: { a: { method: 'roots/list' } } })
    const _meta = { 'io.modelcontextprotocol/subscriptionId': id }
    const acknowledged = { _meta, notifications: params.notifications }
    return visit.stream(
      sseEvent({ method: 'notifications/subscriptions/acknowledged', params: acknowledged }),
    )
  })
  const times = { patienceMs: 100_000, shortPatienceMs: 100_000, limitMs: 100_000 }
  const servers = { endless: upstream.url, lister: fixture('listing-server.js', 'endless') }
  const { endless, lister, heard } = clientOf(await fleetOf(box, servers, { times }))
  expect(await call(endless, 'asks')).toMatch('after 20 rounds')
  expect(upstream.callsOf('asks').at(-1).message.params).toMatchObject({
    inputResponses: { a: { roots: [] } },
  })
  expect(upstream.callsOf('asks')[0].body).toContain(
    'Capabilities":{"sampling":{},"elicitation":{"form":{}}}',
  )
  await expect(lister.list('tools')).rejects.toThrow('has not ended after 1000 pages')
  expect(heard).toEqual([])
  upstream.seen.find(({ message }) => message.method === 'subscriptions/listen').hangUp()
  await expect.poll(() => heard).toEqual(['endless tools'])
})

test('a handshake that hangs is given up', async ({ box }) => {
  const silent = await mockUpstream(box, () => {})
  const times = { patienceMs: 60_000, shortPatienceMs: 60_000, limitMs: 30 }
  const { hung } = clientOf(await fleetOf(box, { hung: silent.url }, { times }))
  await expect(hung.about()).rejects.toThrow('did not answer its handshake within 30')
})

test('a server that hangs is waited for once, whichever list or client asks next', async ({ box }) => {
  let hangs = /./
  const upstream = await mockUpstream(box, (visit) => {
    const { method = '' } = visit.message
    if (hangs.test(method)) return undefined
    const capabilities = { tools: {}, prompts: {} }
    return method === 'initialize'
      ? visit.answer({ ...INITIALIZE_RESULT, capabilities }, { 'mcp-session-id': 'one' })
      : behave(visit)
  })
  const times = { patienceMs: 1, shortPatienceMs: 1, limitMs: 1e7 }
  const fleet = await fleetOf(box, { hung: upstream.url }, { times })
  const listed = (kind, patienceMs) => {
    times.patienceMs = patienceMs
    const { hung } = clientOf(fleet)
    return { atOnce: () => hung.list(kind), onceStarted: () => call(hung, 'any').then(() => hung.list(kind)) }
  }
  // The second wait of each pair would outlast the test, if it were a full one.
  await expect(listed('tools', 1).atOnce()).rejects.toThrow('may still be starting')
  await expect(listed('tools', 1e7).atOnce()).rejects.toThrow('may still be starting')
  hangs = /list/
  await expect(listed('tools', 1).onceStarted()).rejects.toThrow('tools/list')
  await expect(listed('prompts', 1e7).onceStarted()).rejects.toThrow('prompts/list')
  hangs = /prompts/
  const { hung } = clientOf(fleet)
  await expect.poll(() => hung.list('tools').catch(String)).toEqual([])
  await expect(hung.list('prompts')).rejects.toThrow('prompts/list')
  expect(await listed('tools', 1e7).atOnce()).toEqual([])
})
