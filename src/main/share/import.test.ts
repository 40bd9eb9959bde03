import { readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect } from 'vitest'
import { record } from '../../../e2e/support/recording.ts'
import { ROOT } from '../../../e2e/support/sandbox.ts'
import { callsIn, everything, richSession, SECRETS, twoStores } from '../../../e2e/support/sharing.ts'
import { isWindows, test } from '../../../e2e/support/test.ts'
import { DEFAULT_SETTINGS } from '../../shared/settings.ts'
import { examine } from '../diagnose/examine.ts'
import { annotateCall } from '../store/annotations.ts'
import { serverSessions } from '../store/listings.ts'
import { pruneSome } from '../store/retention.ts'
import { listSessions } from '../store/sessions.ts'
import { exportFile } from './export.ts'
import { importFile } from './import.ts'
import { LineFile } from './line-file.ts'
import { runSteps } from './steps.ts'

const FIXTURES = join(ROOT, 'e2e/fixtures/formats')

const id = fc.constantFrom('1', '2', '"1"', '9223372036854775805')
const value = fc.oneof(fc.json({ maxDepth: 1 }), fc.constantFrom('1.10', '1e400', '{"password":"hunter2-x"}'))
const message = fc.oneof(
  fc
    .tuple(id, fc.constantFrom('tools/call', 'roots/list'), value)
    .map(
      ([i, method, v]) =>
        `{"jsonrpc":"2.0", "id":${i},"method":"${method}","params":{"name":"t","arguments":${v}}}`,
    ),
  fc
    .tuple(id, fc.constantFrom('result', 'error'), value)
    .map(([i, key, v]) => `{"jsonrpc":"2.0","id":${i},"${key}":${v}}`),
)
const text = fc.oneof(
  message,
  message,
  fc.tuple(message, message).map((two) => `[${two.join()}]`),
  fc.string({ unit: 'binary' }),
)
const chunk = fc.oneof(
  {
    weight: 5,
    arbitrary: fc
      .tuple(text, fc.constantFrom('\n', '\n', '\r\n', ''))
      .map((parts) => Buffer.from(parts.join(''))),
  },
  { weight: 1, arbitrary: fc.uint8Array().map((bytes) => Buffer.from(bytes)) },
)

test('a revealed export keeps every byte and every call, whatever passed', async ({ box }) => {
  const { here, there, send, take } = twoStores(box)
  const traffic = fc.array(fc.tuple(fc.constantFrom('client', 'server', 'stderr'), chunk), {
    maxLength: 40,
    size: 'max',
  })
  await fc.assert(
    fc.asyncProperty(traffic, async (chunks) => {
      const session = record(box)
      for (const [from, bytes] of chunks) session.recorder.chunk(from, bytes)
      session.end()
      const report = await take((await send(session.id, { reveal: true })).file)
      expect(report).toMatchObject({ outcome: 'imported', session: session.id, problemCount: 0 })
      expect(there.read(everything, session.id)).toEqual(here.read(everything, session.id))
    }),
    { numRuns: 15 },
  )
})

test('holds, denials, exchanges, parents, notes and long frames come back as they were', async ({ box }) => {
  const { here, there, send, take } = twoStores(box)
  const long = record(box)
  long.call('big', {}, { text: 'é'.repeat(2_100_000) })
  long.call('after')
  long.end()
  for (const session of [richSession(box, here), long.id]) {
    const { file } = await send(session, { reveal: true })
    await take(file)
    expect(there.read(everything, session)).toEqual(here.read(everything, session))
    expect(isWindows || (statSync(file).mode & 0o777) === 0o600).toBe(true)
  }
})

