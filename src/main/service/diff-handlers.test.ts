import { expect } from 'vitest'
import { openStore, record } from '../../../e2e/support/recording.ts'
import { test } from '../../../e2e/support/test.ts'
import { diffHandlers } from './diff-handlers.ts'
import { compareCatalogues, offeredByFile } from '../diff/catalogues.ts'
import { isSlower } from '../diff/sessions.ts'

function twoSessions(box) {
  const [a, b] = [record(box), record(box)]
  const { store } = openStore(box)
  const ask = (method, ignore = []) => {
    store.catchUp()
    return diffHandlers(store)[method]({ before: a.id, after: b.id, ignore })
  }
  return { a, b, ask }
}

test('pairs repeated, reordered and altered calls', async ({ box }) => {
  const { a, b, ask } = twoSessions(box)
  a.call('count', {}, { n: 0 })
  for (const { call } of [a, b]) {
    call('add', { by: 1 })
    call('count', {}, { n: 1 })
  }
  for (const side of ['x', 'y']) a.call('both', { side }, { side })
  for (const side of ['y', 'x']) b.call('both', { side }, { side })
  b.say('client', { id: 'p', method: 'ping' })
  a.call('login', { password: 'hunter2' })
  b.call('login', { password: '[REDACTED]' })
  a.call('search', { q: 'otters', page: 1 })
  b.call('search', { q: 'something else' })
  b.call('search', { page: 2, q: 'otters' })
  a.call('search', { q: 'last' }, { at: 1 })
  b.call('search', { q: 'last' }, { at: 2 })
  for (const { say } of [a, b]) say('client', { id: 'slow', method: 'tools/call', params: { name: 'wait' } })
  b.say('client', { method: 'notifications/cancelled', params: { requestId: 'slow' } })

  const { counts, calls } = await ask('diff.sessions')
  expect(calls.map(({ kind, name, changes }) => [kind, name, changes[0]?.path])).toEqual([
    ['missing', 'count', undefined],
    ['added', 'search', undefined],
    ['changed', 'search', 'params.arguments.page'],
    ['changed', 'search', 'result.at'],
    ['changed', 'wait', 'status'],
  ])
  expect(counts).toEqual({ same: 5, changed: 3, missing: 1, added: 1, slower: 0 })
  expect((await ask('diff.sessions', ['**.at', '**.page'])).counts.changed).toBe(1)
})

test('compares catalogue files, and names one that is cut short', ({ box }) => {
  const compare = diffHandlers(openStore(box).store)['diff.catalogues']
  const file = (name, text) => ({ name, text })
  const before = file('v1.json', '{"tools":[],"prompts":[{"name":"p"}]}')
  expect(
    compare({ before, after: file('v2.json', '{"tools":[],"prompts":[]}'), ignore: [] }).differences,
  ).toMatchObject([{ section: 'prompts', name: 'p', kind: 'removed' }])
  expect(() => compare({ before, after: file('cut.json', '{"tools":['), ignore: [] })).toThrow(
    'cut.json is no catalogue',
  )
})

test('calls a call slower only if it is so by a factor and by a margin, waits aside', () => {
  const took = (durationMs, more) => ({ method: 'tools/call', durationMs, heldMs: 0, rounds: 1, ...more })
  expect(isSlower(took(250), took(500))).toBe(true)
  expect(isSlower(took(2), took(200))).toBe(false)
  expect(isSlower(took(1000), took(1900))).toBe(false)
  for (const more of [{ heldMs: 4990 }, { method: 'initialize' }, { rounds: 2 }])
    expect(isSlower(took(10), took(5000, more))).toBe(false)
})

test('compares resource templates, under the name that scan gives them', () => {
  const [before, after] = ['[{"uriTemplate":"note://{id}"}]', '[]'].map((list) =>
    offeredByFile(`{"tools":[],"resource_templates":${list}}`),
  )
  expect(compareCatalogues(before, after, []).differences).toMatchObject([
    { section: 'resourceTemplates', name: 'note://{id}', kind: 'removed' },
  ])
})

test('compares the parts of a catalogue that both sessions saw', ({ box }) => {
  const { a, b, ask } = twoSessions(box)
  const answer = ({ say }, method, result) => {
    say('client', { id: method, method })
    say('server', { id: method, result })
  }
  answer(a, 'initialize', { capabilities: { tools: {} }, instructions: 'Be brief.' })
  answer(b, 'initialize', { capabilities: { tools: { listChanged: true } } })
  answer(a, 'tools/list', { tools: [{ name: 'old' }, { name: 'kept', description: 'One', _meta: { n: 1 } }] })
  answer(b, 'tools/list', { tools: [{ name: 'kept', description: 'Two' }, { name: 'new' }] })
  answer(a, 'prompts/list', { prompts: [{ name: 'only here' }] })
  const { differences, skipped } = ask('diff.catalogues')
  expect(differences.flatMap(({ view }) => view.changes.map(({ kind, path }) => `${kind} ${path}`))).toEqual([
    'changed tools.kept.description',
    'added tools.new',
    'removed tools.old',
    'changed instructions',
    'added capabilities.tools.listChanged',
  ])
  expect(skipped).toEqual(['prompts'])
  expect(ask('diff.catalogues', ['tools.*.description']).differences).toHaveLength(4)
})

test('a name that an export removed is no change, and one that the server hides is', async ({ box }) => {
  const [whole, exported, hiding] = [false, true, false].map((redacted) =>
    record(box, 'x', () => {}, { redacted }),
  )
  whole.call('where', {}, { path: '/home/ann/a' })
  for (const { call } of [exported, hiding]) call('where', {}, { path: '/home/[REDACTED]/a' })
  const { store } = openStore(box)
  store.catchUp()
  const changed = async (before, after) =>
    (await diffHandlers(store)['diff.sessions']({ before: before.id, after: after.id, ignore: [] })).counts
      .changed
  expect([
    await changed(whole, exported),
    await changed(exported, whole),
    await changed(whole, hiding),
  ]).toEqual([0, 0, 1])
})
