import { expect, test } from 'vitest'
import { splitCommand } from '../../shared/command-line.ts'
import { snippetFor } from './snippet.ts'

const LAUNCHER = String.raw`C:\Users\Zoë B\.sluice\bin\sluice.cmd`

test.each([
  [
    String.raw`"C:\Program Files\x\a.exe" D:\notes\ `,
    ['--', String.raw`C:\Program Files\x\a.exe`, 'D:\\notes\\'],
  ],
  [
    `npx -y pkg '{"a":1}' --url https://a.test`,
    ['--', 'npx', '-y', 'pkg', '{"a":1}', '--url', 'https://a.test'],
  ],
  ['KEY=a=b EMPTY= uvx tool X=1', ['--', 'uvx', 'tool', 'X=1'], { KEY: 'a=b', EMPTY: '' }],
  [' HTTPS://a.test/mcp?a=1&b=2 ', ['--upstream', 'HTTPS://a.test/mcp?a=1&b=2']],
])('gives valid JSON and one line for %s', (typed, rest, env) => {
  const { json, line } = snippetFor(LAUNCHER, 'my "own"', typed)
  const args = ['--name', 'my "own"', ...rest]
  expect(JSON.parse(json)).toEqual({ mcpServers: { 'my "own"': { command: LAUNCHER, args, env } } })
  expect(splitCommand(line)).toEqual([LAUNCHER, ...args])
})

test.each([
  ['ws://a.test', 'starts with http'],
  ['https://', 'has a host'],
  ['KEY=1', 'Name the program'],
  ['node "a', 'never closed'],
])('refuses %s', (typed, message) => {
  expect(() => snippetFor(LAUNCHER, 'a', typed)).toThrow(message)
})
