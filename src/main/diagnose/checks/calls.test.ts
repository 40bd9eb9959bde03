import { expect } from 'vitest'
import { stage } from '../../../../e2e/support/faults.ts'
import { rpc } from '../../../../e2e/support/mock-upstream.ts'
import { test } from '../../../../e2e/support/test.ts'

const FAILED = { isError: true, content: [{ type: 'text', text: 'No such city' }] }
const cancel = (requestId, reason) => ({ method: 'notifications/cancelled', params: { requestId, reason } })
const like = (pattern) => expect.stringMatching(pattern)

test('a call hangs only while nothing explains the wait', ({ box }) => {
  const { begin, pass } = stage(box)
  const all = Array.from({ length: 8 }, () => begin().greet())
  const [stuck, unended, busy, held, asking, retrying, listening, pinged] = all
  for (const each of all.slice(0, 6)) each.ask(1, 'work', { _meta: { progressToken: 't' } })
  unended.write('server', rpc({ id: 1, result: {} }))
  held.recorder.event({ type: 'intervention', id: '1', kind: 'held', rule: 'ask' })
  asking.say('server', { id: 1, method: 'elicitation/create' })
  retrying.say('server', { id: 1, result: { resultType: 'input_required', requestState: 's' } })
  listening.say('client', { id: 1, method: 'subscriptions/listen' })
  pinged.say('server', { id: 1, method: 'ping' })
  pass(25)
  busy.say('server', { method: 'notifications/progress', params: { progressToken: 't', progress: 1 } })
  expect(stuck.codes()).toEqual([])
  pass(10)
  expect(stuck.faults()).toMatchObject([
    { code: 'call-hanging', side: 'server', subject: 'tools/call work', call: expect.any(Number) },
  ])
  expect(unended.faults()).toMatchObject([{ code: 'call-hanging', message: like(/no newline/) }])
  expect(pinged.faults()).toMatchObject([{ code: 'call-hanging', side: 'client' }])
  for (const each of [busy, held, asking, retrying, listening]) expect(each.codes()).toEqual([])

  stuck.say('server', { id: 1, result: {} })
  held.recorder.event({ type: 'intervention', id: '1', kind: 'released' })
  asking.say('client', { id: 1, result: { action: 'decline' } })
  pass(25)
  for (const each of [stuck, held, asking]) expect(each.codes()).toEqual([])
  pass(10)
  busy.exit(0, 'eof')
  for (const each of [held, asking, busy]) expect(each.codes()).toEqual(['call-hanging'])
})

test('giving up is a finding when it is a time-out, and so is an answer after it', ({ box }) => {
  const { begin, pass } = stage(box)
  const [late, stopped, crossed] = Array.from({ length: 3 }, () => begin().greet())
  for (const each of [late, stopped, crossed]) each.ask(1, 'work')
  pass(5)
  late.say('client', cancel(1, 'Request timed out'))
  for (const each of [stopped, crossed]) each.say('client', cancel(1, 'The user pressed stop'))
  crossed.say('server', { id: 1, result: {} })
  pass(60)
  late.say('server', { id: 1, result: {} })
  expect(late.faults()).toMatchObject([
    { code: 'call-timed-out' },
    { code: 'late-answer', message: like(/after 1 min 5 s.*given up after 5\.0 s/) },
  ])
  const hungUp = begin().greet()
  hungUp.ask(1, 'work')
  pass(60)
  hungUp.recorder.event({
    type: 'outcome',
    id: '1',
    status: 'cancelled',
    problem: 'The client closed the connection.',
  })
  expect(hungUp.codes()).toEqual(['call-timed-out'])
  expect([stopped.codes(), crossed.codes()]).toEqual([[], []])
})

test('a loop is the same call failing five times in a row', ({ box }) => {
  const { begin, pass } = stage(box)
  const [loop, varied, flaky, rare] = Array.from({ length: 4 }, () => begin().greet())
  for (let n = 0; n < 7; n++) {
    loop.call('weather', n % 2 ? { city: 'x', unit: 'C' } : { unit: 'C', city: 'x' }, FAILED)
    loop.call('other')
    varied.call('weather', { city: n }, FAILED)
    flaky.call('weather', {}, n === 3 ? {} : FAILED)
  }
  for (let n = 0; n < 7; n++) {
    rare.call('weather', {}, FAILED)
    pass(300)
  }
  expect(loop.faults()).toMatchObject([
    { code: 'retry-loop', side: 'client', count: 3, evidence: [{ text: 'No such city' }, {}] },
  ])
  expect([varied.codes(), flaky.codes(), rare.codes()]).toEqual([[], [], []])
})
