// Who and what a listener lets in.
import { once } from 'node:events'
import { gzipSync } from 'node:zlib'
import { expect } from 'vitest'
import { filesHolding } from '../support/files.ts'
import { answerTo, begin, INITIALIZE, listening, post, POST_HEADERS, send } from '../support/front.ts'
import { mockUpstream, rpc } from '../support/mock-upstream.ts'
import { test } from '../support/test.ts'

const LIMIT = 128 * 2 ** 20

async function guarding(box, ...flags) {
  const upstream = await mockUpstream(box)
  return { ...(await listening(box, 'http', '--upstream', upstream.url, ...flags)), seen: upstream.seen }
}

test('a foreign Host or Origin is refused', async ({ box }) => {
  const { url, seen } = await guarding(box)
  const { port, hostname } = new URL(url)
  expect(hostname).toBe('127.0.0.1')
  for (const headers of [
    { host: `foreign.example:${port}` },
    { host: `localhost.foreign.example:${port}`, origin: `http://localhost.foreign.example:${port}` },
    { origin: 'https://foreign.example' },
    { origin: 'http://127.0.0.1.foreign.example' },
    { origin: 'null' },
    { 'sec-fetch-site': 'cross-site' },
  ])
    expect({ headers, status: (await post(url, INITIALIZE, headers)).status }).toEqual({
      headers,
      status: 403,
    })
  expect((await post(new URL('/elsewhere', url), INITIALIZE)).status).toBe(404)
  expect(seen).toEqual([])
  for (const headers of [{ host: `localhost:${port}` }, { origin: 'http://localhost:6274' }])
    expect((await post(`${url}/`, INITIALIZE, headers)).status).toBe(200)
})

test('a token is required once set, and goes no further', async ({ box }) => {
  const token = 'made-up-listener-token'
  const { url, seen, peer } = await guarding(box, '--token', token)
  for (const headers of [{}, { authorization: 'Bearer wrong' }, { authorization: `Bearer ${token}x` }]) {
    expect(await post(url, INITIALIZE, headers)).toMatchObject({
      status: 401,
      headers: { 'www-authenticate': 'Bearer' },
    })
    expect((await send(url, 'GET', headers)).status).toBe(401)
  }
  expect((await post(url, INITIALIZE, { authorization: `Bearer ${token}` })).status).toBe(200)
  expect(seen.map(({ headers }) => headers.authorization)).toEqual([undefined])
  expect(filesHolding(box.home, token)).toEqual([])
  expect(peer.stderr).not.toContain(token)
})

test('listening beyond loopback needs a token', async ({ box }) => {
  const { code, stderr } = await box.run('--transport', 'http', '--bind', '0.0.0.0', '--', 'server')
  expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining('needs --token') })
})

test('a taken port is named', async ({ box }) => {
  const { port } = await mockUpstream(box)
  const { code, stderr } = await box.run('--transport', 'sse', '--port', String(port), '--', 'server')
  expect({ code, stderr }).toEqual({
    code: 1,
    stderr: expect.stringContaining(`Port ${port} is already in use`),
  })
})

test('a request over the limit is refused before its end', async ({ box }) => {
  const { url, seen } = await guarding(box)
  const headers = { ...POST_HEADERS, connection: 'keep-alive' }
  const declared = begin(url, 'POST', { ...headers, 'content-length': LIMIT + 1 })
  declared.flushHeaders()
  const replies = [await answerTo(declared)]

  const chunked = begin(url, 'POST', headers)
  const refusal = answerTo(chunked)
  const megabyte = Buffer.alloc(2 ** 20, ' ')
  for (let sent = 0; sent < LIMIT; sent += megabyte.length)
    if (!chunked.write(megabyte)) await once(chunked, 'drain')
  chunked.write(' ')
  replies.push(await refusal)

  const zipped = { ...headers, 'content-encoding': 'gzip' }
  replies.push(await send(url, 'POST', zipped, Buffer.concat(Array(129).fill(gzipSync(megabyte)))))
  for (const reply of replies) {
    expect(reply.status).toBe(413)
    expect((await reply.messages())[0].error.message).toContain('128 MB')
    reply.hangUp()
  }
  expect((await send(url, 'POST', zipped, 'not gzip')).status).toBe(400)
  expect((await send(url, 'POST', zipped, gzipSync(rpc(INITIALIZE)))).status).toBe(200)
  expect(seen.map(({ body }) => body)).toEqual([rpc(INITIALIZE)])
})
