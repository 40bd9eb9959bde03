import { mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { expect } from 'vitest'
import { connectApi } from './support/api.ts'
import { mockUpstream } from './support/mock-upstream.ts'
import { fixture } from './support/sandbox.ts'
import { legacyClient } from './support/sdk.ts'
import { isRunning, isWindows, test } from './support/test.ts'

const REFUSED = { cause: { code: 'ECONNREFUSED' } }

async function launch(box) {
  const { peer, url } = await box.ui()
  const api = await connectApi(box, url)
  return { ...api, peer, save: (route, replaces) => api.call('routes.save', { route, replaces }) }
}

const remote = (name, url, rest) => ({ name, server: { kind: 'remote', url }, ...rest })
const fileOf = (box) => join(box.home, 'routes.json')

async function callThrough(box, { url, config }, name) {
  const Transport = config.transport === 'sse' ? SSEClientTransport : StreamableHTTPClientTransport
  const client = await legacyClient(box, new Transport(new URL(url)))
  return (await client.callTool({ name })).content[0].text
}

test('a route records calls, stops, starts, and is back on its URL at the next launch', async ({ box }) => {
  const upstream = await mockUpstream(box)
  const app = await launch(box)
  const route = await app.save({
    name: 'docs',
    server: { kind: 'remote', url: `${upstream.url}?key=hush`, headers: { 'X-Team': 'blue' } },
  })
  expect(route).toMatchObject({ state: 'running', target: `${upstream.url}?key=[REDACTED]` })
  expect(await callThrough(box, route, 'first')).toBe('first')
  expect(upstream.callsOf('first')[0].headers['x-team']).toBe('blue')
  const recorded = () => app.call('calls.page', { query: { filter: 'tool:first' }, offset: 0, limit: 9 })
  await expect.poll(recorded).toMatchObject({ rows: [{ server: 'docs', status: 'ok' }] })
  if (!isWindows) expect(statSync(fileOf(box)).mode & 0o777).toBe(0o600)

  const stopped = await app.call('routes.setRunning', { name: 'docs', running: false })
  expect(stopped).toMatchObject({ state: 'stopped', url: route.url })
  await expect.poll(() => fetch(route.url).catch((error) => error)).toMatchObject(REFUSED)
  expect(await app.call('routes.setRunning', { name: 'docs', running: true })).toEqual(route)
  expect(await callThrough(box, route, 'second')).toBe('second')

  await app.save(remote('resting', upstream.url))
  const resting = await app.call('routes.setRunning', { name: 'resting', running: false })
  await app.peer.kill()
  const next = await launch(box)
  expect(await next.call('routes.list')).toEqual([route, resting])
  expect(await callThrough(box, route, 'third')).toBe('third')

  expect(await next.save({ ...route.config, name: 'renamed' }, 'docs')).toMatchObject({
    state: 'running',
    url: route.url,
  })
  await next.call('routes.delete', { name: 'renamed' })
  await expect.poll(() => next.events.findLast(({ event }) => event === 'routes').data).toEqual([resting])
  await expect.poll(() => fetch(route.url).catch((error) => error)).toMatchObject(REFUSED)
})

test('commands get their folder and variables, and end with their route or the app', async ({ box }) => {
  const app = await launch(box)
  mkdirSync(join(box.folder, 'work'))
  const server = {
    kind: 'command',
    command: fixture('raw-server.js', 'two words'),
    cwd: '~/work',
    env: { COLOUR: 'teal' },
  }
  const pids = {}
  for (const transport of ['http', 'sse']) {
    const route = await app.save({ name: transport, transport, server })
    const seen = JSON.parse(await callThrough(box, route, 'surroundings'))
    expect(seen).toMatchObject({ argv: ['two words'], cwd: join(box.folder, 'work'), env: server.env })
    pids[transport] = seen.pid
  }
  await app.call('routes.setRunning', { name: 'sse', running: false })
  await expect.poll(() => isRunning(pids.sse)).toBe(false)
  expect(isRunning(pids.http)).toBe(true)
  await app.peer.kill('SIGTERM')
  await expect.poll(() => isRunning(pids.http)).toBe(false)
})

test('a taken port and bad input are explained, and change no other route', async ({ box }) => {
  const [app, squatter] = await Promise.all([launch(box), mockUpstream(box)])
  const { url, port } = squatter
  expect(await app.save(remote('one', url, { port }))).toMatchObject({
    state: 'failed',
    problem: expect.stringContaining(`Port ${port} is already in use`),
  })
  squatter.close()
  const one = await app.call('routes.setRunning', { name: 'one', running: true })
  expect(one).toMatchObject({ state: 'running', problem: null })

  const withServer = (changes) => ({ name: 'two', server: { kind: 'remote', url, ...changes } })
  for (const [route, message] of [
    [remote('one', url), 'already named "one"'],
    [remote(' ', url), 'Give the route a name'],
    [remote('t\nwo', url), 'line breaks'],
    [remote('two', url, { port }), 'belongs to the route "one"'],
    [remote('two', url, { port: 70_000 }), 'up to 65535'],
    [remote('two', '127.0.0.1/mcp'), 'must start with http'],
    [withServer({ headers: { 'X Team': 'blue' } }), "header's name"],
    [withServer({ caFile: join(box.folder, 'absent.pem') }), 'absent.pem'],
    [{ name: 'two', server: { kind: 'command', command: [] } }, 'Give the command'],
  ])
    await expect(app.save(route)).rejects.toThrow(message)
  await expect(app.call('routes.delete', { name: 'two' })).rejects.toThrow('no route "two"')
  expect(await app.call('routes.list')).toEqual([one])
})

test('an unreadable routes.json is left untouched, and its routes start once it is repaired', async ({
  box,
}) => {
  const upstream = await mockUpstream(box)
  const route = remote('mine', upstream.url)
  mkdirSync(box.home)
  writeFileSync(fileOf(box), '{"routes": [')
  const app = await launch(box)
  for (const [text, message] of [
    ['{\n"routes": [hush]}', /line 2 is not valid JSON \(invalid symbol\)$/],
    [JSON.stringify({ format: 2, paths: [] }), 'newer Sluice'],
    [JSON.stringify({ Routes: [route] }), '"Routes"'],
    [JSON.stringify({ routes: [route, route] }), 'two routes are named "mine"'],
    [JSON.stringify({ routes: [{ ...route, port: 'any' }] }), 'routes[0].port'],
  ]) {
    writeFileSync(fileOf(box), text)
    await expect(app.call('routes.list')).rejects.toThrow(message)
    await expect(app.save(remote('new', upstream.url))).rejects.toThrow('left as it is')
    expect(readFileSync(fileOf(box), 'utf8')).toBe(text)
  }

  writeFileSync(
    fileOf(box),
    `\uFEFF{\r\n// by hand\r\n"routes": [${JSON.stringify({ ...route, port: '0' })},]}`,
    'utf16le',
  )
  const [repaired] = await app.call('routes.list')
  expect(await callThrough(box, repaired, 'back')).toBe('back')

  const moved = await mockUpstream(box)
  writeFileSync(fileOf(box), readFileSync(fileOf(box), 'utf8').replace(upstream.url, moved.url))
  expect(await app.call('routes.list')).toMatchObject([{ url: repaired.url, state: 'running' }])
  await callThrough(box, repaired, 'moved')
  expect(moved.callsOf('moved')).toHaveLength(1)
})
