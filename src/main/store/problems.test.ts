import { expect } from 'vitest'
import { openStore, record } from '../../../e2e/support/recording.ts'
import { test } from '../../../e2e/support/test.ts'
import { saveFindings, saveStanding } from './findings.ts'
import { findingsOfProblem, overviewOfProblems } from './problems.ts'
import { storedSession } from './sessions.ts'

const MINUTE = 60_000
const START = 1_800_000_000_000

/** Sessions that ran at given minutes, with given findings. */
function history(box) {
  const { read } = openStore(box)
  const add = (server, from, to, faults = [], save = saveFindings) => {
    const recording = record(box, server)
    recording.call('work')
    const { key } = read(storedSession, recording.id)
    const [at, end] = [START + from * MINUTE, to === null ? null : START + to * MINUTE]
    read((db) => db.run('UPDATE sessions SET started_at = ?, ended_at = ? WHERE key = ?', at, end, key))
    const usual = {
      subject: '',
      severity: 'error',
      title: '',
      side: null,
      message: '',
      fix: '',
      evidence: [],
    }
    const place = { call: null, frame: null, count: 2, firstAt: at, lastAt: at }
    read(save, key, { findings: faults.map((fault) => ({ ...usual, ...place, ...fault })), marks: [] })
  }
  return { read, add, at: (minute) => read(overviewOfProblems, START + minute * MINUTE) }
}

test('one fault in many sessions is one problem, and is past once its server runs without it', ({ box }) => {
  const { read, add, at } = history(box)
  for (const minute of [0, 2, 4]) add('db', minute, minute + 1, [{ code: 'crash' }])
  add('web', 0, null, [{ code: 'crash', severity: 'warning' }])
  expect(at(6).problems).toMatchObject([
    { server: 'db', sessions: 3, count: 6, isCurrent: true },
    { server: 'web', sessions: 1, isCurrent: true },
  ])
  expect(at(6).pressing.map(({ server }) => server)).toEqual(['db', 'web'])
  expect(read(findingsOfProblem, { server: 'db', code: 'crash' })).toHaveLength(3)

  add('db', 7, null)
  expect(at(8).problems).toMatchObject([{ server: 'web' }, { server: 'db', isCurrent: false }])
  expect(at(8).pressing.map(({ server }) => server)).toEqual(['web'])
})

test('a fault that is over stops pressing, and one that stands does not', ({ box }) => {
  const { add, at } = history(box)
  add('a', 0, null, [{ code: 'hang', severity: 'warning', call: 1 }], saveStanding)
  add('b', 0, null, [
    { code: 'of-session' },
    { code: 'of-call', call: 1 },
    { code: 'slight', severity: 'warning', call: 1 },
    { code: 'remark', severity: 'note' },
  ])
  const codes = (minute) =>
    at(minute)
      .pressing.map(({ code }) => code)
      .toSorted()
  expect(codes(1)).toEqual(['hang', 'of-call', 'of-session'])
  expect(codes(20)).toEqual(['hang', 'of-session'])
  expect(codes(25 * 60)).toEqual(['hang'])
})
