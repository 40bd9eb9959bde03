// The proxy's modes in which either side speaks HTTP.
import { OAuthAuthorizer } from '../oauth/authorizer.ts'
import type { ProxyContext } from '../proxy/context.ts'
import type { Upstream } from '../proxy/http/upstream.ts'
import { durationOf, portOf, type ProxyFlags } from './proxy-flags.ts'
import { oauthFrom, upstreamFrom } from './upstream-flags.ts'
import { signalled } from './signalled.ts'

function signingIn(
  upstream: Upstream,
  context: ProxyContext,
  flags: ProxyFlags,
  isBridge: boolean,
): Upstream {
  const options = oauthFrom(flags, (url) =>
    context.stderr(Buffer.from(`sluice: to sign in, open ${url.href}\n`)),
  )
  // A stdio client cannot be handed a 401, so all that its request can do is wait.
  upstream.authorizer = new OAuthAuthorizer(upstream, options, isBridge)
  return upstream
}

/** Gives the exit code. */
export async function runHttpProxy(
  context: ProxyContext,
  flags: ProxyFlags,
  command: string[],
): Promise<number> {
  const { transport = 'stdio' } = flags
  const remote = flags.upstream === undefined ? undefined : upstreamFrom(flags.upstream, flags)
  const upstream = remote && signingIn(remote, context, flags, transport === 'stdio')
  if (transport === 'stdio') {
    const { runStdioBridge } = await import('../proxy/bridge/stdio-bridge.ts')
    return upstream ? runStdioBridge(context, upstream) : 2
  }
  const [{ serve }, { DEFAULT_IDLE_MS }] = await Promise.all([
    import('../proxy/listener/serve.ts'),
    import('../proxy/listener/listener.ts'),
  ])
  const stopped = signalled()
  const listener = await serve(context, upstream ?? { command }, {
    transport,
    bind: flags.bind?.replace(/^\[(.*)\]$/, '$1') ?? '127.0.0.1',
    port: portOf(flags, 'port') ?? 0,
    token: flags.token,
    idleMs: durationOf(flags, 'idle-timeout') ?? DEFAULT_IDLE_MS,
  })
  context.stderr(Buffer.from(`Sluice listening on ${listener.url}\n`))
  await stopped
  await listener.close()
  return 0
}
