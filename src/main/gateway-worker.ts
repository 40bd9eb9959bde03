// The worker thread that hosts the app's gateway, so that neither the window nor a route waits for it.
import { workerData } from 'node:worker_threads'
import { watchServerProcesses } from './proxy/server-process.ts'
import { GatewayHost } from './service/gateway-host.ts'
import { adoptHostSetup } from './service/host-setup.ts'
import { answerCalls, home, send } from './service/worker-side.ts'
import { installationAt } from './system/installation.ts'

adoptHostSetup(workerData)
watchServerProcesses((data) => send({ event: 'gatewayProcesses', data }))
const host = new GatewayHost(home, installationAt(import.meta.dirname), send)

// The gateway has been stopped by then. This ends only the thread.
answerCalls(host.handlers, { close: () => process.exit() })
