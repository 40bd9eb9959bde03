import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { machineOf, put } from '../../../e2e/support/configs.ts'
import { test } from '../../../e2e/support/test.ts'
import { ClientWatch } from './client-watch.ts'

const configOf = (...names) =>
  JSON.stringify({ mcpServers: Object.fromEntries(names.map((name) => [name, { command: 'x' }])) })

function watch(box, sessions = []) {
  const events = []
  const store = { 'sessions.list': () => sessions }
  const watcher = new ClientWatch(box.home, store, ({ data }) => events.push(data), machineOf(box))
  box.defer(() => watcher.close())
  const serversIn = (inventory) => inventory.files.find(({ clients }) => clients.includes('cursor')).servers
  return {
    close: () => watcher.close(),
    call: (method, input = {}) => watcher.handlers[`clients.${method}`](input),
    listed: async () => serversIn(await watcher.handlers['clients.list']()),
    announced: () => serversIn(events.at(-1)),
  }
}

test('a server added later is announced as new until it is dismissed, across restarts', async ({ box }) => {
  const file = put(box, '.cursor/mcp.json', configOf('a'))
  mkdirSync(join(box.folder, '.claude.json'))
  const first = watch(box)
  await first.listed()
  put(box, '.cursor/mcp.json', configOf('a', 'b'))
  await expect.poll(() => first.announced().map(({ isNew }) => isNew)).toEqual([false, true])
  await first.close()

  const second = watch(box)
  const [, added] = await second.listed()
  expect(added.isNew).toBe(true)
  await second.call('dismiss', { entries: [{ file, key: added.key }] })
  expect((await watch(box).listed())[1].isNew).toBe(false)
})

test('a server that comes with its file is new, and one in a place just added is not', async ({ box }) => {
  const { call, listed } = watch(box)
  await call('list')
  put(box, '.cursor/mcp.json', configOf('a'))
  expect(await listed()).toMatchObject([{ isNew: true }])
  const file = put(box, 'shop/.mcp.json', configOf('b'))
  const { files } = await call('addPlace', { path: '~/shop' })
  expect(files.find(({ path }) => path === file).servers).toMatchObject([{ isNew: false }])
})

test("a wrapped server gets its own client's first session since wrapping", async ({ box }) => {
  const file = put(box, '.cursor/mcp.json', configOf('a'))
  const sessions = [{ id: 'earlier', name: 'a', client: 'Cursor', startedAt: 1, bytes: 9 }]
  const watcher = watch(box, sessions)
  const change = { action: 'wrap', entries: [{ file, key: (await watcher.listed())[0].key }] }
  const [{ stamp }] = (await watcher.call('plan', change)).edits
  await watcher.call('apply', { ...change, stamps: { [file]: stamp } })
  const now = { ...sessions[0], startedAt: Date.now() }
  sessions.unshift({ ...now, id: 'foreign', client: 'Codex' }, { ...now, id: 'silent', bytes: 0 })
  expect(await watcher.listed()).toMatchObject([{ wrapped: true, session: null }])
  sessions.unshift({ ...now, id: 'own' })
  expect(await watcher.listed()).toMatchObject([{ session: 'own' }])
})

test('a place is remembered, and must exist', async ({ box }) => {
  const file = put(box, 'shop/.mcp.json', configOf('a'))
  const { call } = watch(box)
  await expect(call('addPlace', { path: '~/nowhere' })).rejects.toThrow('There is no file or folder')
  const { places } = await call('addPlace', { path: '~/shop' })
  expect((await watch(box).call('list')).files.map(({ path }) => path)).toContain(file)
  expect((await call('removePlace', { path: places[0] })).files.map(({ path }) => path)).not.toContain(file)
})
