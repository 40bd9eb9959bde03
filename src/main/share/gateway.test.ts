import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { openStore, recordGateway } from '../../../e2e/support/recording.ts'
import { ROOT } from '../../../e2e/support/sandbox.ts'
import { test } from '../../../e2e/support/test.ts'
import { callsById, idsOfCalls } from '../store/calls.ts'
import { listSessions, updateSession } from '../store/sessions.ts'
import { exportFile } from './export.ts'
import { importFile } from './import.ts'
import { runSteps } from './steps.ts'

const FIXTURE = join(ROOT, 'e2e/fixtures/formats/recording-2/gateway.sluice')
const NESTED = ['gateway execute', 'files read < execute', 'files roots/list < read', 'notes save < execute']

function treeOf(db, session) {
  const calls = callsById(db, idsOfCalls(db, { session, filter: '' }))
  return calls.map(({ server, name, method, parent }) =>
    [`${server} ${name ?? method}`, ...(parent ? [calls.find(({ id }) => id === parent.id).name] : [])].join(
      ' < ',
    ),
  )
}

test("an export of a gateway's session has those behind it, with their nesting and without their secrets", async ({
  box,
}) => {
  const { gateway, files } = recordGateway(box)
  const here = openStore(box)
  const there = openStore({ home: join(box.folder, 'other'), defer: (cleanup) => box.defer(cleanup) })
  const file = join(box.folder, 'export')
  const send = async (options) => {
    const all = { session: gateway.id, format: 'sluice', reveal: false, filter: '', ...options }
    const { calls } = await runSteps(here.read(exportFile, all, file))
    const text = readFileSync(file, 'utf8')
    expect(text).not.toContain('correct-horse')
    return { calls, text }
  }
  const take = () => runSteps(there.read(importFile, file))

  const { resourceSpans } = JSON.parse((await send({ format: 'otlp' })).text)
  const spans = resourceSpans.flatMap(({ scopeSpans }) => scopeSpans[0].spans)
  expect(resourceSpans).toHaveLength(3)
  expect(spans.map((span) => spans.findIndex(({ spanId }) => spanId === span.parentSpanId))).toEqual([
    -1, 0, 1, 0,
  ])
  expect(new Set(spans.map(({ traceId }) => traceId)).size).toBe(1)
  expect(JSON.parse((await send({ format: 'har' })).text).log.entries).toHaveLength(4)
  expect((await send({ format: 'trace' })).calls).toBe(1)
  expect((await send({ session: files.id })).text).toMatch(/^{"type":"sluice","format":1,/)

  expect((await send({ filter: 'tool:save' })).calls).toBe(1)
  expect(there.read(treeOf, (await take()).session)).toEqual(['notes save'])
  const { id } = there.read(listSessions).find(({ name }) => name === 'notes')
  there.read(updateSession, { id, pinned: true })
  expect((await send({})).calls).toBe(4)
  const whole = await take()
  expect(whole).toMatchObject({ outcome: 'replaced', calls: 4, problemCount: 0 })
  expect(there.read(treeOf, whole.session)).toEqual(NESTED)
  expect((await take()).outcome).toBe('present')
  expect(there.read(listSessions).map(({ name, pinned }) => [name, pinned])).toEqual([
    ['notes', true],
    ['files', false],
    ['gateway', false],
  ])
})

test('recording-2 opens whole, and says so when a session of it is cut off or has lost its header', async ({
  box,
}) => {
  const { read } = openStore(box)
  const lines = readFileSync(FIXTURE, 'utf8').split('\n')
  const lastHeader = lines.findLastIndex((line) => line.includes('"isBehind"'))
  const take = (kept) => {
    const file = join(box.folder, 'recording')
    writeFileSync(file, kept.join('\n'))
    return runSteps(read(importFile, file))
  }
  for (const [kept, problem] of [
    [lines.slice(0, lastHeader), 'the recording went on'],
    [lines.toSpliced(lastHeader, 1), 'header is missing'],
  ]) {
    const { problems, session } = await take(kept)
    expect(problems[0].message).toContain(problem)
    expect(read(treeOf, session)).toEqual(NESTED.slice(0, 3))
  }
  const { session, problemCount } = await take(lines)
  expect([read(treeOf, session), problemCount]).toEqual([NESTED, 0])
})
