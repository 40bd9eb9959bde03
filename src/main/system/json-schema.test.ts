import { expect, test } from 'vitest'
import { compileSchema } from './json-schema.ts'

test.each([
  ['{"type":{"toString":1,"valueOf":1}}', 'a keyword has a value of the wrong type'],
  ['{"type":{}}', 'type must be JSONType or JSONType[]: {…}'],
  [
    '{"not":'.repeat(20_000) + '{}' + '}'.repeat(20_000),
    'it is nested too deeply, or refers to itself without end',
  ],
])('a schema that trips the compiler has its problem in plain words: %#', (text, problem) => {
  expect(compileSchema(text)).toMatchObject({ problem })
})
