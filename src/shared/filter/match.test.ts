import { expect, test } from 'vitest'
import { argumentFits } from './match.ts'

test.each([
  ['{"a":"/Order/1"}', 'a', '/order/*', true],
  ['{"a":"\\/order\\/1"}', 'a', '/order/*', true],
  ['{"a":"z\\u00fcrich"}', 'a', 'ZÜRICH', true],
  ['{"a":"x","b":"/order/1"}', 'a', '/order/*', false],
  ['{"a":"reorder"}', 'a', 'order', false],
  ['{"a":[{"b":12}]}', 'a.0.b', '12', true],
  ['{"a":{"0":true}}', 'a.0', 'true', true],
  ['{"a":""}', 'a', '*', true],
  ['{}', 'a', '*', false],
])('in %s, args.%s:%s is %s', (args, path, pattern, fits) => {
  expect(argumentFits(`{"params":{"arguments":${args}}}`, path.split('.'), pattern)).toBe(fits)
})
