// The routes that the app hosts. The file says what should run; this starts and stops listeners to match.
import { homedir } from 'node:os'
import { isDeepStrictEqual } from 'node:util'
import { joinCommand } from '../../shared/command-line.ts'
import { messageOf, UserError } from '../../shared/errors.ts'
import { routeConfig, type Route, type RouteConfig } from '../../shared/routes.ts'
import { Control } from '../control/control.ts'
import { Guard } from '../guard/guard.ts'
import { redactCommand, redactUrl } from '../journal/redact.ts'
import { OAuthAuthorizer } from '../oauth/authorizer.ts'
import { capturerFor } from '../outgoing/capturer.ts'
import type { OAuthOptions } from '../oauth/flows.ts'
import { checkedHeaders } from '../proxy/http/headers.ts'
import { parseUpstreamUrl, Upstream } from '../proxy/http/upstream.ts'
import { DEFAULT_IDLE_MS, PATHS, type Listener } from '../proxy/listener/listener.ts'
import { serve } from '../proxy/listener/serve.ts'
import { chosenState } from '../state/chosen.ts'
import { isPortFreed } from '../system/addresses.ts'
import type { Installation } from '../system/installation.ts'
import { hostLog } from '../system/log-file.ts'
import { readRoutes, routesStamp, writeRoutes, type SavedRoute } from './routes-file.ts'

const LOOK_MS = 1000

export type RemoteServer = Extract<RouteConfig['server'], { kind: 'remote' }>

/** People type `~/work` in a path, and no shell is there to expand it. */
export const pathOf = (typed: string | undefined): string | undefined =>
  typed?.replace(/^~(?=$|[\\/])/, () => homedir()) || undefined

export const upstreamOf = ({ url, headers, caFile, insecure }: RemoteServer): Upstream =>
  new Upstream({
    url: parseUpstreamUrl(url),
    headers: checkedHeaders(Object.entries(headers)),
    caFile: pathOf(caFile),
    insecure,
  })

export const oauthOptionsOf = (
  home: string,
  { clientId, scope }: RemoteServer,
  onSignInUrl: (url: URL) => void,
): OAuthOptions => ({
  home,
  clientId: clientId || undefined,
  clientIdAdvice: 'set "clientId" in its settings',
  scope: scope || undefined,
  opensBrowser: true,
  onSignInUrl,
})

export class Routes {
  readonly #home: string
  readonly #installation: Installation
  readonly #onChange: (routes: Route[]) => void
  readonly #listeners = new Map<string, Listener>()
  readonly #problems = new Map<string, string>()
  /** What each listener or problem came from, to tell when the file has been edited. */
  readonly #started = new Map<string, SavedRoute>()
  readonly #timer = setInterval(() => void this.#look().catch(() => {}), LOOK_MS).unref()
  #stamps: { seen?: string; followed?: string } = {}
  #control: Control | undefined
  #isClosed = false
  /** Changes take turns, since each waits on ports and processes. */
  #turn: Promise<unknown>

  constructor(home: string, installation: Installation, onChange: (routes: Route[]) => void) {
    this.#home = home
    this.#installation = installation
    this.#onChange = onChange
    this.#turn = Promise.resolve()
    // A file that cannot be read is reported to whoever asks for the list.
    this.list().catch(() => {})
  }

  /** First catches up with the file, which may have been edited or repaired by hand. */
  list(): Promise<Route[]> {
    return this.#change(async () => {
      const saved = readRoutes(this.#home)
      for (const [name, started] of this.#started)
        if (!saved.some((route) => isDeepStrictEqual(route, started))) await this.#stop(name)
      for (const route of saved) if (route.running && !this.#started.has(route.name)) await this.#start(route)
      return this.#all()
    })
  }

  config(name: string): SavedRoute {
    const saved = readRoutes(this.#home).find((route) => route.name === name)
    if (!saved) throw new UserError(`There is no route "${name}".`, 'not-found')
    return saved
  }

  save(config: RouteConfig, replaces: string | undefined): Promise<Route> {
    return this.#change(async () => {
      const others = readRoutes(this.#home).filter(({ name }) => name !== replaces)
      if (others.some(({ name }) => name === config.name))
        throw new UserError(`A route is already named "${config.name}".`, 'usage')
      const rival = others.find(({ port }) => port !== 0 && port === config.port)
      if (rival) throw new UserError(`Port ${config.port} belongs to the route "${rival.name}".`, 'usage')
      if (config.server.kind === 'remote') upstreamOf(config.server)
      const route = { ...config, running: true }
      writeRoutes(this.#home, [...others, route])
      if (replaces !== undefined) await this.#stop(replaces)
      await this.#start(this.config(route.name))
      return this.#describe(this.config(route.name))
    })
  }

  setRunning(name: string, running: boolean): Promise<Route> {
    return this.#change(async () => {
      const route = this.#update(name, { running })
      await (running ? this.#start(route) : this.#stop(name))
      return this.#describe(this.config(name))
    })
  }

  delete(name: string): Promise<void> {
    return this.#change(async () => {
      const doomed = this.config(name)
      writeRoutes(
        this.#home,
        readRoutes(this.#home).filter((route) => route.name !== doomed.name),
      )
      await this.#stop(name)
    })
  }

