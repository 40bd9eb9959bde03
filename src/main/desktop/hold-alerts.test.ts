import { expect, test } from 'vitest'
import { alertOnHolds } from './hold-alerts.ts'

test('each waiting call has one plain notification, and counts in the badge', () => {
  const log = []
  const update = alertOnHolds({
    notify(id, { body }) {
      log.push(body)
      return () => log.push(`${id} gone`)
    },
    setBadge: (count) => log.push(count),
  })
  const base = { kind: 'approval', status: 'pending', client: 'Editor', server: 'shop', method: 'tools/call' }
  const call = { ...base, id: 'a', tool: '<b>pay', arguments: '{"card":"4242"}' }
  const read = { ...base, id: 'b', kind: 'breakpoint', method: 'resources/read', tool: 'file:///private' }
  update([call])
  update([read, call])
  update([read, { ...call, status: 'expired' }])
  expect(log).toEqual(['Editor wants to run  b pay on shop.', 1, 'resources/read on shop', 2, 'a gone', 1])
})
