// The worker thread for diffs. Comparing one huge pair takes seconds, which ingest must not wait for.
import { diffHandlers } from './service/diff-handlers.ts'
import { answerCalls, home } from './service/worker-side.ts'
import { Store } from './store/store.ts'

const WRITE_WAIT_MS = 1000

const store = new Store(home, WRITE_WAIT_MS)

// On Windows an open database could not be set aside.
answerCalls(diffHandlers(store), { rest: () => store.close() })
