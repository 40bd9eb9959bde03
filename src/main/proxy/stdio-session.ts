// A session between this process's stdio and a server that is no child process.
import { constants } from 'node:os'
import { setTimeout as sleep } from 'node:timers/promises'
import { linePieces } from '../protocol/edit.ts'
import { startSession, type Facts, type ProxyContext, type Session } from './context.ts'
import type { Frame } from './stage.ts'
import { StdioFront } from './stdio-front.ts'

/** How long answers are still waited for once the client has nothing more to send. */
const LAST_ANSWERS_MS = 30_000

export interface ServerSide {
  send(frame: Frame): void
  /** The client is slow to read, or has caught up. */
  pause?(): void
  resume?(): void
  /** Resolves once nothing more will be answered. */
  finish(): Promise<void>
  close(): Promise<void>
}

/** Gives the exit code. */
export async function runStdioSession(
  context: ProxyContext,
  facts: Facts,
  begin: (session: Session) => ServerSide,
): Promise<number> {
  const front = new StdioFront()
  const session = startSession(context, facts, {
    client: ({ bytes }) => linePieces(bytes).forEach((piece) => front.write(piece)),
    server: (frame) => server.send(frame),
  })
  const server: ServerSide = begin(session)
  const signal = await new Promise<NodeJS.Signals | undefined>((resolve) => {
    front.connect(session.relay, {
      pause: () => server.pause?.(),
      resume: () => server.resume?.(),
      stop: () => void Promise.race([server.finish(), sleep(LAST_ANSWERS_MS)]).then(() => resolve(undefined)),
      signal: resolve,
    })
  })
  await session.relay.close()
  await server.close()
  session.recorder.end({
    reason: 'closed',
    message: signal ? `Sluice got ${signal}.` : 'The client disconnected.',
  })
  await front.finish()
  return signal ? 128 + constants.signals[signal] : 0
}
