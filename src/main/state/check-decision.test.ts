import { expect, test } from 'vitest'
import { MASK } from '../../shared/secrets.ts'
import { checkAnswer, checkEdit } from './check-decision.ts'

const approval = (schema = {}) => ({ kind: 'approval', arguments: '{}', inputSchema: JSON.stringify(schema) })
const breakpoint = (on) => ({ kind: 'breakpoint', on, arguments: '{"jsonrpc":"2.0","id":9007199254740993}' })
const message = (rest, id = '9007199254740993') => `{"jsonrpc":"2.0","id":${id},${rest}}`
const withA = (a, rest = {}) => approval({ properties: { a }, ...rest })
const DRAFT_7 = { $schema: 'http://json-schema.org/draft-07/schema#' }

test.each([
  [approval(), '{"a":', 'not valid JSON'],
  [approval(), '[]', 'must be a JSON object'],
  [approval(), `{"a":"${MASK}"}`, 'Reveal the secrets'],
  [approval(), `{"a":"${'\\u2022'.repeat(8)}"}`, 'Reveal the secrets'],
  [approval({ additionalProperties: false }), '{"b":1}', 'additional properties ("b")'],
  [withA({ prefixItems: [{ type: 'string' }] }), '{"a":[1]}', 'a.0 must be string'],
  [withA({ items: [{ type: 'string' }] }, DRAFT_7), '{"a":[1]}', 'a.0 must be string'],
  [withA({ items: [{ type: 'string' }] }), '{"a":[1]}', 'a.0 must be string'],
  [withA({ $ref: '#/$defs/n' }, { $defs: { n: { maximum: 3 } } }), '{"a":4}', 'a must be <= 3'],
  [withA({ pattern: '^\\-\\_$' }), '{"a":"x"}', 'must match pattern'],
  [withA({ pattern: '^(a+)+$' }), `{"a":"${'a'.repeat(60)}b"}`, 'must match pattern'],
  [withA({ pattern: '^(?=a)(a+)+$' }), `{"a":"${'a'.repeat(60)}b"}`, 'could not be checked'],
  [breakpoint('request'), message('"method":"ping"', '9007199254740992'), 'keep the id'],
  [breakpoint('request'), message('"method":"ping"', '"9007199254740993"'), 'keep the id'],
  [breakpoint('request'), message('"result":{}'), 'must be a request'],
  [breakpoint('response'), message('"result":{},"error":{}'), 'must be a response'],
])('refuses edit %#', (hold, edited, cause) => {
  expect(() => checkEdit(hold, edited)).toThrow(cause)
})

test.each([
  [withA({ type: 'string', format: 'own', 'x-hint': 1 }, DRAFT_7), '{"a":"b"}'],
  [withA({ $ref: 'other.json' }), '{"a":1}'],
  [{ ...approval(), arguments: `{"a":"${MASK}"}` }, `{"a":"${MASK}","b":1}`],
  [breakpoint('request'), message('"method":"ping"')],
  [breakpoint('response'), message('"error":{"code":1,"message":"No."}')],
])('takes edit %#', (hold, edited) => {
  expect(() => checkEdit(hold, edited)).not.toThrow()
})

test('an answer by hand is an object', () => {
  expect(() => checkAnswer(breakpoint('request'), '{"content":[]}')).not.toThrow()
  expect(() => checkAnswer(breakpoint('request'), '5')).toThrow('must be a JSON object')
})
