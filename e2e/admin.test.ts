import { createHmac } from 'node:crypto'
import { readFileSync, statSync, writeFileSync } from 'node:fs'
import { createServer, request } from 'node:http'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { afterEach, describe, expect, vi } from 'vitest'
import { startAdminApi } from '../src/main/admin/admin-api.ts'
import { sendWebhook } from '../src/main/admin/webhook.ts'
import { Holds } from '../src/main/state/holds.ts'
import { listen } from '../src/main/system/addresses.ts'
import { createLog } from '../src/main/system/log.ts'
import { MASK } from '../src/shared/secrets.ts'
import { newHold, stateIn } from './support/state.ts'
import { isWindows, test } from './support/test.ts'

const ARGUMENTS = '{"order":9007199254740993,\n"password":"hunter2"}'
const SHOWN = `"arguments":{"order":9007199254740993,"password":"${MASK}"}`

afterEach(() => vi.unstubAllEnvs())

async function admin(box, options = {}) {
  const holds = new Holds(stateIn(box))
  const api = await startAdminApi(holds, {
    home: box.home,
    address: '127.0.0.1:0',
    needsToken: false,
    ...options,
  })
  box.defer(() => api.close())
  const send = (method, path, body = '', headers = {}) =>
    new Promise((resolve, reject) => {
      const read = (reply) =>
        void text(reply).then(
          (raw) => resolve({ status: reply.statusCode, raw, json: JSON.parse(raw) }),
          reject,
        )
      request(api.url + path, { method, headers, agent: false }, read)
        .on('error', reject)
        .end(body)
    })
  return { holds, send, url: api.url }
}

describe('the admin API', () => {
  test('lists, shows and decides, and the first decision stands', async ({ box }) => {
    const { holds, send } = await admin(box)
    const [first, second] = [
      await holds.create(newHold({ arguments: ARGUMENTS })),
      await holds.create(newHold()),
    ]
    expect((await send('GET', `/api/pending/${first.id}`)).raw).toContain(SHOWN)
    const approved = await send('POST', `/api/approve/${first.id}`, '{"actor":"ann"}')
    expect(approved).toMatchObject({ status: 200, json: { status: 'approved', actor: 'ann' } })
    expect(await send('POST', `/api/deny/${first.id}`)).toEqual(approved)
    expect((await send('GET', '/api/pending')).json).toMatchObject([
      { id: second.id, expiresAt: new Date(second.expiresAt).toISOString() },
    ])
    await send('POST', `/api/deny/${second.id}`, '{"reason":"Not today."}')
    expect(await holds.get(second.id)).toMatchObject({ status: 'denied', reason: 'Not today.' })
  })

  test('refuses what is over, unknown or malformed, and decides nothing', async ({ box }) => {
    const { holds, send } = await admin(box)
    const [waiting, expired, cancelled] = await Promise.all(
      [{}, { expiresAt: Date.now() - 1 }, {}].map((fields) => holds.create(newHold(fields))),
    )
    await holds.cancel(cancelled.id, 'gone')
    const approve = `/api/approve/${waiting.id}`
    for (const [status, ...call] of [
      [409, 'POST', `/api/approve/${expired.id}`],
      [409, 'POST', `/api/deny/${expired.id}`],
      [409, 'POST', `/api/approve/${cancelled.id}`],
      [404, 'POST', '/api/approve/nothing'],
      [404, 'GET', '/api/pending/nothing'],
      [404, 'GET', '/'],
      [405, 'GET', approve],
      [400, 'POST', approve, '{"actor":'],
      [400, 'POST', approve, '{"actor":5}'],
      [413, 'POST', approve, ' '.repeat(64_001)],
      [403, 'POST', approve, '', { host: 'other.example' }],
      [403, 'POST', approve, '', { origin: 'http://localhost:3000' }],
    ])
      expect(await send(...call), JSON.stringify(call.slice(0, 2))).toMatchObject({
        status,
        json: { error: expect.any(String) },
      })
    expect((await holds.get(waiting.id)).status).toBe('pending')
  })

  test('needs the token of the data folder, or that of the environment', async ({ box }) => {
    const statusWith = async ({ send }, token) =>
      (await send('GET', '/api/pending', '', token ? { authorization: `Bearer ${token}` } : {})).status
    vi.stubEnv('SLUICE_ADMIN_TOKEN', '')
    const first = await admin(box, { needsToken: true })
    const file = join(box.home, 'admin-token')
    const token = readFileSync(file, 'utf8').trim()
    expect(isWindows || (statSync(file).mode & 0o777) === 0o600).toBe(true)
    expect([
      await statusWith(first, ''),
      await statusWith(first, 'wrong'),
      await statusWith(first, token),
    ]).toEqual([401, 401, 200])
    expect(await statusWith(await admin(box, { needsToken: true }), token)).toBe(200)
    writeFileSync(file, '\n')
    await expect(admin(box, { needsToken: true })).rejects.toThrow('it is empty')
    vi.stubEnv('SLUICE_ADMIN_TOKEN', 'chosen')
    const last = await admin(box, { needsToken: true })
    expect([await statusWith(last, token), await statusWith(last, 'chosen')]).toEqual([401, 200])
  })

  test('says why it cannot start', async ({ box }) => {
    const { host, port } = new URL((await admin(box)).url)
    await expect(admin(box, { address: host })).rejects.toThrow(`Port ${port} is already in use`)
    await expect(admin(box, { address: '0.0.0.0:0' })).rejects.toThrow('needs its token')
    await expect(admin(box, { address: 'localhost' })).rejects.toThrow('HOST:PORT')
  })
})

