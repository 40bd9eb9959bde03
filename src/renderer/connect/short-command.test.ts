import { expect, test } from 'vitest'
import { shortCommand } from './short-command.ts'

test.each([
  ['/usr/bin/node /home/me/src/notes/dist/index.js /a/b/c', 'node …/notes/dist/index.js /a/b/c'],
  [
    String.raw`"C:\Program Files\node.exe" D:\src\a\b\c.js D:\a\b\c`,
    String.raw`node.exe …\a\b\c.js D:\a\b\c`,
  ],
  ['/bin/files "/my docs"', 'files "/my docs"'],
  ['npx -y @scope/pkg https://a.test/b/c/d/e', 'npx -y @scope/pkg https://a.test/b/c/d/e'],
  ['/bin/tool "never closed', '/bin/tool "never closed'],
])('shows %s as %s', (line, short) => {
  expect(shortCommand(line)).toBe(short)
})
