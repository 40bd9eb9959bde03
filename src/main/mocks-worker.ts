// The worker thread that reads and writes mock files.
import { parentPort, workerData } from 'node:worker_threads'
import { dispatch } from './service/dispatch.ts'
import { mockHandlers } from './service/mock-handlers.ts'

const handlers = mockHandlers((workerData as { home: string }).home)

parentPort?.on('message', (request: unknown) => {
  if (request === 'close') parentPort?.close()
  else void dispatch(handlers, request).then((reply) => parentPort?.postMessage(reply))
})
