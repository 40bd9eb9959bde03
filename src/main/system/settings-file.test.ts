import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { test } from '../../../e2e/support/test.ts'
import { readSettings } from './settings-file.ts'

const read = (box, content) => {
  writeFileSync(join(box.folder, 'settings.json'), content)
  return readSettings(box.folder)
}

test('comments and a trailing comma are allowed', ({ box }) => {
  expect(read(box, '{ // a week\n"retentionDays": 7,\n}')).toMatchObject({
    settings: { retentionDays: 7 },
    problem: undefined,
  })
})

test.for([
  ['{ "redact": true "theme": "dark" }', true, 'comma expected'],
  ['{ “redact”: true }', true, 'straight double quotes'],
  ['{ "redact": "true" }', true, 'must be true or false'],
  ['{\n// "redact": true\n"theme": 1 }', false, '"theme" must be'],
])('the mistake in %j leaves redaction as it was meant', ([content, redact, cause], { box }) => {
  expect(read(box, content)).toMatchObject({ settings: { redact }, problem: expect.stringContaining(cause) })
})

test('a mistake is placed, and never quoted', ({ box }) => {
  const { problem } = read(box, '{\n"stateDsn": redis://:planted@host\n}')
  expect(problem).toContain('line 2 is not valid JSON')
  expect(problem).not.toContain('planted')
})
