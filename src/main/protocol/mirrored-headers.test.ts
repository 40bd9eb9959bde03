import fc from 'fast-check'
import { expect, test } from 'vitest'
import { readFrame } from './message.ts'
import { MirroredHeaders } from './mirrored-headers.ts'

const META = '"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}'
const request = (method, params) =>
  readFrame(`{"jsonrpc":"2.0","id":1,"method":"${method}","params":{${params},${META}}}`)
const call = (input) => request('tools/call', `"name":"t","arguments":${input}`)
const mirrored = (name, type = 'string') => ({ type, 'x-mcp-header': name })
const listing = (inputSchema) => ({ tools: [{ name: 't', inputSchema }] })
const STANDARD = { 'mcp-protocol-version': '2026-07-28', 'mcp-method': 'tools/call', 'mcp-name': 't' }

const mirrors = new MirroredHeaders()
mirrors.learn(
  listing({
    properties: {
      s: mirrored('S'),
      n: mirrored('N', 'integer'),
      deep: { properties: { b: mirrored('B', ['boolean', 'null']) } },
    },
  }),
)

test.for([
  ['resources/read', '"uri":"file:///a"', 'file:///a'],
  ['prompts/get', '"name":"ż"', '=?base64?xbw=?='],
  ['tasks/get', '"taskId":"7"', '7'],
  ['tools/list', '"name":"unrelated"', undefined],
])('the name of %s', ([method, params, name]) => {
  expect(mirrors.headersFor(request(method, params))).toEqual({
    ...STANDARD,
    'mcp-method': method,
    'mcp-name': name,
  })
})

test.for([
  [
    '{"s":"a b","n":4.2e1,"deep":{"b":false}}',
    { 'mcp-param-s': 'a b', 'mcp-param-n': '42', 'mcp-param-b': 'false' },
  ],
  ['{"s":"","n":9223372036854775805}', { 'mcp-param-s': '', 'mcp-param-n': '9223372036854775805' }],
  ['{"s":" a"}', { 'mcp-param-s': '=?base64?IGE=?=' }],
  ['{"s":"=?base64?YQ==?="}', { 'mcp-param-s': `=?base64?${btoa('=?base64?YQ==?=')}?=` }],
  ['{"s":null,"deep":3}', {}],
])('the headers for %s', ([input, expected]) => {
  expect(mirrors.headersFor(call(input))).toEqual({ ...STANDARD, ...expected })
})

test('any string gives a valid header that matches its body', () => {
  fc.assert(
    fc.property(fc.oneof(fc.string({ unit: 'binary' }), fc.string({ unit: 'binary-ascii' })), (s) => {
      const sent = call(JSON.stringify({ s }))
      const headers = mirrors.headersFor(sent)
      expect(new Headers(headers).get('mcp-param-s')).toBe(headers['mcp-param-s'])
      expect(mirrors.mismatch(sent, headers)).toBeUndefined()
    }),
  )
})

test.for([
  ['{"n":42}', { 'mcp-param-n': '42.0', 'mcp-param-unknown': 'x' }, 'fine'],
  ['{"n":42}', { 'mcp-param-n': '=?base64?NDI=?=' }, 'fine'],
  ['{"n":42}', { 'mcp-param-n': '42, 43' }, 'differs'],
  ['{"n":42}', { 'mcp-param-n': '"42' }, 'differs'],
  ['{"n":9223372036854775805}', { 'mcp-param-n': '9223372036854775806' }, 'differs'],
  ['{"s":"a"}', { 'mcp-param-s': 'A' }, 'differs'],
  ['{}', { 'mcp-param-s': 'a' }, 'differs'],
  ['{}', { 'mcp-name': 'other' }, 'differs'],
  ['{"s":"a"}', {}, 'missing'],
  ['{}', { 'mcp-method': undefined }, 'missing'],
  ['{"s":"a"}', { 'mcp-param-s': '=?base64?YQ?=' }, 'encoded'],
  ['{"s":"\\ufffd"}', { 'mcp-param-s': '=?base64?/w==?=' }, 'encoded'],
  ['{"s":"é"}', { 'mcp-param-s': 'é' }, 'encoded'],
])('%s with %j: %s', ([input, headers, problem]) => {
  expect(mirrors.mismatch(call(input), { ...STANDARD, ...headers }) ?? 'fine').toContain(problem)
})

test.for([
  [{ properties: { a: mirrored('two words') } }, 'no header name'],
  [{ properties: { a: mirrored('A', 'number') } }, 'not on a string'],
  [{ properties: { a: mirrored('A'), b: mirrored('a') } }, 'used twice'],
  [{ properties: { a: { items: mirrored('A') } } }, 'not on a plain property'],
  [{ anyOf: [{ properties: { a: mirrored('A') } }] }, 'not on a plain property'],
  [{ properties: { 'x-mcp-header': { default: mirrored('only data') } } }, 'fine'],
])('the annotations of %j: %s', ([schema, problem]) => {
  expect(new MirroredHeaders().learn(listing(schema)).get(0) ?? 'fine').toContain(problem)
})
