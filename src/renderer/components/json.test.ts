import { expect, test } from 'vitest'
import { Json, messageIn } from './json.ts'

test('keeps digits, also in JSON inside a string', () => {
  const value = new Json(String.raw`{"a":1.10,"b":"[9223372036854775805]","c":"[not json"}`)
  expect(value.get('a').display).toBe('1.10')
  expect(value.get('b').embedded.at(0).display).toBe('9223372036854775805')
  expect(value.get('c').embedded).toBeNull()
  expect(value.without(['b', 'c']).text).toBe('{"a":1.10}')
})

test('reads the start of a string that was cut anywhere', () => {
  const whole = String.raw`{"text":"a\n\u00e9\"b"}`
  for (let end = '{"text":"a'.length; end <= whole.length; end++) {
    const start = new Json(whole.slice(0, end)).get('text').string
    expect(start).toBe('a\né"b'.slice(0, Math.max(1, start.length)))
  }
})

test('finds a message behind log text on its line', () => {
  expect(messageIn('ready {ok} {"id":7}').get('id').text).toBe('7')
})
