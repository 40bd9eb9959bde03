// The worker thread that runs the window's replays, so that neither a relay nor a query waits for one.
import { workerData } from 'node:worker_threads'
import { adoptHostSetup } from './service/host-setup.ts'
import { Replays } from './service/replays.ts'
import { answerCalls, home, send } from './service/worker-side.ts'
import { chosenState } from './state/chosen.ts'
import { Store } from './store/store.ts'
import { installationAt } from './system/installation.ts'
import { hostLog } from './system/log-file.ts'

const WRITE_WAIT_MS = 1000

adoptHostSetup(workerData)
const store = new Store(home, WRITE_WAIT_MS)
const installation = installationAt(import.meta.dirname)
const onSignInUrl = ({ href }: URL) => send({ event: 'signIn', data: { url: href } })
const replays = new Replays(
  () => ({ home, installation, store, state: chosenState(home), log: hostLog, onSignInUrl }),
  send,
)

answerCalls(replays.handlers, { close: () => replays.close().then(() => store.close()) })
