import { expect } from 'vitest'
import { openStore, record } from '../../../e2e/support/recording.ts'
import { test } from '../../../e2e/support/test.ts'
import { listFindings } from '../store/findings.ts'
import { deleteSession, purgeSome } from '../store/retention.ts'
import { getSession } from '../store/sessions.ts'
import { Diagnoser } from './diagnoser.ts'
import { examine } from './examine.ts'

const FAULT = { code: 'test', severity: 'warning', title: 'Test', fix: 'None' }
const all = (db) => listFindings(db, { limit: 1000 })

function diagnose(db, diagnoser = new Diagnoser(db), now = Date.now()) {
  while (diagnoser.step(now));
  return all(db)
}

function crash(box, name) {
  const recording = record(box, name)
  for (let n = 0; n < 300; n++) recording.call('work')
  recording.recorder.chunk('stderr', Buffer.from('no such key: password=hunter2hunter2\n'))
  recording.recorder.end({ reason: 'exited', exitCode: 3, signal: null })
  return recording.id
}

test('stored findings are those of a fresh examination, once each, and go with their session', ({ box }) => {
  const [first, second] = [crash(box, 'first'), crash(box, 'second')]
  const { read } = openStore(box)
  read(diagnose)
  const stored = read(diagnose)
  const fresh = [first, second].flatMap((id) => read(examine, id, Date.now()))
  expect(stored).toEqual(expect.arrayContaining(fresh))
  expect(stored).toHaveLength(fresh.length)
  expect(stored.map(({ code }) => code)).toContain('server-exited')
  expect(JSON.stringify(stored)).not.toContain('hunter2')
  expect(read(getSession, first).findings.error).toBeGreaterThan(0)

  read(deleteSession, first)
  while (read(purgeSome));
  expect(read((db) => db.number('SELECT count(DISTINCT session) FROM findings'))).toBe(1)
})

test('a private key on stderr is masked though its first line has scrolled away', ({ box }) => {
  const { id, recorder } = record(box)
  const line = 'Ab3d'.repeat(16)
  recorder.chunk('stderr', Buffer.from(`-----BEGIN PRIVATE KEY-----\n${`${line}\n`.repeat(50)}Bad key\n`))
  recorder.end({ reason: 'exited', exitCode: 3, signal: null })
  const findings = JSON.stringify(openStore(box).read(examine, id, Date.now()))
  expect(findings).toContain('Bad key')
  expect(findings).not.toContain(line)
})

test('reports add up by subject, and a check that throws stops alone', ({ box }) => {
  const { id, call } = record(box)
  for (let n = 0; n < 60; n++) call(`tool${n % 30}`)
  const counting = (examined) => ({
    frame: ({ request }) =>
      request && examined.report(FAULT, { message: 'Seen', subject: request.params.name }),
  })
  const throwing = () => ({ frame: () => JSON.parse('{') })
  const findings = openStore(box).read(examine, id, Date.now(), [throwing, counting])
  expect(findings.map(({ code, count }) => `${code} ${count}`)).toEqual([
    ...Array.from({ length: 20 }, () => 'test 2'),
    'test 20',
    'check-failed 1',
  ])
})

test('checks see HTTP in time order with the frames, across steps', ({ box }) => {
  const { id, recorder, say } = record(box)
  for (let exchange = 1; exchange <= 250; exchange++) {
    say('client', { id: exchange, method: 'ping' })
    recorder.event({
      type: 'http-request',
      exchange,
      ids: [`${exchange}`],
      method: 'POST',
      url: 'u',
      headers: [],
    })
    recorder.event({ type: 'http-response', exchange, status: 200, headers: [] })
    say('server', { id: exchange, result: {} })
    recorder.event({ type: 'http-end', exchange, events: 0 })
  }
  const seen = []
  const watching = () => ({ frame: ({ from }) => seen.push(from), http: (phase) => seen.push(phase) })
  openStore(box).read(examine, id, Date.now(), [watching])
  expect(seen.join(' ')).toBe(Array(250).fill('client request response server end').join(' '))
})
