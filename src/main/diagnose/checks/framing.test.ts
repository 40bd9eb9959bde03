import { expect } from 'vitest'
import { stage } from '../../../../e2e/support/faults.ts'
import { rpc } from '../../../../e2e/support/mock-upstream.ts'
import { test } from '../../../../e2e/support/test.ts'

const REPLY = rpc({ id: 1, result: { items: [{ text: 'a } " [' }, {}] } })
const NOTICE = rpc({ method: 'notifications/roots/list_changed' })
const pretty = (json) => `${JSON.stringify(JSON.parse(json), null, 2)}\n`
const framed = (json) => `Content-Length: ${json.length}\r\nContent-Type: application/json\r\n\r\n${json}`

const CASES = [
  ['server', `${REPLY}\r\n`, []],
  ['stderr', 'warming up\n{\n', []],
  ['server', 'warming up\n42\n{"level":"info"}\n[INFO] ready {\n', ['stdout-noise () 4']],
  ['server', pretty('{"config":{"port":1}}'), ['stdout-noise () 1']],
  ['server', '\n', ['stdout-noise (Empty line) 1']],
  ['server', `working...${REPLY}\n`, ['stdout-noise (Glued to a reply) 1']],
  ['server', `${REPLY} done\n`, ['stdout-noise (Glued to a reply) 1']],
  ['server', `\uFEFF${REPLY}\n`, ['stdout-noise (Byte order mark) 1']],
  [
    'server',
    `{'jsonrpc': '2.0', 'id': 1}\n{"jsonrpc":"2.0","id":1,"result":NaN}\n`,
    ['stdout-noise (Malformed message) 2'],
  ],
  ['server', pretty(REPLY).repeat(3), ['wrong-framing (Several lines from the server) 3']],
  ['server', pretty(REPLY).trimEnd(), ['wrong-framing (Several lines from the server) 1']],
  ['server', `${REPLY.replace('a }', 'a\n}')}\n`, ['wrong-framing (Several lines from the server) 1']],
  ['server', `${REPLY.slice(0, 30)}\n${REPLY}\n`, ['wrong-framing (Half a message from the server) 1']],
  ['server', `${NOTICE}${REPLY}\n`, ['wrong-framing (Joined messages from the server) 1']],
  ['server', framed(REPLY).repeat(3), ['wrong-framing (Content-Length from the server) 3']],
  ['server', REPLY, ['wrong-framing (No newline from the server) 1']],
  // Stopped in the middle of a write.
  ['server', REPLY.slice(0, 30), []],
  ['server', Buffer.from(`${rpc({ id: 1, result: 'é' })}\n`, 'latin1'), ['invalid-utf8 (From the server) 1']],
  ['client', 'hello\n', ['stdin-noise () 1']],
  ['client', pretty(NOTICE), ['wrong-framing (Several lines from the client) 1']],
  ['client', framed(NOTICE).repeat(2), ['wrong-framing (Content-Length from the client) 2']],
]

test('each way of breaking the lines is one finding, however many lines it takes', ({ box }) => {
  const { begin } = stage(box)
  for (const [from, bytes, expected] of CASES) {
    const session = begin().greet()
    session.ask(1, 'work')
    session.write(from, bytes)
    session.exit(0, 'eof')
    const found = session.faults().map(({ code, subject, count }) => `${code} (${subject}) ${count}`)
    expect(found, String(bytes)).toEqual(expected)
  }
})

test('the fix fits the language, and a block that is still open is already told of', ({ box }) => {
  const { begin } = stage(box)
  const fixFor = (...command) => {
    const session = begin({ command }).greet()
    session.write('server', 'hello\n')
    return session.faults()[0].fix
  }
  expect(fixFor('C:\\Python\\python.exe', '-m', 'notes')).toContain('file=sys.stderr')
  expect(fixFor('/srv/notes.mjs')).toContain('console.error')
  expect(fixFor('npm', 'start')).toContain('--silent')
  expect(fixFor('notes')).toMatch(/stderr\. If you cannot/)
  const filtered = begin({ filtersStdout: true }).greet()
  filtered.write('server', 'hello\n')
  expect(filtered.faults()).toMatchObject([{ severity: 'warning', fix: 'Make the server log to stderr.' }])
  const open = begin().greet()
  open.write('server', pretty(REPLY).trimEnd())
  expect(open.codes()).toEqual(['wrong-framing'])
})
