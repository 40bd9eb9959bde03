// Real files of each format, which every later Sluice must open whole. Add a folder; never change one.
import { cpSync } from 'node:fs'
import { join } from 'node:path'
import Sqlite from 'better-sqlite3'
import { expect } from 'vitest'
import { MIGRATIONS } from '../src/main/store/schema.ts'
import { marksOfCalls } from '../src/main/store/timeline.ts'
import { openStore, recordGateway } from './support/recording.ts'
import { ROOT } from './support/sandbox.ts'
import { stateIn } from './support/state.ts'
import { test } from './support/test.ts'

test.for(['journal-1', 'database-1', 'database-2'])('%s opens whole', async (format, { box }) => {
  cpSync(join(ROOT, 'e2e/fixtures/formats', format), box.home, { recursive: true })
  expect(await box.json('sessions')).toMatchObject([
    { name: 'fixture', client: 'Cursor', exitCode: 3, calls: 5, noise: 1 },
  ])
  expect((await box.json('calls')).map(({ name, status }) => [name, status])).toEqual([
    [null, 'ok'],
    ['echo', 'ok'],
    ['fail', 'error'],
    ['print', 'ok'],
    ['exit', 'unanswered'],
  ])
  expect(await box.json('calls', '--filter', 'ż€𝄞')).toHaveLength(1)
  expect(await box.json('calls', '--filter', 'is:starred note:again')).toHaveLength(
    Number(format === 'database-2'),
  )
  const frames = await box.json('frames', '--session', 'last', '--reveal')
  expect(frames).toHaveLength(12)
  expect(frames.filter(({ from }) => from === 'stderr')).toMatchObject([{ text: 'a log line' }])
})

test("a database of 0.1.0 gains its calls' parents and holds, and nests a gateway's calls", async ({
  box,
}) => {
  cpSync(join(ROOT, 'e2e/fixtures/formats/database-1-guarded'), box.home, { recursive: true })
  recordGateway(box)
  const calls = await box.json('calls')
  const nameOf = ({ name, method }) => name ?? method
  const parentOf = ({ parent }) => (parent ? [nameOf(calls.find(({ id }) => id === parent.id))] : [])
  expect(calls.map((call) => [call.status, nameOf(call), ...parentOf(call)].join(' '))).toEqual([
    'ok initialize',
    'ok tools/list',
    'ok muse',
    'ok sampling/createMessage muse',
    'denied grow',
    'ok deploy',
    'ok elicitation/create deploy',
    'ok execute',
    'ok read execute',
    'ok roots/list read',
    'ok save execute',
  ])
  const { id, rule, heldMs } = calls[5]
  const [{ holds }] = openStore(box).read(marksOfCalls, [id])
  expect(rule).toBe('deploy needs a yes')
  expect(holds.map(({ from, to }) => to - from)).toEqual([expect.closeTo(heldMs, -1)])
  expect((await box.json('sessions')).at(-1)).toMatchObject({ name: 'shop', calls: 7, denied: 1 })
})

test('database-3 opens whole', async ({ box }) => {
  cpSync(join(ROOT, 'e2e/fixtures/formats/database-3'), box.home, { recursive: true })
  const sessions = await box.json('sessions')
  expect(sessions.map(({ name, behind }) => [name, behind])).toEqual([
    ['notes', sessions[2].id],
    ['files', sessions[2].id],
    ['gateway', undefined],
    ['fixture', undefined],
  ])
  const calls = await box.json('calls', '--session', 'last')
  expect(calls.map(({ parent }) => calls.findIndex(({ id }) => id === parent?.id))).toEqual([-1, 0, 1, 0])
})

test.for(['database-4', 'recording-3'])(
  '%s opens whole, with its outgoing calls',
  async (format, { box }) => {
    const folder = join(ROOT, 'e2e/fixtures/formats', format)
    if (format === 'database-4') cpSync(folder, box.home, { recursive: true })
    else await box.json('import', join(folder, 'shop.sluice'))
    const [tool, ...outgoing] = await box.json('calls', '--filter', 'tool:refund OR is:outgoing')
    const parent = { id: tool.id, basis: 'inferred' }
    expect(outgoing).toMatchObject([
      { method: 'http', target: 'pay.example.com:443', problem: 'HTTP 402', parent },
      { method: 'postgres', summary: '7', status: 'ok', parent },
    ])
  },
)

const layoutOf = (db) => db.prepare('SELECT name, sql FROM sqlite_schema ORDER BY name').all()

test.for([1, 2, 3, 4])(
  'the steps up to database format %i still give what its file has',
  (format, { box }) => {
    cpSync(join(ROOT, `e2e/fixtures/formats/database-${format}`), box.home, { recursive: true })
    const stored = new Sqlite(join(box.home, 'sluice.db'))
    box.defer(() => stored.close())
    const fresh = new Sqlite(':memory:')
    for (const step of MIGRATIONS.slice(0, format)) fresh.exec(step)
    expect(layoutOf(stored)).toEqual(layoutOf(fresh))
  },
)

test('state-1 opens whole', async ({ box }) => {
  cpSync(join(ROOT, 'e2e/fixtures/formats/state-1'), box.home, { recursive: true })
  expect(await stateIn(box).readCounters(['shop:calls'])).toEqual([7])
  expect(await box.json('approvals', 'list')).toMatchObject([{ tool: 'refund', arguments: { amount: 5 } }])
})
