import fc from 'fast-check'
import { expect, test } from 'vitest'
import { CLIENTS } from '../catalog.ts'
import { callOf, unwrapped, wrapped } from '../entry.ts'
import { json } from './json.ts'
import { toml } from './toml.ts'

const LAUNCHER = { file: '/a b/sluice', platform: 'linux' }

/** In a template, `~` is where a gap may go, `;` an optional trailing comma, and a line break any line ending. */
const spelt = (template, gaps, endings) =>
  fc.tuple(fc.infiniteStream(fc.nat()), fc.constantFrom('\n', '\r\n')).map(([numbers, newline]) => {
    const pick = (choices) => choices[numbers.next().value % choices.length]
    return template
      .replaceAll(/[~;\n]/g, (mark) => pick({ '~': gaps, ';': ['', ','], '\n': endings }[mark]))
      .replaceAll('\n', newline)
  })

const JSON_TEXT = spelt(
  `~{~"theme"~:~"a // b"~,~"s"~:~{~
  "a"~:~{~"command"~:~"\\u006epx"~,~"args"~:~[~"-y"~,~"it's"~;~]~;~}~,
  "b"~:~{~"command"~:~"old"~,~"env"~:~{~}~,~"command"~:~"new"~;~}~,
  "c"~:~{~"type"~:~"http"~,~"headers"~:~{~"A"~:~"\${A}"~,~"B"~:~"b"~;~}~,~"url"~:~"https://x.test/?k=1"~;~}~,
  "d"~:~{~"url"~:~"https://x.test"~,~"type"~:~"sse"~;~}~;~}~;~}~`,
  ['', '', ' ', '\t', '\n', '\n    ', ' /* "a", } */ ', " // it's, ]\n  "],
  ['\n'],
)

const TOML_TEXT = spelt(
  `model~=~"a # b"
s.a.command~=~'C:\\npx'
s.b~=~{~url~=~"https://x.test",~http_headers.A~=~"a",~bearer_token_env_var~=~"T"~}
s.a.args~=~[
"-y",
'''it's''';
]
[s.c]
url~=~"https://x.test/?k=1"
bearer_token_env_var~=~"T"
[~s~.~"d"~]
command~=~"x"
[s.c.http_headers]
A~=~"a"
[s.b2]
url~=~"https://x.test"
[s.d.env]
K~=~"v"
[s.e]
url~=~"https://x.test"
[s.e.env_http_headers]
B~=~"V"
[s.b2.env_http_headers]
B~=~"V"
[[other]]
n~=~1~`,
  ['', ' ', '\t'],
  ['\n', '\n\n', '\n  ', ' # it\'s, "a" ]\n', '\n# [note]\n'],
)

const commentsIn = (text) => text.match(/\/\* "a"|it's, |# \[note]/g)?.length ?? 0

test.for([
  ['JSON', json, JSON_TEXT, 'vscode'],
  ['TOML', toml, TOML_TEXT, 'codex'],
])('%s comes back whatever its comments, spacing and line ends', ([, format, texts, client]) => {
  const { dialect } = CLIENTS.find(({ id }) => id === client)
  const entriesOf = (text) =>
    Object.entries(format.read(text).s).map(([name, value]) => ({ path: ['s', name], name, value, dialect }))
  fc.assert(
    fc.property(texts, (original) => {
      const entries = entriesOf(original)
      const changes = entries.map((entry) => ({ path: entry.path, value: wrapped(entry, LAUNCHER) }))
      const { text, texts: saved } = format.change(original, changes)
      const s = Object.fromEntries(changes.map(({ path, value }) => [path[1], value]))
      expect(format.read(text)).toEqual({ ...format.read(original), s })
      expect(/(?<!\r)\n/.test(text) && original.includes('\r\n')).toBe(false)

      const back = entriesOf(text).map((entry) => ({
        path: entry.path,
        value: unwrapped(entry, callOf(entry)),
      }))
      expect(format.read(format.change(text, back).text)).toEqual(format.read(original))
      const exactly = back.map((change, index) => ({ ...change, undo: saved.get(changes[index]) }))
      expect(format.change(text, exactly.toReversed()).text).toBe(original)

      const stdio = changes.filter(({ value }) => value.args.includes('--'))
      expect(commentsIn(format.change(original, stdio).text)).toBe(commentsIn(original))
    }),
    { numRuns: 40 },
  )
})
