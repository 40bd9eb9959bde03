// The worker thread for exports and imports, which may take minutes.
import { parentPort, workerData } from 'node:worker_threads'
import type { RpcMessage } from '../shared/rpc.ts'
import { dispatch } from './service/dispatch.ts'
import { shareHandlers } from './service/share-handlers.ts'

const { home } = workerData as { home: string }
const send = (message: RpcMessage) => parentPort?.postMessage(message)
const { handlers, cancelAll } = shareHandlers(home, send)

parentPort?.on('message', (request: unknown) => {
  if (request !== 'close') return void dispatch(handlers, request).then(send)
  cancelAll()
  parentPort?.close()
})
