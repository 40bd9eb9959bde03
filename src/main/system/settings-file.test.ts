import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { test } from '../../../e2e/support/test.ts'
import { readSettings } from './settings-file.ts'

const read = (box, content) => {
  writeFileSync(join(box.folder, 'settings.json'), content)
  return readSettings(box.folder)
}

test.for([
  ['a byte order mark and CRLF', '\uFEFF{\r\n"retentionDays": 7\r\n}\r\n'],
  ['UTF-16', Buffer.from('\uFEFF{"retentionDays": 7}', 'utf16le')],
  ['a comment and a trailing comma', '{ // a week\n"retentionDays": 7,\n}'],
])('settings saved with %s are read', ([, content], { box }) => {
  expect(read(box, content)).toMatchObject({ settings: { retentionDays: 7 }, problem: undefined })
})

test('a mistake is placed, and never quoted', ({ box }) => {
  const { problem } = read(box, '{\n"stateDsn": redis://:planted@host\n}')
  expect(problem).toContain('line 2 is not valid JSON')
  expect(problem).not.toContain('planted')
})