test('a fuller copy replaces a lesser one and keeps its notes; nothing is there twice', async ({ box }) => {
  const { here, there, save, send, take } = twoStores(box)
  const session = richSession(box, here)
  const [redacted, revealed] = [await send(session), await send(session, { reveal: true })]
  expect(await take(revealed.file, here)).toMatchObject({ outcome: 'present', session })

  const cut = save(redacted.text.split('\n').slice(0, 5).join('\n').slice(0, -9))
  expect(await take(cut)).toMatchObject({ calls: 2, problems: [{ line: 5, message: 'is cut short.' }] })
  const [, unanswered] = there.read(callsIn, session)
  expect(unanswered.status).toBe('unanswered')
  there.read(annotateCall, { id: unanswered.id, note: 'mine' })
  const filtered = await send(session, { filter: 'tool:drop' })
  const outcomes = []
  for (const file of [
    cut,
    filtered.file,
    redacted.file,
    cut,
    filtered.file,
    revealed.file,
    redacted.file,
    revealed.file,
  ])
    outcomes.push((await take(file)).outcome)
  expect(outcomes).toEqual([
    'present',
    'imported',
    'replaced',
    'present',
    'present',
    'replaced',
    'present',
    'present',
  ])
  const [only, ...others] = there.read(listSessions)
  expect(others).toEqual([])
  expect(there.read(callsIn, only.id).map(({ note }) => note)).toEqual([
    `token=${SECRETS.note}`,
    'mine',
    null,
    null,
    null,
  ])
})

test('damage is named, other encodings read the same, and what cannot be read changes nothing', async ({
  box,
}) => {
  const { here, there, save, send, take } = twoStores(box)
  const session = richSession(box, here)
  const { text: whole, file } = await send(session, { reveal: true })
  await expect(take(save(whole.replace('"format":1', '"format":4')))).rejects.toThrow(
    /newer Sluice \(format 4/,
  )
  await expect(take((await send(session, { format: 'har' })).file)).rejects.toThrow(/for other tools/)
  await expect(take(save(''))).rejects.toThrow(/is empty/)
  const stop = () => {
    throw new Error('stop')
  }
  await expect(runSteps(there.read(importFile, file), stop)).rejects.toThrow('stop')
  const options = { session, format: 'sluice', reveal: false, filter: '' }
  await expect(runSteps(here.read(exportFile, options, join(box.folder, 'never')), stop)).rejects.toThrow(
    'stop',
  )
  expect(readdirSync(box.folder).filter((name) => name.startsWith('never'))).toEqual([])
  expect(there.read(listSessions)).toEqual([])

  const damaged = await take(save(whole.replace('"from":"server"', '"from":"nobody"')))
  expect(damaged).toMatchObject({
    calls: 5,
    problems: [{ line: 3, message: 'has a missing or wrong "from".' }],
  })
  const windows = `\uFEFF${whole.replaceAll('\n', '\r\n')}`
  const saved = [Buffer.from(windows, 'utf16le').swap16(), Buffer.from(windows, 'utf16le'), windows].map(save)
  for (const each of saved) {
    const { session: copy, problemCount } = await take(each)
    expect([problemCount, there.read(everything, copy).frames]).toEqual([
      0,
      here.read(everything, session).frames,
    ])
  }
  const lines = new LineFile(save(`a\n${'x'.repeat(600_000)}\nb`), 1000)
  expect([[...lines.lines()], lines.problems]).toEqual([
    ['a', 'b'],
    [{ line: 2, message: 'is longer than 1.0 kB.' }],
  ])
})

test('an imported session is not live, old, a path, or evidence about this machine', async ({ box }) => {
  const { there, save, take } = twoStores(box)
  const [header, ...rest] = readFileSync(join(FIXTURES, 'recording-1/shop.sluice'), 'utf8').split('\n')
  const line = JSON.parse(header)
  const ending = { reason: 'spawn-failed', exitCode: 127, message: 'As recorded.' }
  for (const change of [
    { id: '../../x', ending: null },
    { command: [box.folder], ending },
  ]) {
    const changed = { ...line, session: { ...line.session, ...change, startedAt: 1, endedAt: 2 } }
    const { session, calls } = await take(save([JSON.stringify(changed), ...rest].join('\n')))
    expect([calls, session]).toEqual([3, expect.stringMatching(/^[\da-f]{12}$/)])
  }
  there.read((db) => db.run('UPDATE sessions SET ended_at = 2'))
  expect(there.read(pruneSome, DEFAULT_SETTINGS, Date.now())).toBe(false)
  const [failed, running] = there.read(listSessions)
  expect(running).toMatchObject({ imported: true, ending: { reason: 'closed' } })
  expect(there.read(serverSessions, null)).toEqual([])
  expect(there.read(examine, failed.id, Date.now()).map((each) => each.message)).toContain('As recorded.')
})
