// The worker thread that owns SQLite, so that no query ever holds up a window or a relay.
import { TokenThread } from './catalogue/token-thread.ts'
import { followEndedThreads } from './service/ended-threads.ts'
import { serverHandlers } from './service/server-handlers.ts'
import { storeHandlers } from './service/store-handlers.ts'
import { Upkeep } from './service/upkeep.ts'
import { answerCalls, home, send } from './service/worker-side.ts'
import { Store } from './store/store.ts'
import { installationAt } from './system/installation.ts'

const WRITE_WAIT_MS = 1000

const store = new Store(home, WRITE_WAIT_MS)
const upkeep = new Upkeep(store, send)
const tokens = new TokenThread(installationAt(import.meta.dirname).tokensWorker)
const handlers = { ...storeHandlers(home, store, upkeep), ...serverHandlers(home, store, tokens) }

followEndedThreads()
upkeep.start()
answerCalls(handlers, {
  close() {
    upkeep.stop()
    tokens.close()
    store.close()
  },
})
