// `sluice --upstream URL`: this process's stdio on one side, a remote server on the other.
import type { ProxyContext } from '../context.ts'
import type { Upstream } from '../http/upstream.ts'
import { runStdioSession } from '../stdio-session.ts'
import { Bridge } from './bridge.ts'

/** Gives the exit code. */
export const runStdioBridge = (context: ProxyContext, upstream: Upstream): Promise<number> =>
  runStdioSession(context, { transport: 'http', upstream: upstream.url.href }, (session) => {
    const bridge = new Bridge(upstream, session, context.log)
    return {
      send: (frame) => bridge.send(frame),
      pause: () => bridge.link.streams.pause(),
      resume: () => bridge.link.streams.resume(),
      finish: () => bridge.idle(),
      close() {
        bridge.abandon()
        return bridge.link.close()
      },
    }
  })
