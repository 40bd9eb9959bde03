import { expect, test } from 'vitest'
import { Json } from '../components/json.ts'
import { hidesText, runsOf, stringsIn } from './hidden-runs.ts'
import { parametersOf } from './parameters.ts'

test('tag characters are spelt out, also from escapes, and emoji and line endings raise no alarm', () => {
  expect(runsOf('a\u{E0068}\u{E0069}\u202Eb')).toEqual([
    { kind: 'text', text: 'a' },
    { kind: 'tags', text: 'hi' },
    { kind: 'hidden', text: '\u202E' },
    { kind: 'text', text: 'b' },
  ])
  expect(stringsIn('{"a\\u200b":"\\\\u200b"}').map(hidesText)).toEqual([true, false])
  expect(['⚠\uFE0F Careful\r\n👩\u200D💻', '⚠\uFE0F\uFE0F', 'a\u200Db', 'a\rb'].map(hidesText)).toEqual([
    false,
    true,
    true,
    true,
  ])
})

test('a schema becomes rows, through lists and references that loop, with its numbers exact', () => {
  const schema = `{"required":["tree"],"properties":{"tree":{"$ref":"#/$defs/node"},"id":{"type":["integer","null"],"minimum":-9007199254740991,"maximum":9223372036854775807}},
    "$defs":{"node":{"type":"object","properties":{"kids":{"type":"array","items":{"$ref":"#/$defs/node"}}}}}}`
  expect(parametersOf(new Json(schema))).toMatchObject([
    { path: 'tree', type: 'object', isRequired: true },
    { path: 'tree.kids', type: 'object[]', isRequired: false },
    { path: 'id', type: 'integer | null', limits: ['maximum: 9223372036854775807'] },
  ])
})
