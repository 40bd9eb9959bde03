// First texts for a server's policy.
import type { Handlers } from '../../shared/api.ts'
import { UserError } from '../../shared/errors.ts'
import type { RpcEvent } from '../../shared/rpc.ts'
import { REDACTED } from '../../shared/secrets.ts'
import { OAuthAuthorizer } from '../oauth/authorizer.ts'
import { scaffold } from '../policy/scaffold.ts'
import type { ScanTarget } from '../policy/scan-transport.ts'
import { toolsIn } from '../protocol/tools.ts'
import { oauthOptionsOf, upstreamOf, type RemoteServer, type Routes } from '../routes/routes.ts'
import type { StoreMethod } from './store-thread.ts'

const CALLS_SEARCHED = 1000

export class Drafts {
  readonly #home: string
  readonly #store: Handlers<StoreMethod>
  readonly #routes: Routes
  readonly #emit: (event: RpcEvent) => void
  readonly #closing = new AbortController()
  readonly #scans = new Set<Promise<unknown>>()

  constructor(home: string, store: Handlers<StoreMethod>, routes: Routes, emit: (event: RpcEvent) => void) {
    this.#home = home
    this.#store = store
    this.#routes = routes
    this.#emit = emit
  }

  /** The tools that the server listed, and any others that were called with success. */
  async fromTraffic(server: string): Promise<string> {
    const listed = await this.#store['tools.list']({ server })
    // A wildcard stands in for what a filter cannot spell, and the exact name is checked afterwards.
    const filter = `method:tools/call status:ok server:"${server.replaceAll(/["\\]/g, '*')}"`
    const { rows } = await this.#store['calls.page']({
      query: { filter, sort: 'time', descending: true },
      offset: 0,
      limit: CALLS_SEARCHED,
      scan: 'all',
    })
    const own = new Set((await this.#recordedHere()).map(({ id }) => id))
    const called = rows.flatMap(({ server: owner, session, name }) =>
      owner === server && own.has(session) && name !== null
        ? { name, description: null, inputSchema: null, readOnly: false }
        : [],
    )
    if (listed.length + called.length === 0)
      throw new UserError(
        `No recorded session of "${server}" lists or calls a tool. Scan the server instead.`,
        'not-found',
      )
    return scaffold(server, [...called, ...listed])
  }

  async fromScan(server: string): Promise<string> {
    const [target, { scan, SCAN_TIMEOUT_MS }] = await Promise.all([
      this.#targetOf(server),
      import('../policy/scan.ts'),
    ])
    const scanning = scan(target, {
      kinds: ['tools'],
      timeoutMs: SCAN_TIMEOUT_MS,
      signal: this.#closing.signal,
    })
    this.#scans.add(scanning)
    const { tools } = await scanning.finally(() => this.#scans.delete(scanning))
    return scaffold(server, toolsIn(JSON.stringify(tools)))
  }

  /** Stops the servers that are being scanned. */
  async close(): Promise<void> {
    this.#closing.abort()
    await Promise.allSettled(this.#scans)
  }

  /** A file may name any command, and any tool, and so may its replay. */
  async #recordedHere() {
    return (await this.#store['sessions.list']({})).filter(({ imported, replayOf }) => !imported && !replayOf)
  }

  async #targetOf(name: string): Promise<ScanTarget> {
    const routed = (await this.#routes.list()).find(({ config }) => config.name === name)?.config.server
    if (routed) return routed.kind === 'remote' ? this.#remote(name, routed) : routed

    const latest = (await this.#recordedHere()).find((session) => session.name === name)
    if (!latest)
      throw new UserError(`There is no route or session of "${name}" that says how to reach it.`, 'not-found')
    const { command, cwd, path, upstream } = await this.#store['sessions.get']({ id: latest.id })
    if (![...(command ?? []), upstream].some((word) => word?.includes(REDACTED))) {
      if (command) return { command, cwd: cwd ?? undefined, env: path ? { PATH: path } : {} }
      if (upstream) return this.#remote(name, { kind: 'remote', url: upstream, headers: {} })
    }
    throw new UserError(
      `Reaching "${name}" takes a secret that Sluice did not record. Draft from its traffic, or run "sluice scan".`,
    )
  }

  #remote(name: string, server: RemoteServer): ScanTarget {
    const upstream = upstreamOf(server)
    const options = oauthOptionsOf(this.#home, server, ({ href }) =>
      this.#emit({ event: 'signIn', data: { url: href } }),
    )
    upstream.authorizer = new OAuthAuthorizer(upstream, options, true)
    return { upstream, home: this.#home, name }
  }
}
