import fc from 'fast-check'
import { expect, test } from 'vitest'
import { joinCommand, splitCommand } from './command-line.ts'

const raw = String.raw

test.each([
  ['  npx  -y @scope/server ', ['npx', '-y', '@scope/server']],
  [`run "two words" 'it "is"' --name="a b" ""`, ['run', 'two words', 'it "is"', '--name=a b', '']],
  ['run $HOME ~ *.txt `id` "|"', ['run', '$HOME', '~', '*.txt', '`id`', '|']],
  [raw`/My\ Files/run "say \"hi\" now"`, ['/My Files/run', 'say "hi" now']],
  [
    raw`"C:\Program Files\node.exe" \\host\share src\a.js`,
    [raw`C:\Program Files\node.exe`, raw`\\host\share`, raw`src\a.js`],
  ],
  [
    raw`run C:\ "D:\My Files\" --in=.\data\ last`,
    ['run', 'C:\\', 'D:\\My Files\\', '--in=.\\data\\', 'last'],
  ],
  [raw`docker run \ -i image`, ['docker', 'run', '-i', 'image']],
])('splits %s', (line, words) => expect(splitCommand(line)).toEqual(words))

test('refuses what only a shell could run', () => {
  expect(() => splitCommand('run "open')).toThrow('A " is never closed.')
  expect(() => splitCommand('cd app && run')).toThrow('&& has no meaning')
})

test('any words survive being edited as a line', () => {
  const word = fc.string({ unit: fc.constantFrom('a', 'C:', '.', ' ', '"', "'", '\\', '|', '=', 'é') })
  fc.assert(
    fc.property(fc.array(word), (words) => {
      expect(splitCommand(joinCommand(words))).toEqual(words)
    }),
    { numRuns: 300 },
  )
})
