import { cpSync } from 'node:fs'
import { join } from 'node:path'
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base'
import { expect } from 'vitest'
import { openStore, record } from '../../../e2e/support/recording.ts'
import { ROOT } from '../../../e2e/support/sandbox.ts'
import { test } from '../../../e2e/support/test.ts'
import { Database } from '../store/database.ts'
import { deleteSession } from '../store/retention.ts'
import { MIGRATIONS } from '../store/schema.ts'
import { AcceptedFile } from './accepted-file.ts'
import { baselineOf, withChanges, withFirstSight, withWithheld } from './accepted.ts'
import { compareItems } from './compare.ts'
import { Survey } from './survey.ts'
import { Tally } from './tally.ts'
import { tokensOfAnswer, tokensOfDefinition, tokensOfText } from './tokens.ts'
import { Usage } from './usage.ts'

const item = (name, rest = '') => ({ name, definition: `{"name":"${name}"${rest}}` })
const kinds = (changes) => changes.map(({ name, kind }) => `${name} ${kind}`)

test('spelling is no change, but one digit of a large number is, and so is a second tool of the same name', () => {
  const before = [item('a', ',"x":{"max":9007199254740993,"é":1.0}')]
  expect(
    compareItems(before, [item('a', ', "_meta":{"t":1}, "x":{"\\u00e9":1,"max":9007199254740993}')]),
  ).toEqual([])
  expect(kinds(compareItems(before, [item('a', ',"x":{"max":9007199254740992,"é":1.0}')]))).toEqual([
    'a changed',
  ])
  expect(kinds(compareItems(before, [item('a'), ...before]))).toEqual(['a changed'])
  expect(kinds(compareItems(before, [item('b')]))).toEqual(['b added', 'a removed'])
  expect(kinds(compareItems(before, [item('b')], false))).toEqual(['b added'])
})

test('another command under one name raises one alarm, and so does a tool that comes and goes', () => {
  const [one, two] = [[item('a'), item('b')], [item('a', ',"v":2')]]
  let accepted = withFirstSight({ baselines: [], withheld: [] }, 'one', one)
  const changes = (source, listed) => compareItems(baselineOf(accepted, source), listed)
  expect(kinds(changes('two', two))).toEqual(['a changed', 'b removed'])
  accepted = withChanges(accepted, 'two', two, changes('two', two))
  expect(
    [
      changes('one', one),
      changes('two', two),
      changes('two', [...two, item('b')]),
      changes('three', one),
    ].flat(),
  ).toEqual([])
  expect(kinds(changes('one', two))).toEqual(['a changed', 'b removed'])
})

test('the oldest listing is trusted, outlives its session, and a change is accepted only as it was seen', ({
  box,
}) => {
  const { read } = openStore(box)
  const listing = (description) => {
    const session = record(box, 'shop')
    session.say('client', { id: 1, method: 'tools/list' })
    session.say('server', { id: 1, result: { tools: [{ name: 'a' }], nextCursor: 'on' } })
    session.say('client', { id: 2, method: 'tools/list', params: { cursor: 'on' } })
    session.say('server', { id: 2, result: { tools: [{ name: 'b', description }] } })
    session.end()
    return read(() => session.id)
  }
  const first = listing('one')
  listing('two')
  const survey = read((db) => new Survey(db, box.home))
  expect([...survey.rows()]).toMatchObject([{ name: 'shop', tools: 2, changes: 1 }])
  read(deleteSession, first)
  const [seen] = survey.detail('shop').changes
  expect(seen).toMatchObject({
    before: expect.stringContaining('one'),
    after: expect.stringContaining('two'),
  })
  listing('three')
  expect(() => survey.accept('shop', undefined, [seen.stamp])).toThrow('changed again')
  survey.accept('shop', undefined, [survey.detail('shop').changes[0].stamp])
  expect(survey.detail('shop').changes).toEqual([])
})

