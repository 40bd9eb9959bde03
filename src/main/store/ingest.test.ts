import {
  appendFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect } from 'vitest'
import { chunkedStreams, linesOf } from '../../../e2e/support/chunks.ts'
import { openStore, record } from '../../../e2e/support/recording.ts'
import { test } from '../../../e2e/support/test.ts'
import { decodeRecords, encodeRecord, jsonPayload } from '../journal/record.ts'
import { updateSettings } from '../system/settings-file.ts'
import { getCall, pageOfCalls } from './calls.ts'
import { frameBytes, framesOfSession } from './frames.ts'
import { getSession, listSessions } from './sessions.ts'

const journalFiles = (box) =>
  readdirSync(join(box.home, 'journal')).map((name) => join(box.home, 'journal', name))
const frames = (db, id) => [...framesOfSession(db, id, true)]
const exactFrames = (db, id) => frames(db, id).map((frame) => frameBytes(db, frame.id).toString('latin1'))
const calls = (db, session) =>
  pageOfCalls(db, { query: { session, filter: '', sort: 'time' }, offset: 0, limit: 1e6 }).rows

test('any chunking, read at any moments by two stores in turn, gives each frame exactly once', ({ box }) => {
  const readers = [openStore(box), openStore(box)]
  fc.assert(
    fc.property(chunkedStreams, fc.infiniteStream(fc.nat(3)), (chunks, turns) => {
      const { id, recorder, end } = record(box)
      for (const chunk of chunks) {
        recorder.chunk('server', chunk)
        readers[turns.next().value]?.store.catchUp()
      }
      end()
      expect(readers[0].read(exactFrames, id)).toEqual(linesOf(Buffer.concat(chunks)))
      expect(journalFiles(box)).toEqual([])
    }),
  )
})

test('a journal cut at any byte gives the whole records before the cut, and the rest once they are written', ({
  box,
}) => {
  const { read } = openStore(box)
  const lines = ['first\n', 'ż€𝄞\r\n', 'x'.repeat(300) + '\n'].map((line) => Buffer.from(line))
  fc.assert(
    fc.property(fc.nat(800), (fromEnd) => {
      const { id, recorder, end } = record(box)
      const sizes = lines.map((line) => {
        recorder.chunk('server', line)
        return statSync(journalFiles(box)[0]).size
      })
      end()
      const [closed] = journalFiles(box)
      const open = closed.replace(/closed$/, 'open')
      const whole = readFileSync(closed)
      const cut = Math.max(0, sizes.at(-1) - fromEnd)
      rmSync(closed)
      writeFileSync(open, whole.subarray(0, cut))
      const expected = lines.map((line) => line.toString('latin1'))
      expect(read(exactFrames, id)).toEqual(expected.filter((_line, index) => sizes[index] <= cut))
      appendFileSync(open, whole.subarray(cut))
      renameSync(open, closed)
      expect(read(exactFrames, id)).toEqual(expected)
    }),
  )
})

test('a call is paired across batches and stores, with all its rounds', ({ box }) => {
  const [one, other] = [openStore(box), openStore(box)]
  const { say } = record(box)
  const params = { name: 'deploy', arguments: { to: 'prod' } }
  const steps = [
    ['client', { id: 1, method: 'tools/call', params }],
    ['server', { id: 1, result: { resultType: 'input_required', requestState: 's' } }],
    ['client', { id: 2, method: 'tools/call', params: { ...params, requestState: 's' } }],
    ['server', { id: 2, result: {} }],
  ]
  for (const [index, step] of steps.entries()) {
    say(...step)
    ;(index % 2 ? one : other).store.catchUp()
  }
  const [call, ...others] = one.read(calls)
  expect(others).toEqual([])
  expect(call).toMatchObject({ status: 'ok', rounds: 2, name: 'deploy', summary: '{"to":"prod"}', flags: [] })
  expect(one.read(getCall, call.id, false)).toMatchObject({ rpcIds: ['1', '2'], frames: { length: 4 } })
})

test('a batch is one frame and several calls', ({ box }) => {
  const { id, recorder, say } = record(box)
  recorder.chunk(
    'client',
    Buffer.from(
      '[{"jsonrpc":"2.0","id":1,"method":"ping"},{"jsonrpc":"2.0","id":2,"method":"tools/list"}]\n',
    ),
  )
  say('server', { id: 2, result: {} })
  const { read } = openStore(box)
  expect(read(frames, id).map(({ seq, kind }) => [seq, kind])).toEqual([
    [1, 'batch'],
    [2, 'response'],
  ])
  expect(read(calls)).toMatchObject([
    { method: 'ping', status: 'pending', flags: ['batched'] },
    { method: 'tools/list', status: 'ok' },
  ])
})

