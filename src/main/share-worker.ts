// The worker thread for exports and imports, which may take minutes.
import { shareHandlers } from './service/share-handlers.ts'
import { answerCalls, home, send } from './service/worker-side.ts'

const { handlers, cancelAll } = shareHandlers(home, send)

answerCalls(handlers, { close: cancelAll })
