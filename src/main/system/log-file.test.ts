import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { test } from '../../../e2e/support/test.ts'
import { appendToLog, LARGEST_LOG_BYTES } from './log-file.ts'

test('the log holds no secret, and no forged entry', ({ box }) => {
  const file = join(box.home, 'sluice.log')
  appendToLog(
    file,
    'warn',
    'https://planted@a.test/mcp?k=planted redis://:planted@b password=planted1234\nforged\u001B[2J',
  )
  const text = readFileSync(file, 'utf8')
  expect(text).toMatch(/^\S+Z warn https:\/\/.*a\.test\/mcp.*\n {2}forged \[2J\n$/)
  expect(text).not.toContain('planted')
})

test('the log is two bounded files, and one that cannot be written is no error', ({ box }) => {
  const file = join(box.folder, 'sluice.log')
  for (const round of ['first', 'second']) {
    writeFileSync(file, Buffer.alloc(LARGEST_LOG_BYTES - 5))
    appendToLog(file, 'info', round + ' word'.repeat(10_000))
  }
  expect(readdirSync(box.folder).sort()).toEqual(['sluice.log', 'sluice.log.1'])
  expect(statSync(file).size).toBeLessThan(10_000)
  expect(() => appendToLog(join(file, 'beneath'), 'info', 'lost')).not.toThrow()
})
