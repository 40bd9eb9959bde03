// The worker thread that reads and writes mock files.
import { mockHandlers } from './service/mock-handlers.ts'
import { answerCalls, home } from './service/worker-side.ts'

answerCalls(mockHandlers(home))
