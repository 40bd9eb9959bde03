// The worker thread that hosts the app's gateway, so that neither the window nor a route waits for it.
import { dirname } from 'node:path'
import { fileURLToPath } from 'node:url'
import { parentPort, workerData } from 'node:worker_threads'
import type { RpcMessage } from '../shared/rpc.ts'
import { watchServerProcesses } from './proxy/server-process.ts'
import { dispatch } from './service/dispatch.ts'
import { GatewayHost } from './service/gateway-host.ts'
import { chooseState } from './state/chosen.ts'
import type { StateOptions } from './state/state-store.ts'
import { adoptElectronVersion, installationAt } from './system/installation.ts'
import { keepLog } from './system/log-file.ts'

const { home, state, electron } = workerData as {
  home: string
  state: Partial<StateOptions>
  electron?: string
}
adoptElectronVersion(electron)
chooseState(state)
keepLog(home)
const send = (message: RpcMessage) => parentPort?.postMessage(message)
watchServerProcesses((data) => send({ event: 'gatewayProcesses', data }))
const host = new GatewayHost(home, installationAt(dirname(fileURLToPath(import.meta.url))), send)

parentPort?.on('message', (request: unknown) => {
  // The gateway has been stopped by then. This ends only the thread.
  if (request === 'close') process.exit()
  void dispatch(host.handlers, request).then(send)
})
