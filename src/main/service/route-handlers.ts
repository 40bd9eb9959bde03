// The part of the API about routes and signing in to their upstreams.
import type { CheckedInput, Handlers, Method } from '../../shared/api.ts'
import { UserError } from '../../shared/errors.ts'
import type { RpcEvent } from '../../shared/rpc.ts'
import { CredentialFile } from '../oauth/credentials.ts'
import { parseUpstreamUrl } from '../proxy/http/upstream.ts'
import { oauthOptionsOf, upstreamOf, type RemoteServer, type Routes } from '../routes/routes.ts'
import { hostLog } from '../system/log-file.ts'

type RouteMethod = Extract<Method, `routes.${string}` | `auth.${string}`>

export function routeHandlers(
  home: string,
  routes: Routes,
  emit: (event: RpcEvent) => void,
): Handlers<RouteMethod> {
  const serverOf = (owner: CheckedInput<'auth.login'>): RemoteServer => {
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
  const fileOf = (owner: CheckedInput<'auth.login'>) =>
    new CredentialFile(home, parseUpstreamUrl(serverOf(owner).url))

  return {
    'routes.list': () => routes.list(),
    'routes.save': ({ route, replaces }) => routes.save(route, replaces),
    'routes.setRunning': ({ name, running }) => routes.setRunning(name, running),
    'routes.delete': ({ name }) => routes.delete(name).then(() => null),

    async 'auth.login'(owner) {
      const server = ('url' in owner && (await routedServerAt(owner.url))) || serverOf(owner)
      const upstream = upstreamOf(server)
      const options = oauthOptionsOf(home, server, ({ href }) =>
        emit({ event: 'signIn', data: { url: href } }),
      )
      const { login } = await import('../oauth/login.ts')
      await login(upstream, options, 'route' in owner ? owner.route : upstream.url.host, hostLog)
      return null
    },
    'auth.logout'(owner) {
      fileOf(owner).remove()
      return null
    },
    'auth.status': (owner) => ({ signedIn: fileOf(owner).read() !== undefined }),
  }
}
