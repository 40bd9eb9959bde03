import type { ProxyContext } from '../context.ts'
import { Upstream } from '../http/upstream.ts'
import type { FrontedServer } from '../server-process.ts'
import { CommandFront } from './command-front.ts'
import { startListener, type Listener, type ListenOptions } from './listener.ts'
import { ReverseProxy } from './reverse-proxy.ts'

/** Puts a local URL in front of a remote server or a command. */
export const serve = (
  context: ProxyContext,
  server: Upstream | FrontedServer,
  options: ListenOptions,
): Promise<Listener> =>
  startListener(options, context.log, (url) =>
    server instanceof Upstream
      ? new ReverseProxy(context, server, options, url)
      : new CommandFront(context, server, options, url),
  )
