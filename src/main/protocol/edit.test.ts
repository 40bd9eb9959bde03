import fc from 'fast-check'
import { expect, test } from 'vitest'
import { asLine, keepItems, setAt } from './edit.ts'

test.for([
  ['{"é":"𝄞", "id" : 1 ,"n":1.10}', ['id'], '{"é":"𝄞", "id" : "ż" ,"n":1.10}'],
  ['{"p":{"id":1},"s":"\\"id\\":2","id":3}', ['id'], '{"p":{"id":1},"s":"\\"id\\":2","id":"ż"}'],
  ['{"id":1,"i\\u0064":2}', ['id'], '{"id":1,"i\\u0064":"ż"}'],
  ['{"p":{"größe":1e400}}', ['p', 'größe'], '{"p":{"größe":"ż"}}'],
  [' {"n":9223372036854775805}', ['id'], ' {"id":"ż","n":9223372036854775805}'],
  ['{"p":{ }}', ['p', 'id'], '{"p":{"id":"ż" }}'],
  ['{"p":[]}', ['p', 'id'], '{"p":[]}'],
  ['{}', ['p', 'id'], '{}'],
])('setAt in %s at %j', ([text, path, expected]) => {
  expect(setAt(Buffer.from(text), path, '"ż"').toString()).toBe(expected)
})

test('setAt leaves bytes that are not UTF-8', () => {
  expect(setAt(Buffer.from('{"s":"\xff","id":1}', 'latin1'), ['id'], '2').toString('latin1')).toBe(
    '{"s":"\xff","id":2}',
  )
})

test('setAt agrees with assignment', () => {
  const keys = fc.constantFrom('id', 'a"b', 'ż', '𝄞', '')
  fc.assert(
    fc.property(fc.dictionary(keys, fc.jsonValue()), keys, fc.json(), (object, key, json) => {
      const text = JSON.stringify(object, null, 1)
      expect(JSON.parse(setAt(Buffer.from(text), [key], json).toString())).toEqual({
        ...JSON.parse(text),
        [key]: JSON.parse(json),
      })
    }),
  )
})

test.for([
  ['{"a":[1.10, "gone", {"é":[1e400]}],"b":1}', '{"a":[1.10,{"é":[1e400]}],"b":1}'],
  ['{"a":[ ]}', '{"a":[]}'],
  ['{"a":{"b":1}}', '{"a":{"b":1}}'],
  ['{}', '{}'],
])('keepItems in %s', ([text, expected]) => {
  expect(keepItems(Buffer.from(text), ['a'], (index) => index !== 1).toString()).toBe(expected)
})

test.for([
  ['{}', '{}\n'],
  ['{\r\n"a":"\\n"\n}\r\n\n', '{  "a":"\\n" }\n'],
  ['', '\n'],
])('asLine of %j', ([text, expected]) => {
  const message = Buffer.from(text)
  expect([asLine(message).toString(), message.toString()]).toEqual([expected, text])
})