test('a large batch of mixed rows is stored as it was', ({ box }) => {
  const { id, call } = record(box)
  for (let n = 0; n < 150; n++) call(`tool${n % 3}`, { n }, { isError: n % 7 === 0 })
  const { read } = openStore(box)
  expect(read(calls).map(({ name, summary, status }) => [name, summary, status])).toEqual(
    Array.from({ length: 150 }, (_, n) => [`tool${n % 3}`, `{"n":${n}}`, n % 7 === 0 ? 'error' : 'ok']),
  )
  expect(read(frames, id).map(({ seq }) => seq)).toEqual(Array.from({ length: 300 }, (_, n) => n + 1))
  expect(read(getSession, id)).toMatchObject({ calls: 150, errors: 22 })
})

test('the journal stays under its cap, and each loss shows as a gap', ({ box }) => {
  updateSettings(box.home, { journalMegabytes: 0.2 })
  const [old, busy] = [record(box, 'old'), record(box, 'busy')]
  old.call('lost', { text: 'x'.repeat(2000) })
  old.end()
  for (let n = 1; n <= 1000; n++) busy.call('fill', { n, text: 'x'.repeat(1000) })
  busy.end()
  expect(journalFiles(box).reduce((sum, file) => sum + statSync(file).size, 0)).toBeLessThanOrEqual(200_000)

  const { read } = openStore(box)
  expect(read(getSession, old.id)).toMatchObject({ calls: 0, gaps: 1, ending: { reason: 'exited' } })
  expect(read(frames, busy.id)[0]).toMatchObject({
    kind: 'gap',
    from: 'sluice',
    text: expect.stringContaining('size cap'),
  })
  const kept = read(calls, busy.id).map(({ summary }) => Number(/\d+/.exec(summary)[0]))
  expect(kept.length).toBeGreaterThan(80)
  expect(kept).toEqual(kept.map((_, index) => 1001 - kept.length + index))
})

test('a damaged segment is set aside, and what came before the damage is kept', ({ box }) => {
  const { id, call, end } = record(box)
  call('before')
  const [open] = journalFiles(box)
  appendFileSync(open, Buffer.alloc(100))
  call('after')
  end()
  const { read } = openStore(box)
  expect(read(frames, id).map(({ kind }) => kind)).toEqual(['request', 'response', 'gap'])
  expect(journalFiles(box)).toEqual([expect.stringMatching(/\.damaged$/)])
})

test('a journal from a newer Sluice is left untouched, with a notice', ({ box }) => {
  const file = join(box.home, 'journal/abc.000001.closed')
  const bytes = encodeRecord(
    { kind: 'header', from: 'sluice', number: 0, at: 1 },
    jsonPayload({ format: 99 }),
  )
  mkdirSync(join(box.home, 'journal'), { recursive: true })
  writeFileSync(file, bytes)
  record(box).call('current')
  const { store, read } = openStore(box)
  expect(read(listSessions)).toHaveLength(1)
  expect(store.notices).toEqual([
    { code: 'journal-newer', message: expect.stringContaining('Upgrade Sluice') },
  ])
  expect(readFileSync(file)).toEqual(bytes)
})

test('no bytes make the record reader throw or overrun', () => {
  fc.assert(
    fc.property(fc.uint8Array({ size: 'medium' }), (bytes) => {
      const input = Buffer.concat([Buffer.from([0xa5, 1, 1, 0]), bytes])
      expect(decodeRecords(input).consumed).toBeLessThanOrEqual(input.length)
    }),
  )
})

test('a server that logs its messages to stdout still has one call with one answer', ({ box }) => {
  const { id, recorder, say } = record(box)
  const request = { jsonrpc: '2.0', id: 1, method: 'ping' }
  const answer = { jsonrpc: '2.0', id: 1, error: { code: 1, message: 'no' } }
  const log = (message) => recorder.chunk('server', Buffer.from(`log: ${JSON.stringify(message)}\n`))
  say('client', request)
  log(request)
  log(answer)
  say('server', answer)
  log(answer)
  const { read } = openStore(box)
  expect(read(calls)).toMatchObject([{ status: 'error', flags: [] }])
  expect(read(getSession, id)).toMatchObject({ errors: 1, noise: 3 })
})

test('a segment that cannot be read hides no other session', ({ box }) => {
  mkdirSync(join(box.home, 'journal/0bad.000001.closed'), { recursive: true })
  record(box).call('healthy')
  const { store, read } = openStore(box)
  expect(read(calls)).toMatchObject([{ name: 'healthy' }])
  expect(store.notices).toEqual([{ code: 'journal-unreadable', message: expect.stringContaining('0bad') }])
})

test('a segment with an end that was never renamed is done with', ({ box }) => {
  record(box).end()
  const [closed] = journalFiles(box)
  renameSync(closed, closed.replace(/closed$/, 'open'))
  expect(openStore(box).read(listSessions)).toMatchObject([{ ending: { reason: 'exited' } }])
  expect(journalFiles(box)).toEqual([])
})
