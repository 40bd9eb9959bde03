import { spawnSync } from 'node:child_process'
import { expect, test } from 'vitest'
import { lastWords } from './last-words.ts'

test.each([
  [
    'import "left-padd"',
    /^ Its last stderr: Error \[ERR_MODULE_NOT_FOUND\]: Cannot find package 'left-padd'[^|]*$/,
  ],
  ['require("left-padd")', /^ Its last stderr: Error: Cannot find module 'left-padd'$/],
  ['null.port', /^ Its last stderr: TypeError: Cannot read properties of null \(reading 'port'\)$/],
])("Node's crash at %s is told by its error, not by the end of its trace", (source, words) => {
  const { stderr } = spawnSync(process.execPath, ['-e', source], { encoding: 'utf8' })
  expect(lastWords(stderr)).toMatch(words)
})

test.each([
  ['Traceback (most recent call last):\r\n  File "s.py", line 1\r\nKeyError: \'KEY\'\r\n', "KeyError: 'KEY'"],
  ['\u001b[31mError: no licence\u001b[0m\n', 'Error: no licence'],
  ['one\ntwo\n\nthree\nfour\n', 'two | three | four'],
  ['Error: retrying\nup\nserving\nno licence\nbye\n', 'Error: retrying | no licence | bye'],
  ['Error: bad config\nSet PORT.\n', 'Error: bad config | Set PORT.'],
  [`Error: refused ghp_${'a1'.repeat(18)}`, 'Error: refused ••••••••'],
])('%j ends with %s', (stderr, words) => {
  expect(lastWords(stderr)).toBe(` Its last stderr: ${words}`)
})

test('silence adds nothing', () => {
  expect(lastWords(' \n')).toBe('')
})
