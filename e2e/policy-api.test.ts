import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { parse } from 'yaml'
import { counterKey, stateFolder } from '../src/main/policy/files.ts'
import { openState } from '../src/main/state/open.ts'
import { connectApi } from './support/api.ts'
import { fixture, Sandbox } from './support/sandbox.ts'
import { eventually } from './support/test.ts'

const box = new Sandbox()
let call

async function record(name, requests, ...args) {
  const peer = box.start(['--name', name, '--', ...fixture('listing-server.js', ...args)])
  for (const [id, [method, params]] of requests.entries()) {
    peer.write(`${JSON.stringify({ jsonrpc: '2.0', id, method, params })}\n`)
    await peer.nextLine()
  }
  await peer.end()
}

beforeAll(async () => {
  const listing = [undefined, '1', '2'].map((cursor) => ['tools/list', { cursor }])
  const zip = (input) => ['tools/call', { name: 'zip', arguments: input }]
  const calls = [zip({ path: '/etc' }), zip({ path: 'a' }), ['tools/call', { name: 'unlisted' }]]
  // The second listing is given up after its first page.
  await record('files', [...listing, listing[0], ...calls])
  await record('keyed', [zip({ path: '/etc', fails: true })], '--token', 'hunter2')
  ;({ call } = await connectApi(box, (await box.ui()).url))
  await eventually(async () => (await call('sessions.list')).filter(({ ending }) => ending).length === 2)
})
afterAll(() => box.close())

test('tools.list gives every page of the last whole listing', async () => {
  const tools = await call('tools.list', { server: 'files', session: 'one that listed nothing' })
  expect(tools.map(({ name, readOnly }) => [name, readOnly])).toEqual([
    ['zip', false],
    ['Move', false],
    ['add', true],
  ])
  expect(JSON.parse(tools[0].inputSchema).required).toEqual(['path'])
  expect(await call('tools.list', { server: 'keyed' })).toEqual([])
})

test('a dry run names the calls that a draft would have stopped', async () => {
  const text = `version: 1
tools:
  zip: { rules: [{ name: system, action: deny, when: { args.path: ^/etc } }] }
  unlisted: { rules: [{ name: ask, action: require_approval }] }`
  expect(await call('calls.dryRun', { server: 'files', text })).toMatchObject({
    judged: 3,
    denied: 1,
    held: 1,
    stopped: [
      { outcome: 'denied', rule: 'system', call: { name: 'zip', summary: expect.stringContaining('/etc') } },
      { outcome: 'held', rule: 'ask', call: { name: 'unlisted' } },
    ],
  })
  expect(await call('calls.dryRun', { server: null, text })).toMatchObject({ judged: 4, denied: 2 })
  await expect(call('calls.dryRun', { server: null, text: 'version: 2' })).rejects.toThrow(
    '1:10: version must be',
  )
})

test('drafts come from traffic, a session or a route', async () => {
  const draft = async (server, from) =>
    Object.keys(parse(await call('policies.draft', { server, from })).tools)
  expect(await draft('files', 'traffic')).toEqual(['add', 'Move', 'unlisted', 'zip'])
  expect(await draft('files', 'scan')).toEqual(['add', 'Move', 'zip'])
  await expect(draft('keyed', 'scan')).rejects.toThrow('a secret that Sluice did not record')
  await expect(draft('keyed', 'traffic')).rejects.toThrow('Scan the server instead')
  await expect(draft('unknown', 'scan')).rejects.toThrow('no route or session')
  await call('routes.save', {
    route: { name: 'keyed', server: { kind: 'command', command: fixture('listing-server.js') } },
  })
  expect(await draft('keyed', 'scan')).toEqual(['add', 'Move', 'zip'])
})

test('a file is saved only if it is valid and nobody changed it meanwhile', async () => {
  const server = '../odd: name'
  const save = (text, stamp) => call('policies.save', { server, text, stamp })
  const blank = await call('policies.read', { server })
  expect(blank).toMatchObject({ exists: false, text: '' })
  await expect(save('version: 2', blank.stamp)).rejects.toThrow('version must be')
  const saved = await save('version: 1\n', blank.stamp)
  expect(saved.file).toBe(join(box.home, 'policies', '%2E.%2Fodd%3A name.yaml'))

  writeFileSync(saved.file, 'version: 3\n')
  await expect(save('version: "1"\n', saved.stamp)).rejects.toThrow('has changed since')
  expect(readFileSync(saved.file, 'utf8')).toBe('version: 3\n')
  expect(await call('policies.list')).toMatchObject([
    { server: null },
    { server, exists: true, errors: 1 },
    { server: 'files' },
    { server: 'keyed' },
  ])
  await call('policies.delete', { server })
  expect(await call('policies.read', { server })).toEqual(blank)
})

test('the editor gets problems and the schema', async () => {
  expect(await call('policies.check', { text: 'version: 1\nhid: []' })).toMatchObject([
    { line: 2, column: 1, endColumn: 4 },
  ])
  expect(JSON.parse(await call('policies.schema')).title).toBe('Sluice policy')
})

test('quotas show what each server has used', async () => {
  const text = 'version: 1\ntools: { "*": { rules: [{ name: daily, rate_limit: 9/day }] } }'
  for (const server of [null, 'files']) await call('policies.save', { server, text, stamp: '' })
  const state = openState({ dir: stateFolder(box.home) })
  box.defer(() => state.close())
  // Tomorrow's too, in case midnight passes.
  const days = [Date.now(), Date.now() + 86_400_000]
  const reservations = (isCommon, amount, server = 'files') =>
    days.map((now) => ({
      ...counterKey(server, isCommon, { name: '_global._rate_day', window: 'day' }, now),
      amount,
      limit: 9,
    }))
  await state.reserve([...reservations(true, 2), ...reservations(false, 5)])

  expect(await call('policies.quotas', { server: 'files' })).toMatchObject([
    { server: 'files', tool: null, rule: 'daily', unit: 'count', used: 5, limit: 9, window: 'day' },
  ])
  expect(await call('policies.quotas', { server: null })).toMatchObject([
    { server: 'files', used: 2 },
    { server: 'keyed', used: 0 },
  ])
  // Those in use come first.
  await state.reserve([...reservations(true, -2), ...reservations(true, 1, 'keyed')])
  expect(await call('policies.quotas', { server: null })).toMatchObject([{ server: 'keyed' }, { used: 0 }])
})
