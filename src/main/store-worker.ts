// The worker thread that owns SQLite, so that no query ever holds up a window or a relay.
import { parentPort, workerData } from 'node:worker_threads'
import type { RpcMessage } from '../shared/rpc.ts'
import { dispatch } from './service/dispatch.ts'
import { storeHandlers } from './service/store-handlers.ts'
import { Upkeep } from './service/upkeep.ts'
import { Store } from './store/store.ts'

const WRITE_WAIT_MS = 1000

const { home } = workerData as { home: string }
const send = (message: RpcMessage) => parentPort?.postMessage(message)
const store = new Store(home, WRITE_WAIT_MS)
const upkeep = new Upkeep(store, send)
const handlers = storeHandlers(home, store, upkeep)

upkeep.start()
parentPort?.on('message', (request: unknown) => {
  if (request !== 'close') return void dispatch(handlers, request).then(send)
  upkeep.stop()
  store.close()
  parentPort?.close()
})
