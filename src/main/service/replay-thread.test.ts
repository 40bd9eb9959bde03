import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { test } from '../../../e2e/support/test.ts'
import { ReplayThread } from './replay-thread.ts'

const DYING = `const { parentPort: port } = require('node:worker_threads')
port.on('message', ({ id, method }) => {
  if (method !== 'replay.start') throw new Error('out of luck')
  for (const [id, state] of [['over', 'playing'], ['over', 'done'], ['told', 'playing']])
    port.postMessage({ event: 'replay', data: { run: { id, state, open: [0] }, results: [] } })
  port.postMessage({ id, output: { id: 'new', state: 'paused', open: [], calls: [], results: [] } })
})`

test('the runs of a worker that dies end as failed', async ({ box }) => {
  const replayWorker = join(box.folder, 'worker.cjs')
  writeFileSync(replayWorker, DYING)
  const runs = []
  const thread = new ReplayThread(box.home, { replayWorker }, ({ data }) => runs.push(data.run))
  box.defer(() => thread.close())
  await thread.handlers['replay.start']({})
  await expect(thread.handlers['replay.get']({})).rejects.toThrow('out of luck')
  const failed = { state: 'failed', open: [], problem: 'The replay stopped (out of luck).' }
  expect(runs.slice(3)).toEqual([
    { id: 'told', ...failed },
    { id: 'new', ...failed },
  ])
})
