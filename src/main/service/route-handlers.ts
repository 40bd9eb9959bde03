// The part of the API about routes and signing in to their upstreams.
import type { CheckedInput, Handlers, Method } from '../../shared/api.ts'
import { UserError } from '../../shared/errors.ts'
import type { RpcEvent } from '../../shared/rpc.ts'
import { CredentialFile } from '../oauth/credentials.ts'
import { parseUpstreamUrl } from '../proxy/http/upstream.ts'
import { oauthOptionsOf, upstreamOf, type RemoteServer, type Routes } from '../routes/routes.ts'
import { gatewayFile } from '../system/home.ts'
import { hostLog } from '../system/log-file.ts'

type RouteMethod = Extract<Method, `routes.${string}` | `auth.${string}`>

async function remoteBehindGateway(home: string, name: string): Promise<RemoteServer> {
  const { readGatewayConfig } = await import('../gateway/config/read.ts')
  const { servers } = readGatewayConfig(gatewayFile(home)).config
  const server = servers.find((each) => each.name === name)?.server
  if (server?.kind !== 'remote')
    throw new UserError(`The gateway has no remote server "${name}".`, 'not-found')
  return server
}

export function routeHandlers(
  home: string,
  routes: Routes,
  emit: (event: RpcEvent) => void,
): Handlers<RouteMethod> {
  const serverOf = async (owner: CheckedInput<'auth.login'>): Promise<RemoteServer> => {
    if ('behindGateway' in owner) return remoteBehindGateway(home, owner.behindGateway)
    if ('url' in owner) return { kind: 'remote', url: owner.url, headers: {} }
    const { server } = routes.config(owner.route)
    if (server.kind !== 'remote')
      throw new UserError(`The route "${owner.route}" runs a command, which has no sign-in.`, 'usage')
    return server
  }
  /** A session knows only its upstream's URL, but a route to it knows the CA and the client id too. */
  const routedServerAt = async (url: string) =>
    (await routes.list().catch(() => []))
      .map(({ config }) => config.server)
      .filter((server) => server.kind === 'remote')
      .find((server) => URL.parse(server.url)?.href === url)
  const fileOf = async (owner: CheckedInput<'auth.login'>) =>
    new CredentialFile(home, parseUpstreamUrl((await serverOf(owner)).url))

  /** By owner. */
  const signIns = new Map<string, AbortController>()
  const cancelSignIn = (owner: CheckedInput<'auth.login'>) =>
    signIns.get(JSON.stringify(owner))?.abort(new Error('it was cancelled'))

  return {
    'routes.list': () => routes.list(),
    'routes.save': ({ route, replaces }) => routes.save(route, replaces),
    'routes.setRunning': ({ name, running }) => routes.setRunning(name, running),
    'routes.delete': ({ name }) => routes.delete(name).then(() => null),

    async 'auth.login'(owner) {
      // A page that was reloaded knows nothing of the one that it began.
      cancelSignIn(owner)
      const attempt = new AbortController()
      signIns.set(JSON.stringify(owner), attempt)
      const server = ('url' in owner && (await routedServerAt(owner.url))) || (await serverOf(owner))
      const upstream = upstreamOf(server)
      const options = oauthOptionsOf(home, server, ({ href }) =>
        emit({ event: 'signIn', data: { url: href } }),
      )
      const { login } = await import('../oauth/login.ts')
      const name = 'route' in owner ? owner.route : upstream.url.host
      await login(upstream, { ...options, signal: attempt.signal }, name, hostLog)
      return null
    },
    'auth.cancel'(owner) {
      cancelSignIn(owner)
      return null
    },
    async 'auth.logout'(owner) {
      const file = await fileOf(owner)
      file.remove()
      return null
    },
    'auth.status': async (owner) => ({ signedIn: (await fileOf(owner)).read() !== undefined }),
  }
}
