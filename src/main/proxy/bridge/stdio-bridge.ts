// `sluice --upstream URL`: this process's stdio on one side, a remote server on the other.
import { constants } from 'node:os'
import { setTimeout as sleep } from 'node:timers/promises'
import { linePieces } from '../../protocol/edit.ts'
import { startSession, type ProxyContext } from '../context.ts'
import type { Upstream } from '../http/upstream.ts'
import { StdioFront } from '../stdio-front.ts'
import { Bridge } from './bridge.ts'

/** How long answers are still waited for once the client has nothing more to send. */
const LAST_ANSWERS_MS = 30_000

/** Gives the exit code. */
export async function runStdioBridge(context: ProxyContext, upstream: Upstream): Promise<number> {
  const front = new StdioFront()
  const session = startSession(
    context,
    { transport: 'http', upstream: upstream.url.href },
    {
      client: ({ bytes }) => linePieces(bytes).forEach((piece) => front.write(piece)),
      server: (frame) => bridge.send(frame),
    },
  )
  const bridge: Bridge = new Bridge(upstream, session, context.log)
  const signal = await new Promise<NodeJS.Signals | undefined>((resolve) => {
    front.connect(session.relay, {
      pause: () => bridge.link.streams.pause(),
      resume: () => bridge.link.streams.resume(),
      stop: () => void Promise.race([bridge.idle(), sleep(LAST_ANSWERS_MS)]).then(() => resolve(undefined)),
      signal: resolve,
    })
  })
  await session.relay.close()
  bridge.abandon()
  await bridge.link.close()
  session.recorder.end({
    reason: 'closed',
    message: signal ? `Sluice got ${signal}.` : 'The client disconnected.',
  })
  await front.finish()
  return signal ? 128 + constants.signals[signal] : 0
}
