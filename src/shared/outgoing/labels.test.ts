import { expect, test } from 'vitest'
import { labelOf, problemOf } from './labels.ts'

test("a gRPC call's label has its fields, whether or not the message looks like text", () => {
  const url = 'https://shop:443/shop.Shop/Get'
  const messages = [{ base64: 'CgRwZWFyEAI=' }, '\n\tnine long', { base64: '/w==' }]
  expect(labelOf({ protocol: 'grpc', target: 'shop:443', request: { method: 'POST', url, messages } })).toBe(
    'shop.Shop/Get { 1: "pear" 2: 2 } { 1: "nine long" } base64:/w==',
  )
})

test('a transaction fails with its first failed command', () => {
  const request = { command: ['EXEC'], queued: [['SET'], ['LPUSH']] }
  const outcomeOf = (...reply) =>
    problemOf({ protocol: 'redis', target: 'a:1', request, response: { reply } })
  expect([outcomeOf('1', { error: 'WRONGTYPE' }), outcomeOf('1', 2)]).toEqual(['WRONGTYPE', null])
})
