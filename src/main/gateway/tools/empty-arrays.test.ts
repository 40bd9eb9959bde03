import { expect, test } from 'vitest'
import { withEmptyArrays } from './empty-arrays.ts'

test('an empty table becomes an array only where the schema allows nothing else', () => {
  const list = { type: 'array' }
  const inputSchema = {
    properties: {
      plain: list,
      optional: { anyOf: [{ $ref: '#/$defs/list' }, { type: 'null' }] },
      either: { type: ['array', 'object'] },
      nested: { type: 'array', items: { $ref: '#' } },
      looped: { $ref: '#/properties/looped' },
    },
    $defs: { list },
  }
  const sent = (empty) =>
    `{"plain":${empty},"optional":${empty},"either":{},"looped":{},"other":{},"text":"{}","nested":[{"plain":${empty},"n":9007199254740993}]}`
  expect(withEmptyArrays(sent('{}'), JSON.stringify({ inputSchema }))).toBe(sent('[]'))
})
