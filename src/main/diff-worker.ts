// The worker thread for diffs. Comparing one huge pair takes seconds, which ingest must not wait for.
import { parentPort, workerData } from 'node:worker_threads'
import { diffHandlers } from './service/diff-handlers.ts'
import { dispatch } from './service/dispatch.ts'
import { Store } from './store/store.ts'

const WRITE_WAIT_MS = 1000

const store = new Store((workerData as { home: string }).home, WRITE_WAIT_MS)
const handlers = diffHandlers(store)
let running = 0

async function answer(request: unknown): Promise<void> {
  running++
  const reply = await dispatch(handlers, request)
  // On Windows an open database could not be set aside.
  if (--running === 0) store.close()
  parentPort?.postMessage(reply)
}

parentPort?.on('message', (request: unknown) => {
  if (request === 'close') parentPort?.close()
  else void answer(request)
})
