// The worker thread that runs the window's replays, so that neither a relay nor a query waits for one.
import { dirname } from 'node:path'
import { fileURLToPath } from 'node:url'
import { parentPort, workerData } from 'node:worker_threads'
import type { RpcMessage } from '../shared/rpc.ts'
import { dispatch } from './service/dispatch.ts'
import { Replays } from './service/replays.ts'
import { chooseState, chosenState } from './state/chosen.ts'
import type { StateOptions } from './state/state-store.ts'
import { Store } from './store/store.ts'
import { adoptElectronVersion, installationAt } from './system/installation.ts'
import { hostLog, keepLog } from './system/log-file.ts'

const WRITE_WAIT_MS = 1000

const { home, state, electron } = workerData as {
  home: string
  state: Partial<StateOptions>
  electron?: string
}
adoptElectronVersion(electron)
const send = (message: RpcMessage) => parentPort?.postMessage(message)
const store = new Store(home, WRITE_WAIT_MS)
const installation = installationAt(dirname(fileURLToPath(import.meta.url)))
const onSignInUrl = ({ href }: URL) => send({ event: 'signIn', data: { url: href } })
chooseState(state)
keepLog(home)
const replays = new Replays(
  () => ({ home, installation, store, state: chosenState(home), log: hostLog, onSignInUrl }),
  send,
)

parentPort?.on('message', (request: unknown) => {
  if (request !== 'close') return void dispatch(replays.handlers, request).then(send)
  void replays.close().then(() => {
    store.close()
    parentPort?.close()
  })
})