  async close(): Promise<void> {
    this.#isClosed = true
    clearInterval(this.#timer)
    this.#control?.close()
    await this.#turn
    await Promise.all([...this.#listeners.keys()].map((name) => this.#stop(name)))
  }

  /** Another app on this data folder may change the file, or give up a route's port. */
  async #look(): Promise<void> {
    for (const [name, problem] of this.#problems) {
      if (!(await isPortFreed(problem))) continue
      this.#started.delete(name)
      this.#problems.delete(name)
      await this.list()
      return
    }
    const stamp = routesStamp(this.#home)
    // An app saves a new route twice, the second time with its port.
    const isSettled = stamp !== undefined && stamp === this.#stamps.seen
    this.#stamps.seen = stamp
    if (!isSettled || stamp === this.#stamps.followed) return
    this.#stamps.followed = stamp
    await this.list()
  }

  #change<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.#turn.then(work)
    this.#turn = result.then(() => this.#onChange(this.#all())).catch(() => {})
    return result
  }

  #all(): Route[] {
    return readRoutes(this.#home)
      .toSorted((a, b) => a.name.localeCompare(b.name))
      .map((route) => this.#describe(route))
  }

  #describe(saved: SavedRoute): Route {
    const config = routeConfig.strip().parse(saved)
    const { name, port, transport, server } = config
    const problem = this.#problems.get(name) ?? null
    return {
      config,
      target: server.kind === 'remote' ? redactUrl(server.url) : joinCommand(redactCommand(server.command)),
      url: port === 0 ? null : `http://127.0.0.1:${port}${PATHS[transport]}`,
      state: this.#listeners.has(name) ? 'running' : problem ? 'failed' : 'stopped',
      problem,
    }
  }

  #update(name: string, changes: Partial<SavedRoute>): SavedRoute {
    const updated = { ...this.config(name), ...changes }
    writeRoutes(
      this.#home,
      readRoutes(this.#home).map((route) => (route.name === name ? updated : route)),
    )
    return updated
  }

  async #start(route: SavedRoute): Promise<void> {
    const { name, transport, port, redact = false, server } = route
    if (this.#isClosed || this.#listeners.has(name)) return
    this.#started.set(name, route)
    this.#problems.delete(name)
    let guard: Guard | undefined
    try {
      guard = this.#guardFor(name, redact)
      await guard.start()
      const context = {
        home: this.#home,
        name,
        redact,
        filterStdout: false,
        log: hostLog,
        guard,
        control: (this.#control ??= new Control(this.#home, hostLog)),
        capture: capturerFor({ home: this.#home, name, log: hostLog }),
        stderr() {},
      }
      const target = server.kind === 'remote' ? upstreamOf(server) : { ...server, cwd: pathOf(server.cwd) }
      if (target instanceof Upstream && server.kind === 'remote')
        target.authorizer = new OAuthAuthorizer(
          target,
          oauthOptionsOf(this.#home, server, () => {}),
          false,
        )
      const listener = await serve(context, target, {
        transport,
        port,
        bind: '127.0.0.1',
        idleMs: DEFAULT_IDLE_MS,
      })
      this.#listeners.set(name, { ...listener, close: () => listener.close().then(() => guard?.close()) })
      if (port === 0) this.#started.set(name, this.#update(name, { port: listener.port }))
    } catch (error) {
      this.#problems.set(name, messageOf(error))
      if (!this.#listeners.has(name)) await guard?.close()
    }
  }

  #guardFor(server: string, redact: boolean): Guard {
    const [home, installation] = [this.#home, this.#installation]
    const state = chosenState(home)
    return new Guard({ home, server, redact, state, failsOpen: false, installation, log: hostLog })
  }

  async #stop(name: string): Promise<void> {
    const listener = this.#listeners.get(name)
    this.#listeners.delete(name)
    this.#started.delete(name)
    this.#problems.delete(name)
    await listener?.close()
  }
}
