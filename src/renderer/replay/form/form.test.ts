import { expect, test } from 'vitest'
import { Json } from '../../components/json.ts'
import { syntaxFault, withMember } from './json-edit.ts'
import { strayMask, unmask } from './masks.ts'
import { misfitsOf } from './misfits.ts'
import { Schema } from './schema.ts'

const schemaOf = (schema) => new Schema(new Json(JSON.stringify(schema)))

const ORDER = schemaOf({
  type: 'object',
  required: ['id', 'to', 'size'],
  additionalProperties: false,
  properties: {
    id: { type: 'integer', minimum: 1 },
    to: { $ref: '#/$defs/Address' },
    size: { enum: ['s', 'm'], default: 'm' },
    note: { anyOf: [{ type: 'string', maxLength: 3 }, { type: 'null' }] },
    tags: { type: 'array', items: { type: 'string', pattern: '^(a+)+$' } },
    when: { anyOf: [{ type: 'string' }, { type: 'number' }] },
  },
  $defs: { Address: { type: 'object', required: ['city'], properties: { city: { type: 'string' } } } },
})

test('a change leaves the text of the other members alone', () => {
  const value = new Json('{"big": 9223372036854775805, "a\\"b": 1.10, "list": [1e400, 2]}')
  expect(withMember(value, 'list', undefined)).toBe('{"big":9223372036854775805,"a\\"b":1.10}')
  expect(withMember(value, 'a"b', '2.50')).toBe('{"big":9223372036854775805,"a\\"b":2.50,"list":[1e400, 2]}')
  expect(withMember(value.at(2), 2, '3')).toBe('[1e400,2,3]')
  expect(withMember(value.at(2), 0, undefined)).toBe('[2]')
  expect([' {}', '[]', '{'].map((text) => syntaxFault(text) === undefined)).toEqual([true, false, false])
})

test('each property gets a field, and a new call starts from what is required', () => {
  const kinds = [...ORDER.properties.values()].map(({ kind }) => kind)
  expect(kinds).toEqual(['number', 'object', 'choice', 'string', 'array', 'json'])
  expect(ORDER.start()).toBe('{"id":1,"to":{"city":""},"size":"m"}')
})

test('misfits are named by path', () => {
  const paths = (text) => misfitsOf(ORDER, new Json(text)).map(({ path }) => path)
  expect(paths('{"id":9223372036854775805,"to":{"city":""},"size":"s","note":null,"when":1}')).toEqual([])
  const slow = `${'a'.repeat(60)}!`
  expect(paths(`{"id":1.5,"to":{},"note":"long","tags":["a","${slow}"],"when":true,"x":1}`)).toEqual([
    'size',
    'id',
    'to.city',
    'note',
    'tags[1]',
    'when',
    'x',
  ])
})

test('a schema that refers to itself comes to an end', () => {
  const loop = schemaOf({
    anyOf: [{ $ref: '#' }, { $ref: '#' }],
    required: ['a'],
    properties: { a: { $ref: '#' } },
  })
  expect(loop.start()).toBe('{"a":{"a":{"a":{"a":{}}}}}')
  expect(misfitsOf(loop, new Json('{"a":1}'))).toEqual([])
})

test('a mask stands for a secret only where it was recorded', () => {
  const json = (value) => new Json(JSON.stringify(value).replaceAll('*', '••••••••'))
  const [a, b] = ['a', 'b'].map((host) => ({ host, token: '*' }))
  const masked = json({ url: 'x?key=*', all: [a, b] })
  const stray = (value) => strayMask(json(value), masked)
  expect(stray({ url: 'x?key=*', all: [{ ...a, host: 'c' }, b, 1], more: 1 })).toBeUndefined()
  expect([{ url: 'y?key=*' }, { moved: '*' }, { all: [b] }, { all: [b, a] }].map(stray)).toEqual([
    'url',
    'moved',
    'all',
    'all',
  ])

  const revealed = json({
    url: 'x?key=1',
    all: [
      { ...a, token: '2' },
      { ...b, token: '3' },
    ],
  })
  expect(unmask(json({ url: 'mine', all: [{ ...a, host: 'c' }, b] }), masked, revealed)).toBe(
    '{"url":"mine","all":[{"host":"c","token":"2"},{"host":"b","token":"3"}]}',
  )
})
