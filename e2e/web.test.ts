import { once } from 'node:events'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { get } from 'node:http'
import { join } from 'node:path'
import { expect } from 'vitest'
import { WebSocket } from 'ws'
import { connectApi, socketUrl } from './support/api.ts'
import { record } from './support/recording.ts'
import { test } from './support/test.ts'

async function fetchPage(url, headers) {
  const [response] = await once(get(url, { headers, agent: false }), 'response')
  return response.resume()
}

const upgradeStatus = (url, headers) =>
  new Promise((resolve) => {
    const socket = new WebSocket(url, { headers })
    socket.on('unexpected-response', (_request, response) => resolve(response.resume().statusCode))
    socket.on('open', () => resolve(socket.terminate() ?? 101))
  })

test('the page and the API each need the token, a loopback Host and no foreign Origin', async ({ box }) => {
  const { url } = await box.ui()
  const { origin } = new URL(url)
  const statuses = async (address, headers) => [
    (await fetchPage(address, headers)).statusCode,
    await upgradeStatus(socketUrl(address), headers),
  ]
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/\?token=[\w-]{32}$/)
  expect(await statuses(url, { origin })).toEqual([200, 101])
  expect(await statuses(`${origin}/?`)).toEqual([401, 401])
  expect(await statuses(`${url}x`)).toEqual([401, 401])
  expect(await statuses(url, { origin: 'http://elsewhere.example' })).toEqual([403, 403])
  expect(await statuses(url, { origin: 'http://127.0.0.1:1' })).toEqual([403, 403])
  expect(await statuses(url, { host: 'elsewhere.example' })).toEqual([403, 403])
  const cookie = (await fetchPage(url)).headers['set-cookie'][0].split(';')[0]
  expect(await statuses(`${origin}/?`, { cookie })).toEqual([200, 401])
  expect((await fetchPage(`${origin}/..%2f..%2fpackage.json`, { cookie })).statusCode).toBe(404)
})

test('the API streams batches, and answers bad requests with errors', async ({ box }) => {
  const api = await connectApi(box, (await box.ui()).url)
  expect(await api.call('sessions.list')).toEqual([])
  record(box).call('live')
  await expect
    .poll(() => api.events.flatMap(({ data }) => data.calls).at(-1))
    .toMatchObject({ name: 'live', status: 'ok' })
  api.socket.send('not JSON')
  await expect(api.call('constructor')).rejects.toThrow('no call "constructor"')
  await expect(api.call('calls.get', { id: 'x' })).rejects.toThrow('Bad input for calls.get')
  await expect(api.call('calls.get', { id: 99 })).rejects.toMatchObject({ code: 'not-found' })
  await expect(api.call('settings.update', { retentionDays: -1 })).rejects.toMatchObject({ code: 'usage' })
  expect(await api.call('settings.update', { retentionDays: 7 })).toMatchObject({
    retentionDays: 7,
    retentionMegabytes: 5000,
  })
})

test('a page can save a mock of megabytes', async ({ box }) => {
  const [file, start] = [join(box.home, 'mocks/large.yaml'), 'format: 1\nkind: mcp\n']
  mkdirSync(join(box.home, 'mocks'), { recursive: true })
  writeFileSync(file, start)
  const api = await connectApi(box, (await box.ui()).url)
  const { stamp } = await api.call('mocks.read', { file })
  await api.call('mocks.save', { file, text: `${start}# ${'a'.repeat(2e6)}`, stamp })
  expect(readFileSync(file).length).toBe(start.length + 2_000_002)
})

test('a taken port is named', async ({ box }) => {
  const { port } = new URL((await box.ui()).url)
  const result = await box.run('ui', '--no-open', '--port', port)
  expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining(`Port ${port} is already in use`) })
})

test('--demo runs a real client and servers, which end with the app', async ({ box }) => {
  const app = await box.ui('--demo')
  const api = await connectApi(box, app.url)
  const found = async (filter) =>
    (await api.call('calls.page', { query: { filter }, offset: 0, limit: 1 })).total
  for (const filter of ['status:error', 'image/png', 'duration:>2s', 'status:cancelled'])
    await expect.poll(() => found(filter)).toBeGreaterThan(0)
  await app.peer.kill('SIGTERM')
  await expect
    .poll(async () => (await box.json('sessions')).map(({ endedAt }) => endedAt !== null))
    .toEqual([true, true])
})
