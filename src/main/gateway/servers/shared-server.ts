// What all clients of one server share: its policy, its sign-in, and which era it speaks.
import { LIST_KINDS, type ListKind } from '../../../shared/catalogue.ts'
import type { GatewayServer } from '../../../shared/gateway-config.ts'
import { isSecretName } from '../../../shared/secrets.ts'
import { Guard } from '../../guard/guard.ts'
import { withoutTexts } from '../../journal/redact.ts'
import { OAuthAuthorizer } from '../../oauth/authorizer.ts'
import { capturerFor } from '../../outgoing/capturer.ts'
import type { Controller, ProxyContext } from '../../proxy/context.ts'
import type { Upstream } from '../../proxy/http/upstream.ts'
import type { CopyOptions, Target } from '../../proxy/own-copy.ts'
import { oauthOptionsOf, pathOf, upstreamOf, type RemoteServer } from '../../routes/routes.ts'
import type { StateOptions } from '../../state/state-store.ts'
import type { Installation } from '../../system/installation.ts'
import type { Log } from '../../system/log.ts'
import type { AttemptsOptions } from './attempts.ts'
import type { Era } from './handshake.ts'

const SESSION_HEADER = 'sluice-session'
/** Hiding a shorter value would spoil ordinary text. */
const SHORTEST_SECRET = 6

export interface Times {
  /** How long `about` and `list` wait for a start or a list, counted from its beginning. */
  patienceMs: number
  /** The same for a server that has been late, until it has answered again. */
  shortPatienceMs: number
  /** When that start or list itself is given up. */
  limitMs: number
}
const TIMES: Times = { patienceMs: 15_000, shortPatienceMs: 500, limitMs: 180_000 }

type Awaited = 'start' | ListKind

export interface FleetOptions {
  home: string
  installation: Installation
  log: Log
  /** A policy file in place of the data folder's. */
  policy?: string
  state: StateOptions
  failsOpen: boolean
  redact: boolean
  stderr(server: string, bytes: Buffer): void
  times?: Times
}

export class SharedServer {
  readonly name: string
  readonly times: Times
  readonly guard: Guard
  /** As the last connection found it. */
  era: Era | undefined
  readonly #config: GatewayServer
  readonly #context: ProxyContext
  readonly #log: Log
  /** What it has been late with for any client, and has not answered since. */
  readonly #overdue = new Set<Awaited>()
  #lastWarning: string | undefined
  #signIn: { upstream: Upstream; authorizer: OAuthAuthorizer } | undefined

  constructor(config: GatewayServer, options: FleetOptions, control: Controller) {
    const { home, installation, log, state, failsOpen, redact } = options
    const { name } = (this.#config = config)
    this.name = name
    this.times = options.times ?? TIMES
    const guard = (this.guard = new Guard({
      home,
      installation,
      log,
      state,
      failsOpen,
      redact,
      server: name,
      config: options.policy,
    }))
    const filterStdout = config.server.kind === 'command'
    const stderr = (bytes: Buffer) => options.stderr(name, bytes)
    const capture = capturerFor({ home, name, log })
    this.#log = log
    const named = { ...log, warn: (problem: string) => this.warn(problem) }
    this.#context = { home, name, redact, log: named, guard, control, capture, filterStdout, stderr }
  }

  allows(tool: string): boolean {
    return this.#config.allowedTools?.includes(tool) ?? true
  }

  /** Resolves once a policy that has been saved is in force. */
  async policyRead(): Promise<void> {
    this.guard.look()
    await this.guard.loading
  }

  /** Each greeting and each client meets the same refusal, which is said once. */
  warn(problem: string): void {
    if (problem !== this.#lastWarning) this.#log.warn(`${this.name}: ${problem}`)
    this.#lastWarning = problem
  }

  /** A server that hangs is waited for once, and not again by each list, client and attempt. */
  patienceWith(what: Awaited): Pick<AttemptsOptions<unknown>, 'patienceMs' | 'onLate' | 'onSuccess'> {
    const { patienceMs, shortPatienceMs } = this.times
    return {
      patienceMs: () => (this.#overdue.has(what) ? Math.min(patienceMs, shortPatienceMs) : patienceMs),
      onLate: () => {
        // A list that has answered since the first lateness has shown that it does not hang.
        if (this.#overdue.has(what)) return
        for (const each of what === 'start' ? [what] : LIST_KINDS) this.#overdue.add(each)
      },
      onSuccess: () => {
        this.#overdue.delete(what)
        this.#lastWarning = undefined
      },
    }
  }

  /** For the client with this session. */
  copyFor(session: string): CopyOptions {
    const { server, secrets = [] } = this.#config
    const target: Target =
      server.kind === 'remote' ? this.#upstreamFor(server, session) : { ...server, cwd: pathOf(server.cwd) }
    const variables = Object.entries(server.kind === 'command' ? server.env : {})
    const hidden = [
      ...secrets,
      ...variables.flatMap(([name, value]) => (isSecretName(name) ? value : [])),
    ].filter((value) => value.length >= SHORTEST_SECRET)
    const command =
      server.kind === 'command' ? server.command.map((word) => withoutTexts(word, hidden)) : null
    const farewell = 'The gateway closed the connection.'
    return { context: this.#context, target, facts: { behind: session, command }, hidden, farewell }
  }

  async close(): Promise<void> {
    this.#signIn?.upstream.close()
    await this.guard.close()
  }

  #upstreamFor(server: RemoteServer, session: string): Upstream {
    if (!this.#signIn) {
      const upstream = upstreamOf(server)
      const oauth = oauthOptionsOf(this.#context.home, server, (url) => this.warn(`sign in at ${url.href}`))
      this.#signIn = { upstream, authorizer: new OAuthAuthorizer(upstream, oauth, false) }
    }
    const upstream = upstreamOf(server)
    upstream.authorizer = this.#signIn.authorizer
    upstream.labels = { [SESSION_HEADER]: session }
    return upstream
  }
}