test('a session stored in format 1 has a catalogue', ({ box }) => {
  const old = new Database(join(box.home, 'sluice.db'), MIGRATIONS.slice(0, 1), 100)
  old.run(`INSERT INTO sessions (id, name, transport, started_at, start, last_at, ending)
    VALUES ('s', 'old', 'stdio', 1, '{"command":["old"]}', 1, '{"reason":"lost"}')`)
  old.run(`INSERT INTO calls (id, session, requester, method, started_at, status, request_bytes, response_bytes, rounds, flags, held_ms)
    VALUES (1, 1, 'client', 'tools/list', 1, 'ok', 0, 0, 1, '', 0)`)
  old.run(`INSERT INTO frames (id, session, seq, at, origin, kind, call, flags, body) VALUES
    (1, 1, 1, 1, 'client', 'request', 1, '', CAST('{"id":1,"method":"tools/list"}' AS BLOB)),
    (2, 1, 2, 1, 'server', 'response', 1, '', CAST('{"id":1,"result":{"tools":[{"name":"a"}]}}' AS BLOB))`)
  old.close()
  const { catalogue } = openStore(box).store.use((db) => new Survey(db, box.home).detail('old'))
  expect(catalogue.tools).toEqual({
    items: [item('a')],
    isComplete: true,
    seen: { session: 's', call: 1, at: 1 },
  })
})

test('accepted-1 opens whole', ({ box }) => {
  cpSync(join(ROOT, 'e2e/fixtures/formats/accepted-1'), box.home, { recursive: true })
  const { baselines, withheld } = new AcceptedFile(box.home, 'shop').read()
  expect(baselines[0].tools).toMatchObject([{ name: 'pay' }, { name: 'send', isOptional: true }])
  expect(withheld).toMatchObject([{ name: 'pay' }])
})

test('usage follows late answers and deletions, and leaves out the time held for a person', ({ box }) => {
  const { read } = openStore(box)
  const [kept, deleted] = [record(box, 'shop'), record(box, 'shop')]
  const usage = read((db) => new Usage(db))
  const counted = () =>
    read(() => {
      while (usage.step('shop'));
      return usage.toolsOf('shop')[0]
    })
  deleted.call('pay', {}, { isError: true })
  kept.say('client', { id: 1, method: 'tools/call', params: { name: 'pay' } })
  expect(counted()).toMatchObject({ open: 1, tally: { calls: 1, errors: 1 } })
  kept.say('server', { id: 1, result: {} })
  expect(counted()).toMatchObject({ open: 0, tally: { calls: 2, errors: 1 } })
  read((db) => db.run('UPDATE calls SET duration_ms = 5020, held_ms = 5000'))
  read(deleteSession, deleted.id)
  expect(counted().tally).toMatchObject({ calls: 1, errors: 0, recent: [{ ms: 20 }] })
})

test('percentiles are within 1%, and samples span all calls', () => {
  const tally = new Tally()
  for (let id = 1; id <= 10_000; id++) tally.add({ id, at: id, status: 'ok', ms: id })
  const [median, p95] = tally.percentiles(0.5, 0.95)
  expect(Math.max(Math.abs(median / 5000 - 1), Math.abs(p95 / 9500 - 1))).toBeLessThan(0.01)
  expect([tally.samples.length, tally.samples[0], tally.samples.at(-1), tally.recent.length]).toEqual([
    40, 1, 9985, 200,
  ])
})

test('tokens are counted in text alone, and a huge or unbroken text is scaled', () => {
  const content = [
    { type: 'text', text: 'hello world' },
    { type: 'image', data: 'QUJD'.repeat(1000) },
  ]
  expect(tokensOfAnswer(JSON.stringify({ result: { content } }))).toEqual({
    tokens: 2,
    isScaled: false,
    hasMedia: true,
  })
  expect(tokensOfDefinition('{ "name": "\\u00e9", "icons": [], "inputSchema": { "a": 1 } }').tokens).toBe(
    countTokens('{"name":"é","inputSchema":{"a":1}}'),
  )
  expect(tokensOfText('<|endoftext|>').tokens).toBeGreaterThan(1)
  expect(tokensOfText(' word'.repeat(4e6)).tokens / 4e6).toBeCloseTo(1, 1)
  expect(tokensOfText('a'.repeat(2e7))).toEqual({ tokens: 2.5e6, isScaled: true })
})

test('names that a server makes up push out neither a changed tool nor the newest of their own', () => {
  const tool = (name) => ({ name, definition: '{}' })
  const names = ['pay', ...Array.from({ length: 1500 }, (_, index) => `new-${index}`)]
  const first = withFirstSight({ baselines: [], withheld: [] }, 'one', [tool('pay')])
  const { withheld } = withWithheld(first, 'one', names.map(tool), new Set(names))
  expect(withheld.map(({ name }) => name)).toEqual(['pay', ...names.slice(-1000)])
})
