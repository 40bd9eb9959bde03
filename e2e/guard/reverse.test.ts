// Policy in the reverse proxy, where clients without a session share ids and an answer may never come.
import { beforeEach, expect } from 'vitest'
import { approver, policyFlags, rules, textOf } from '../support/guarded.ts'
import { behave, mockUpstream, rpc } from '../support/mock-upstream.ts'
import { send, startReverseProxy, toolCall } from '../support/remote.ts'
import { awayFromTurnOf, test } from '../support/test.ts'

beforeEach(() => awayFromTurnOf('day'))

test('an answer settles its own request, and a call that may have run keeps its quota', async ({ box }) => {
  const upstream = await mockUpstream(box, (visit) => {
    if (visit.tool === 'lost') return visit.hangUp()
    if (visit.tool === 'busy') return visit.send(429, 'Slow down')
    return visit.message.method === 'tools/list' ? undefined : behave(visit)
  })
  const tools = { lost: rules({ rate_limit: '1/day' }), busy: rules({ idempotent_window: '1m' }) }
  const proxy = await startReverseProxy(box, upstream.url, policyFlags(box, { hide: ['secret'], tools }))

  const listing = send(proxy.url, rpc({ id: 1, method: 'tools/list' }))
  await expect.poll(() => upstream.seen).toHaveLength(1)
  await send(proxy.url, rpc({ id: 1, method: 'ping' }), { 'content-type': 'application/json; charset=utf-7' })
  upstream.seen[0].answer({ tools: [{ name: 'secret' }, { name: 'open' }] })
  expect(JSON.parse((await listing).text).result.tools).toEqual([{ name: 'open' }])
  expect(upstream.seen[1].headers['content-type']).toBe('application/json')

  expect(textOf(await proxy.call('lost'))).toContain('closed the connection')
  expect(textOf(await proxy.call('lost'))).toContain('Rate limit')
  for (const id of [5, 6]) expect((await send(proxy.url, toolCall(id, 'busy'))).status).toBe(429)
})

test('a cancellation finds its held call after a twin client has shaken hands', async ({ box }) => {
  const upstream = await mockUpstream(box)
  const proxy = await startReverseProxy(
    box,
    upstream.url,
    policyFlags(box, { tools: { write: rules({ action: 'require_approval' }) } }),
  )
  const { holds, next } = approver(box)
  const shakeHands = () => send(proxy.url, rpc({ id: 0, method: 'initialize', params: {} }))
  await shakeHands()
  const call = send(proxy.url, toolCall(1, 'write'))
  const { id } = await next()
  await shakeHands()
  await send(proxy.url, rpc({ method: 'notifications/cancelled', params: { requestId: 1 } }))
  expect((await call).text).toContain('cancelled')
  expect(await holds.get(id)).toMatchObject({ status: 'cancelled' })
  expect(upstream.callsOf('write')).toEqual([])
})
