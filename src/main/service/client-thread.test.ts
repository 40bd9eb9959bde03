import { expect } from 'vitest'
import { put } from '../../../e2e/support/configs.ts'
import { test } from '../../../e2e/support/test.ts'
import { ClientThread } from './client-thread.ts'

// It asks its host for the sessions, and announces the answer.
const ASKING = `const { parentPort: port } = require('node:worker_threads')
port.on('message', (message) => {
  if (message === 'close') port.close()
  else if (message.method) port.postMessage({ id: 7, method: 'sessions.list', input: {} })
  else port.postMessage({ event: 'clients', data: message })
})`

test('a worker that dies fails its call, and the watch goes on unasked', async ({ box }) => {
  const clientsWorker = put(box, 'worker.cjs', 'throw new Error("out of luck")')
  const events = []
  const store = { 'sessions.list': () => ['a session'] }
  const thread = new ClientThread(box.home, { clientsWorker }, store, ({ data }) => events.push(data))
  box.defer(() => thread.close())
  await expect(thread.handlers['clients.list']({})).rejects.toThrow('out of luck')
  put(box, 'worker.cjs', ASKING)
  await expect.poll(() => events).toEqual([{ id: 7, output: ['a session'] }])
})
