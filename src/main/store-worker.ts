// The worker thread that owns SQLite, so that no query ever holds up a window or a relay.
import { dirname } from 'node:path'
import { fileURLToPath } from 'node:url'
import { parentPort, workerData } from 'node:worker_threads'
import type { RpcMessage } from '../shared/rpc.ts'
import { TokenThread } from './catalogue/token-thread.ts'
import { dispatch } from './service/dispatch.ts'
import { serverHandlers } from './service/server-handlers.ts'
import { storeHandlers } from './service/store-handlers.ts'
import { Upkeep } from './service/upkeep.ts'
import { Store } from './store/store.ts'
import { installationAt } from './system/installation.ts'

const WRITE_WAIT_MS = 1000

const { home } = workerData as { home: string }
const send = (message: RpcMessage) => parentPort?.postMessage(message)
const store = new Store(home, WRITE_WAIT_MS)
const upkeep = new Upkeep(store, send)
const tokens = new TokenThread(installationAt(dirname(fileURLToPath(import.meta.url))).tokensWorker)
const handlers = { ...storeHandlers(home, store, upkeep), ...serverHandlers(home, store, tokens) }

upkeep.start()
parentPort?.on('message', (request: unknown) => {
  if (request !== 'close') return void dispatch(handlers, request).then(send)
  upkeep.stop()
  tokens.close()
  store.close()
  parentPort?.close()
})