/** Announces a hold to a receiver that answers with these statuses in turn; 0 hangs up. */
async function announce(box, statuses, secretEnv) {
  const [received, warnings] = [[], []]
  const server = createServer((incoming, response) => {
    void text(incoming).then((body) => {
      const status = statuses[received.push({ body, headers: incoming.headers }) - 1]
      if (status) response.writeHead(status, { location: '/elsewhere' }).end()
      else response.destroy()
    })
  })
  box.defer(() => server.close().closeAllConnections())
  const url = `http://127.0.0.1:${await listen(server, '127.0.0.1', 0)}/private-path`
  const hold = await new Holds(stateIn(box)).create(newHold({ arguments: ARGUMENTS }))
  await sendWebhook(
    { url, secretEnv },
    hold,
    createLog('warn', (line) => warnings.push(line)),
  )
  return { hold, received, warnings }
}

describe('a webhook', () => {
  test('is signed over its exact body, and sent again after a failure', async ({ box }) => {
    vi.stubEnv('HOOK_SECRET', 'shared')
    const { hold, received, warnings } = await announce(box, [0, 503, 204], 'HOOK_SECRET')
    expect([received.length, warnings]).toEqual([3, []])
    const { body, headers } = received[2]
    expect(headers['x-sluice-signature']).toBe(
      `sha256=${createHmac('sha256', 'shared').update(body).digest('hex')}`,
    )
    expect(JSON.parse(body)).toMatchObject({ type: 'approval_requested', approval: { id: hold.id } })
    expect(body).toContain(SHOWN)
  })

  test('follows no redirect, and keeps its path out of the log', async ({ box }) => {
    const { received, warnings } = await announce(box, [307, 200], undefined)
    expect(received.map(({ headers }) => headers['x-sluice-signature'])).toEqual([undefined])
    expect(warnings).toEqual([expect.stringContaining('HTTP 307')])
    expect(warnings[0]).not.toContain('private-path')
  })

  test('is not sent without the secret that it names', async ({ box }) => {
    const { received, warnings } = await announce(box, [200], 'NO_SUCH_SECRET')
    expect([received, warnings]).toEqual([[], [expect.stringContaining('NO_SUCH_SECRET')]])
  })
})
