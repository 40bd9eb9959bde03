import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { test } from '../../../e2e/support/test.ts'
import { Backoff } from '../system/backoff.ts'
import { StoreThread } from './store-thread.ts'

const ANSWERING = `const { parentPort: port } = require('node:worker_threads')
port.on('message', (request) => request === 'close' ? port.close() : port.postMessage({ id: request.id, output: [] }))`

test('an outage names its cause, and lasts until a worker answers', async ({ box }) => {
  const file = join(box.folder, 'worker.cjs')
  writeFileSync(file, 'throw new Error("out of luck")')
  const [events, outages] = [[], []]
  const thread = new StoreThread(
    file,
    box.home,
    ({ event }) => events.push(event),
    (notices) => outages.push(notices[0]?.cause),
  )
  box.defer(() => thread.close())
  const list = () => thread.handlers['sessions.list']({})
  await expect(list()).rejects.toMatchObject({ code: 'unavailable' })
  thread.restart()
  await expect(list()).rejects.toThrow('out of luck')
  expect([outages, events.includes('reset')]).toEqual([['out of luck', 'out of luck'], false])

  writeFileSync(file, ANSWERING)
  thread.restart()
  expect(await list()).toEqual([])
  expect([outages.at(-1), events.at(-1)]).toEqual([undefined, 'reset'])
})

test('the wait doubles to a limit, and starts over after a steady run', () => {
  const backoff = new Backoff()
  expect(Array.from({ length: 7 }, () => backoff.fail(0) / 1000)).toEqual([1, 2, 4, 8, 16, 30, 30])
  expect(backoff.fail(100_000)).toBe(1000)
})
