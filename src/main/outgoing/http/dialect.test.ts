import { gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { bufferFrom, bytesFrom } from '../bytes.ts'
import { keyOf, withoutSecrets } from '../dialects.ts'
import { framed, Keeper } from './content.ts'
import { usersProxy } from './variables.ts'

const SEEDED = { seed: Number(process.env.SEED ?? 1), numRuns: 200 }
const call = (url, more = {}) => ({
  protocol: 'http',
  target: 'a:80',
  request: { method: 'GET', url, ...more },
})
const cleaned = (url, more) => withoutSecrets(call(url, more)).request

test('calls that mean different things have different keys', () => {
  const calls = [
    ...['a=1&a=2', 'a=2&a=1', 'a=1%26a%3D2', 'key=ann', 'key=bob', 'page_token=1', 'page_token=2'].map(
      (query) => call(`http://a/?${query}`),
    ),
    ...['{"id":9007199254740993}', '{"id":9007199254740992}', '[1,2]', '[2,1]'].map((body) =>
      call('http://a/', { body }),
    ),
    ...['bytes=0-1', 'bytes=2-3'].map((range) => call('http://a/', { headers: { range } })),
  ]
  expect(new Set(calls.map(keyOf)).size).toBe(calls.length)
})

test('secrets go, and ordinary values stay', () => {
  expect(cleaned('http://a/', { headers: { link: '</b?page=2&sig=abc>; rel="next"' } }).headers).toEqual({
    link: '</b?page=2&sig=[REDACTED]>; rel="next"',
  })
  expect(
    cleaned('https://ann:pw@a/x?key=ann&X-Amz-Signature=ab&user[password]=p&key=0123456789abcdef01&q=a+b')
      .url,
  ).toBe('https://a/x?key=ann&X-Amz-Signature=[REDACTED]&user[password]=[REDACTED]&key=[REDACTED]&q=a+b')
  const secret = [
    'authorization',
    'x-api-key',
    'x-auth-token',
    'cookie',
    'private-token',
    'x-goog-api-key',
    'x-key',
  ]
  const ordinary = ['idempotency-key', 'www-authenticate', 'access-control-allow-credentials', 'etag']
  const headers = Object.fromEntries([...secret, ...ordinary].map((name) => [name, 'v']))
  const kept = Object.entries(cleaned('http://a/', { headers }).headers).filter(([, value]) => value === 'v')
  expect(kept.map(([name]) => name)).toEqual(ordinary)
})

test('cleaning twice changes nothing more, and no message changes its length', () => {
  const words = [
    'password',
    'token',
    '=',
    '&',
    '?',
    '#',
    '"',
    ':',
    '%',
    '%22',
    '+',
    ' ',
    'x1',
    '\r\n',
    '\n\x08',
    'é',
    '[REDACTED]',
  ]
  const texts = fc.array(fc.constantFrom(...words), { maxLength: 12 }).map((each) => each.join(''))
  fc.assert(
    fc.property(texts, texts, (query, body) => {
      const message = Buffer.from(body)
      const once = withoutSecrets(call(`http://a/?${query}`, { body, messages: [bytesFrom(message)] }))
      expect(withoutSecrets(once)).toEqual(once)
      expect(bufferFrom(once.request.messages[0])).toHaveLength(message.length)
    }),
    { ...SEEDED, numRuns: 2000 },
  )
})

test('gRPC messages are found however they are split, and garbage is only kept', () => {
  const kept = (bytes, step) => {
    const keeper = new Keeper([['grpc-encoding', 'gzip']], true)
    for (let at = 0; at < bytes.length; at += step) keeper.add(bytes.subarray(at, at + step))
    return keeper.content()
  }
  const bytes = fc.uint8Array().map((each) => Buffer.from(each))
  fc.assert(
    fc.property(bytes, bytes, fc.integer({ min: 1, max: 9 }), (first, second, step) => {
      const stream = Buffer.concat([framed(first), framed(gzipSync(second)).fill(1, 0, 1)])
      expect(kept(stream, step).messages.map(bufferFrom)).toEqual([first, second])
      const garbage = framed(Buffer.concat([Buffer.from('no gzip'), first])).fill(1, 0, 1)
      expect(bufferFrom(kept(garbage, step).body)).toEqual(garbage)
    }),
    SEEDED,
  )
})

test.for([
  ['api.shop.test', '.shop.test', false],
  ['api.shop.test', 'other.test, SHOP.test:443', false],
  ['api.shop.test', 'shop.test:80 hop.test', true],
  ['10.1.2.3', '10.0.0.0/8', false],
  ['11.1.2.3', '10.0.0.0/8,::/0,11.0.0.0/99', true],
  ['fd00::1', '[fd00::1]', false],
  ['localhost', '', false],
])("%s with NO_PROXY=%s goes through the user's proxy: %s", ([host, NO_PROXY, isProxied]) => {
  const proxy = usersProxy({ HTTPS_PROXY: 'proxy.test:3128', NO_PROXY }, { isSecure: true, host, port: 443 })
  expect(proxy?.href).toBe(isProxied ? 'http://proxy.test:3128/' : undefined)
})
