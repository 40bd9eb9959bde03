// Overrides that are set through the app's API, on a wrapper and on a front.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { expect } from 'vitest'
import { connectApi } from '../support/api.ts'
import { guardedServer, runs, textOf } from '../support/guarded.ts'
import { fixture } from '../support/sandbox.ts'
import { modernClient } from '../support/sdk.ts'
import { test } from '../support/test.ts'

test('overrides answer, fail and delay live calls in both eras, and end with the app', async ({ box }) => {
  const peer = box.start(['--name', 'shop', '--', ...guardedServer(box)])
  const front = box.start(['--name', 'new', '--transport', 'http', '--', ...fixture('modern-server.js')])
  const [app] = await Promise.all([box.ui(), peer.call('read', { a: 1, b: 2 })])
  const api = await connectApi(box, app.url)
  const add = (filter, effect, more) => api.call('overrides.add', { filter, effect, ...more })
  const answer = (text) => ({ kind: 'answer', text })
  const rows = async () =>
    (await api.call('calls.page', { query: { filter: 'server:shop tool:*' }, offset: 0, limit: 99 })).rows
  await expect.poll(rows).toHaveLength(1)
  const [{ id, session }] = await rows()

  for (const [filter, text, cause] of [
    ['tol:read', '{"result":{}}', 'tol'],
    ['', '{"result":{}}', 'Give a filter'],
    ['tool:read', '{"result":', 'not valid JSON'],
    ['tool:read', '{"content":[]}', 'either "result" or "error"'],
    ['tool:read', '{"result":{"token":"••••••••"}}', 'result.token holds'],
  ])
    await expect(add(filter, answer(text))).rejects.toThrow(cause)

  const result = '{"content":[{"type":"text","text":"canned"}],"n":9223372036854775805}'
  await add('tool:read', answer(`{\n"result":\n${result}}`), {
    session,
    call: { id, isForItsArguments: true },
  })
  await add('tool:read', { kind: 'tool-error', message: 'elsewhere' }, { session: 'another' })
  await add('tool:write', { kind: 'rpc-error', code: -1, message: 'no' }, { times: 2 })
  const [delay] = await add('tool:buy', { kind: 'delay', ms: 3_600_000 })
  await add('server:new tool:echo', answer(`{"result":${result}}`))
  await add('server:new method:tools/list', answer('{"result":{"tools":[]}}'))
  await add('server:new tool:add', { kind: 'tool-error', message: 'broken' })
  await add('method:ping', answer('{"result":{"isSet":true}}'))
  await expect.poll(() => peer.request('ping')).toMatchObject({ result: { isSet: true } })

  for (const late of ['cancelled', 'released'])
    peer.send({ id: late, method: 'tools/call', params: { name: 'buy', arguments: { late } } })
  expect(textOf(await peer.call('read', { b: 2, a: 1 }))).toBe('canned')
  expect(peer.lines.at(-1)).toContain(`"result":${result}`)
  expect(textOf(await peer.call('read', { a: 2 }))).toBe('run 2')
  peer.send({ method: 'notifications/cancelled', params: { requestId: 'cancelled' } })
  const writes = await Promise.all([1, 2, 3].map(() => peer.call('write')))
  expect(writes.map(textOf)).toEqual(['no', 'no', 'run 3'])
  await api.call('overrides.setEnabled', { ids: [delay.id], enabled: false })
  await peer.until(() => peer.lines.at(-1).includes('released'))
  expect(runs(box).map(([name, { late }]) => late ?? name)).toEqual(['read', 'read', 'write', 'released'])
  await expect
    .poll(async () => (await rows()).map(({ status, flags }) => [status, ...flags].join()))
    .toEqual([
      'ok',
      'cancelled,delayed',
      'ok,delayed',
      'ok,overridden',
      'ok',
      'error,overridden',
      'error,overridden',
      'ok',
    ])
  expect((await api.call('overrides.list')).slice(4).map(({ hits }) => hits)).toEqual([2, 2, 0, 1])

  const url = await front.address()
  const client = await modernClient(box, new StreamableHTTPClientTransport(new URL(url)))
  expect((await client.listTools()).tools).toEqual([])
  expect((await client.callTool({ name: 'echo', arguments: {} })).content[0].text).toBe('canned')
  expect(await client.callTool({ name: 'add', arguments: {} })).toMatchObject({ isError: true })

  await app.peer.kill()
  await expect.poll(async () => (await peer.request('ping')).result).toEqual({})
  const next = await connectApi(box, (await box.ui()).url)
  expect(await next.call('overrides.list')).toEqual([])
  expect(existsSync(join(box.home, 'intercept.json'))).toBe(false)
})
