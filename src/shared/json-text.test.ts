import fc from 'fast-check'
import { expect, test } from 'vitest'
import { canonical, membersOf, prettyPrint, replaceTokens, textAt } from './json-text.ts'

test('numbers keep their digits', () => {
  const text = '{"id":9223372036854775805,"a":[1.10, 1e400]}'
  expect(textAt(text, ['id'])).toBe('9223372036854775805')
  expect(textAt(text, ['a', 1])).toBe('1e400')
  expect(prettyPrint(text)).toBe('{\n  "id": 9223372036854775805,\n  "a": [\n    1.10,\n    1e400\n  ]\n}')
})

test('keys are read through their escapes, and the last of a repeated key counts', () => {
  expect(textAt(String.raw`{"id":1,"x":"\\","\u0069d":2}`, ['id'])).toBe('2')
  expect(textAt('{"a":"id"}', ['a', 'id'])).toBeUndefined()
})

test('members and layout agree with JSON.parse for any value and spacing', () => {
  fc.assert(
    fc.property(fc.array(fc.jsonValue()), fc.constantFrom('', ' ', '\t'), (items, indent) => {
      const text = JSON.stringify(items, null, indent)
      const members = membersOf(text).map(({ start, end }) => JSON.parse(text.slice(start, end)))
      expect(members).toEqual(JSON.parse(text))
      expect(prettyPrint(text)).toBe(JSON.stringify(items, null, 2))
    }),
  )
})

test('canonical text ignores spelling but not value', () => {
  expect(canonical('{"b":[1.50,"\\u00fc"], "a":{"y":100,"x":-0}}')).toBe(
    canonical('{"a":{"x":0,"y":1e2},"b":[15e-1,"ü"]}'),
  )
  expect(canonical('[9223372036854775805]')).not.toBe(canonical('[9223372036854775806]'))
  expect(canonical('[1,2]')).not.toBe(canonical('[2,1]'))
  expect(canonical('{"a":1}')).not.toBe(canonical('{"a":"1"}'))
})

test('depth is no limit', () => {
  const text = `{"deep":${'['.repeat(50_000)}${']'.repeat(50_000)},"id":7}`
  expect(textAt(text, ['id'])).toBe('7')
  expect(prettyPrint(text).replaceAll(/\s/g, '')).toBe(text)
})

test('tokens are replaced outside strings, however many escapes those hold', () => {
  const long = `"${'\\"NaN'.repeat(4e6)}"`
  const lengths = replaceTokens(`[NaN,${long},"\\\\",NaN,"open`, /"|NaN/g, (token) => String(token.length))
  expect(lengths).toBe('[3,20000002,4,3,5')
})
