// What can be done to a session while it runs.
import { z } from 'zod'
import { takes } from './api-call.ts'

const session = z.object({ session: z.string() })

export const liveApi = {
  /** Answers once the new process serves. */
  'live.restart': takes(session).gives<{ failedCalls: number }>(),
  /** What a new server process must be told, and which calls are open, from the recording as it is now. */
  'sessions.standing': takes(session).gives<{ from: 'client' | 'server'; text: string }[]>(),
}
