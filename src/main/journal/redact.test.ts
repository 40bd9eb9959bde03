import { expect } from 'vitest'
import { filesHolding } from '../../../e2e/support/files.ts'
import { record } from '../../../e2e/support/recording.ts'
import { test } from '../../../e2e/support/test.ts'
import { redactCommand, redactFrame, redactUrl } from './redact.ts'

const R = '[REDACTED]'

test.each([
  [
    ['--api-key', 'S', '--port', '80'],
    ['--api-key', R, '--port', '80'],
  ],
  [
    ['--token=S', '--max-token=5'],
    [`--token=${R}`, '--max-token=5'],
  ],
  [
    ['--no-auth', '/data'],
    ['--no-auth', '/data'],
  ],
  [
    ['--auth', '--verbose'],
    ['--auth', '--verbose'],
  ],
  [
    ['--header', 'X-Team: S'],
    ['--header', `X-Team: ${R}`],
  ],
  [
    ['-e', 'region=S', '-e', 'NAME'],
    ['-e', `region=${R}`, '-e', 'NAME'],
  ],
  [
    ['env', 'DB_URL=S', 'run'],
    ['env', `DB_URL=${R}`, 'run'],
  ],
  [
    ['-lc', 'run --api-key S'],
    ['-lc', `run --api-key ${R}`],
  ],
  [['srv --token S'], [`srv --token ${R}`]],
  [
    ['/my docs/a b', '"a b"'],
    ['/my docs/a b', '"a b"'],
  ],
  [['-HX-Team: S'], [`-HX-Team: ${R}`]],
  [
    ['pg://u:S/S#S@db', 'http://h:80/@a'],
    [`pg://${R}@db`, 'http://h:80/@a'],
  ],
  [['postgres://me:S@db/x?ssl=S'], [`postgres://${R}@db/x?ssl=${R}`]],
  [['ghp_' + 'a1B2'.repeat(9)], [R]],
  [
    ['-c', 'A=S exec "my server" --password \'S S\''],
    ['-c', `A=${R} exec "my server" --password ${R}`],
  ],
])('%j is stored as %j', (command, stored) => {
  expect(redactCommand(command)).toEqual(stored)
})

test('a URL loses its user part and the values of its query', () => {
  expect(redactUrl('https://S@host/a@b?key=S==&S#S')).toBe(`https://${R}@host/a@b?key=${R}&${R}#${R}`)
})

test('a frame loses its secrets and its payment credential, and keeps every other byte', () => {
  const frame = (secret, credential) =>
    Buffer.concat([
      Buffer.from(
        `{"params":{"n":1.10,"password":"${secret}","_meta":{"org.paymentauth/credential":${credential}}},"t":"ż`,
      ),
      Buffer.from([0xff]),
      Buffer.from('"}\r\n'),
    ])
  expect(redactFrame(frame('€S', '{"payload":{"proof":"S"}}'))).toEqual(frame(R, `"${R}"`))
})

test('so does each message of a batch, and a secret that is not ASCII goes whole', () => {
  const batch = (value) => `[{"id":1},{"_meta":{"org.paymentauth/credential":${value}}}]`
  expect(redactFrame(Buffer.from(batch('{"proof":1}'))).toString()).toBe(batch(`"${R}"`))
  expect(redactFrame(Buffer.from('password=voilàS\n')).toString()).toBe(`password=${R}\n`)
})

test('a redacted recording loses a secret where it is repeated without its name', ({ box }) => {
  const { call, recorder } = record(box, 'shop', undefined, { redacted: true })
  call(
    'login',
    { password: 'planted-1', hint: 'planted-1', token: 'ordinary' },
    { text: 'planted-1 is ordinary' },
  )
  recorder.note('It said planted-1')
  expect(filesHolding(box.home, 'planted')).toEqual([])
  expect(filesHolding(box.home, `${R} is ordinary`)).toHaveLength(1)
})

test('a learnt secret spoils neither a longer one nor a list of tools, and only the latest are kept', () => {
  const learnt = new Set<string>()
  const redact = (text: string) => redactFrame(Buffer.from(text), [], learnt).toString()
  redact('token=planted-1')
  expect(redact('token=planted-1-and-more')).toBe(`token=${R}`)
  const list = '{"tools":[{"description":"For planted-1","inputSchema":{}}]}'
  expect(redact(list)).toBe(list)
  for (let index = 0; index < 200; index++) redact(`token=other-${index}-x token=planted-1`)
  expect(redact('planted-1 other-199-x other-0-x')).toBe(`${R} ${R} other-0-x`)
})
