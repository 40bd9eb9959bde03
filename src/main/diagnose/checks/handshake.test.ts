import { expect } from 'vitest'
import { INITIALIZE, stage } from '../../../../e2e/support/faults.ts'
import { INITIALIZE_RESULT, rpc } from '../../../../e2e/support/mock-upstream.ts'
import { openStore } from '../../../../e2e/support/recording.ts'
import { MODERN_META } from '../../../../e2e/support/remote.ts'
import { test } from '../../../../e2e/support/test.ts'
import { listFindings } from '../../store/findings.ts'
import { Diagnoser } from '../diagnoser.ts'

const RESULT = { id: 0, result: INITIALIZE_RESULT }
const INITIALIZED = { method: 'notifications/initialized' }
const PROBE = { id: 'p', method: 'server/discover', params: { _meta: MODERN_META } }
const UNKNOWN = { code: -32_601, message: 'Method not found' }
const like = (pattern) => expect.stringMatching(pattern)

test('after 3 s, and not before, it says whose turn it is', ({ box }) => {
  const { begin, pass } = stage(box)
  const [mute, unended, silent, prompting, noNewline, healthy] = Array.from({ length: 6 }, () => begin())
  unended.write('client', rpc(INITIALIZE))
  for (const each of [silent, prompting, noNewline]) each.say('client', INITIALIZE)
  prompting.write('stderr', 'Need to install the following packages:\nOk to proceed? (y) ')
  noNewline.write('server', rpc(RESULT))
  healthy.greet()
  pass(2.5)
  for (const each of [mute, unended, silent, prompting, noNewline]) expect(each.codes()).toEqual([])
  pass(0.6)
  const code = 'handshake-unanswered'
  expect(mute.faults()).toMatchObject([
    { code, side: 'client', message: like(/sent nothing.*client speaks first/) },
  ])
  expect(unended.faults()).toMatchObject([{ code, side: 'client', message: like(/not ended the line/) }])
  expect(silent.faults()).toMatchObject([
    { code, side: 'server', message: like(/client sent initialize.*over 3 s/) },
  ])
  expect(prompting.faults()).toMatchObject([{ code, fix: like(/Put -y/) }])
  expect(noNewline.faults()).toMatchObject([{ code, message: like(/no newline/) }])
  expect(healthy.codes()).toEqual([])

  for (const each of [silent, noNewline]) each.exit(0, 'eof')
  expect(silent.faults()).toMatchObject([{ code, subject: 'Silent server' }])
  expect(noNewline.faults()).toMatchObject([{ code, subject: 'No newline' }])
})

test('a hold, a sign-in and a slow first tool call are no silence', ({ box }) => {
  const { begin, pass } = stage(box)
  const [held, modern, remote] = [begin(), begin(), begin({ command: null, upstream: 'http://u/mcp' })]
  held.say('client', INITIALIZE)
  held.recorder.event({ type: 'intervention', id: '0', kind: 'held' })
  modern.ask(1, 'slow', { _meta: MODERN_META })
  remote.say('client', INITIALIZE)
  remote.recorder.note('Sign-in: starting.')
  pass(20)
  expect([held, modern, remote].map((each) => each.codes())).toEqual([[], [], ['sign-in-waiting']])
  held.recorder.event({ type: 'intervention', id: '0', kind: 'released' })
  remote.recorder.note('Sign-in: done.')
  pass(1)
  for (const each of [held, remote]) {
    expect(each.codes()).toEqual([])
    each.say('server', RESULT)
    expect(each.codes()).toEqual([])
  }
})

test('a missing notifications/initialized is told from a client that gave up on the revision', ({ box }) => {
  const { begin, pass } = stage(box)
  const [idle, hasty, older, content] = [begin(), begin(), begin(), begin()]
  const OLD = { id: 0, result: { ...INITIALIZE_RESULT, protocolVersion: '2024-11-05' } }
  for (const each of [idle, hasty, older, content]) each.say('client', INITIALIZE)
  for (const each of [idle, hasty]) each.say('server', RESULT)
  for (const each of [older, content]) each.say('server', OLD)
  hasty.call('work')
  content.say('client', INITIALIZED)
  older.exit(0, 'eof')
  expect(idle.codes()).toEqual([])
  expect(hasty.faults()).toMatchObject([
    { code: 'initialized-missing', message: like(/went on to tools\/call/) },
  ])
  pass(4)
  expect(idle.faults()).toMatchObject([{ code: 'initialized-missing', side: 'client' }])
  expect(older.faults()).toMatchObject([{ code: 'no-common-revision', side: 'server' }])
  expect(content.codes()).toEqual([])
})

test.for([
  [
    INITIALIZE,
    { code: -32_022, message: 'No', data: { supported: ['2026-07-28'] } },
    'no-common-revision',
    'client',
  ],
  [INITIALIZE, UNKNOWN, 'no-common-revision', 'client'],
  [INITIALIZE, { code: -32_603, message: 'No database' }, 'handshake-refused', 'server'],
  [PROBE, UNKNOWN, 'no-common-revision', 'server'],
  [
    PROBE,
    { code: -32_022, message: 'No', data: { supported: ['2027-01-01'] } },
    'no-common-revision',
    'client',
  ],
  [
    { ...PROBE, method: 'tools/list' },
    { code: -32_600, message: 'Not initialized' },
    'no-common-revision',
    'server',
  ],
])('refusal %#', ([request, error, code, side], { box }) => {
  const { begin, pass } = stage(box)
  const session = begin()
  session.say('client', request)
  session.say('server', { id: request.id, error })
  pass(4)
  expect(session.faults()).toMatchObject([{ code, side }])
  session.greet()
  expect(session.codes()).toEqual([])
})

test('live, a standing finding comes and goes, even after its session has ended', ({ box }) => {
  const { begin, pass } = stage(box)
  const { read } = openStore(box)
  const diagnoser = read((db) => new Diagnoser(db))
  const stored = (seconds) => {
    pass(seconds)
    return read((db) => {
      while (diagnoser.step(Date.now()));
      return listFindings(db, { limit: 100 })
        .filter(({ code }) => /^(handshake|no-common)/.test(code))
        .map(({ code, severity }) => `${severity} ${code}`)
    })
  }
  const probed = begin({ name: 'twice' })
  probed.say('client', PROBE)
  probed.say('server', { id: 'p', error: UNKNOWN })
  probed.exit(143, 'signal', 'SIGTERM')
  expect(stored(1)).toEqual([])
  expect(stored(3)).toEqual(['error no-common-revision'])

  const real = begin({ name: 'twice' })
  real.say('client', INITIALIZE)
  expect(stored(1)).toEqual([])
  expect(stored(3)).toEqual(['error handshake-unanswered'])
  real.say('server', RESULT)
  real.say('client', INITIALIZED)
  expect(stored(1)).toEqual(['warning handshake-slow'])
  real.exit(0, 'eof')
  stored(60)
  expect(read((db) => db.number('SELECT count(*) FROM sessions WHERE checked_record = last_record'))).toBe(2)
})
