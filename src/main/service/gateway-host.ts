// One run of the app's gateway, inside its worker. The window is one more client of it, with a session of its own.
import { isDeepStrictEqual } from 'node:util'
import type { Handlers } from '../../shared/api.ts'
import { messageOf, UserError } from '../../shared/errors.ts'
import type { GatewayConfig } from '../../shared/gateway-config.ts'
import {
  STOPPED_GATEWAY,
  type GatewayMethod,
  type GatewayStatus,
  type HostedServer,
} from '../../shared/gateway.ts'
import { luaNames, SCRIPT_GLOBALS } from '../../shared/lua-names.ts'
import type { RpcEvent } from '../../shared/rpc.ts'
import { maskSecrets } from '../../shared/secrets.ts'
import { TokenThread } from '../catalogue/token-thread.ts'
import { thisMachine } from '../clients/sources.ts'
import { readGatewayConfig } from '../gateway/config/read.ts'
import { Setup } from '../gateway/config/setup.ts'
import { openGateway, type Gateway, type GatewayClient } from '../gateway/gateway.ts'
import { GATEWAY_TOOLS, instructionsFor } from '../gateway/tools/definitions.ts'
import { chosenState } from '../state/chosen.ts'
import { gatewayFile } from '../system/home.ts'
import type { Installation } from '../system/installation.ts'
import { hostLog } from '../system/log-file.ts'

/** A server may announce changes in a burst, or at every listing. */
const CHANGE_SETTLES_MS = 500

type Server = GatewayClient['servers'][number]

export class GatewayHost {
  readonly handlers: Handlers<GatewayMethod> = {
    'gateway.status': () => this.#show({ isOutdated: this.#isOutdated() }),
    'gateway.start': () => this.#start(),
    'gateway.stop': () => this.#stop(),
    'gateway.survey': ({ server: wanted }) => {
      for (const server of this.#ownClient().servers) {
        const isIdle = this.#status.servers.some(
          ({ name, state }) => name === server.name && state === 'idle',
        )
        if (wanted === undefined ? !isIdle : server.name !== wanted) continue
        this.#showServer(server, { state: 'starting', problem: null })
        void this.#survey(server)
      }
      return null
    },
    'gateway.run': ({ id, script }) => this.#run(id, script),
    'gateway.cancel': ({ id }) => {
      this.#runs.get(id)?.abort(new Error('The script was stopped in the window.'))
      return null
    },
  }
  readonly #home: string
  readonly #installation: Installation
  readonly #emit: (event: RpcEvent) => void
  readonly #tokens: TokenThread
  readonly #runs = new Map<string, AbortController>()
  /** Each server's latest survey, since an earlier one may end after it. */
  readonly #surveys = new Map<string, symbol>()
  readonly #changed = new Set<string>()
  #status = STOPPED_GATEWAY
  #config: GatewayConfig | undefined
  #gateway: Gateway | undefined
  #client: GatewayClient | undefined

  constructor(home: string, installation: Installation, emit: (event: RpcEvent) => void) {
    this.#home = home
    this.#installation = installation
    this.#emit = emit
    this.#tokens = new TokenThread(installation.tokensWorker)
  }

  async #start(): Promise<GatewayStatus> {
    const [home, file] = [this.#home, gatewayFile(this.#home)]
    const { config } = readGatewayConfig(file)
    this.#gateway = await openGateway(config, {
      home,
      installation: this.#installation,
      log: hostLog,
      state: chosenState(home),
      failsOpen: false,
      redact: false,
      stderr() {},
      command: ['sluice', 'gateway', '--config', file],
    })
    const url = await this.#gateway.listen()
    const port = config.port || Number(new URL(url).port)
    // A client that has been given the URL must find it again.
    if (config.port === 0) new Setup(home, thisMachine()).update({ port })
    this.#config = { ...config, port }
    const names = luaNames(
      config.servers.map(({ name }) => name),
      SCRIPT_GLOBALS,
    )
    return this.#show({
      state: 'running',
      url,
      needsToken: config.token !== undefined,
      tools: config.tools,
      servers: config.servers.map(({ name }) => ({
        name,
        luaName: names.get(name) ?? name,
        state: 'idle',
        problem: null,
        tools: [],
        tokens: null,
      })),
    })
  }

  async #stop(): Promise<GatewayStatus> {
    const gateway = this.#gateway
    this.#gateway = this.#client = undefined
    for (const run of this.#runs.values()) run.abort(new Error('The gateway was stopped.'))
    this.#tokens.close()
    await gateway?.close()
    return STOPPED_GATEWAY
  }

  #isOutdated(): boolean {
    try {
      return !isDeepStrictEqual(readGatewayConfig(gatewayFile(this.#home)).config, this.#config)
    } catch {
      // The setup reports its own mistakes.
      return true
    }
  }

  /** Opened on first use, so that a gateway that nobody looks at starts no server for the window. */
  #ownClient(): GatewayClient {
    if (!this.#gateway) throw new UserError('The gateway is not running.', 'unavailable')
    if (this.#client) return this.#client
    const client = (this.#client = this.#gateway.connect((name) => this.#noteChange(name)))
    this.#show({ session: client.session })
    const definitions = GATEWAY_TOOLS.map((tool) => JSON.stringify(tool))
    this.#count(definitions, instructionsFor(client.servers.map(({ luaName }) => luaName))).then(
      (ownTokens) => this.#show({ ownTokens }),
      (error: unknown) => this.#show({ tokensProblem: messageOf(error) }),
    )
    return client
  }

  #noteChange(name: string): void {
    if (this.#changed.has(name)) return
    this.#changed.add(name)
    setTimeout(() => {
      this.#changed.delete(name)
      const server = this.#client?.servers.find((each) => each.name === name)
      if (server) void this.#survey(server)
    }, CHANGE_SETTLES_MS)
  }

  async #survey(server: Server): Promise<void> {
    const survey = Symbol(server.name)
    this.#surveys.set(server.name, survey)
    const show = (changes: Partial<HostedServer>) => {
      if (this.#surveys.get(server.name) === survey) this.#showServer(server, changes)
    }
    let tools
    try {
      tools = await server.tools()
    } catch (error) {
      return show({ state: 'failed', problem: maskSecrets(messageOf(error)), tools: [], tokens: null })
    }
    const masked = tools.map(({ name, luaName, definition }) => ({
      name,
      luaName,
      definition: maskSecrets(definition),
    }))
    show({ state: 'ready', problem: null, tools: masked })
    await this.#count(tools.map(({ definition }) => definition)).then(
      (tokens) => show({ tokens }),
      (error: unknown) => this.#show({ tokensProblem: messageOf(error) }),
    )
  }

  async #count(definitions: string[], instructions = ''): Promise<number> {
    const counts = await Promise.all([
      this.#tokens.count({ kind: 'text', content: instructions }),
      ...definitions.map((content) => this.#tokens.count({ kind: 'definition', content })),
    ])
    return counts.reduce((sum, { tokens }) => sum + tokens, 0)
  }

  async #run(id: string, script: string): Promise<string | null> {
    const run = new AbortController()
    this.#runs.set(id, run)
    try {
      return maskSecrets(await this.#ownClient().execute(script, run.signal))
    } catch (error) {
      if (run.signal.aborted) return null
      throw error
    } finally {
      this.#runs.delete(id)
    }
  }

  #showServer({ name }: Server, changes: Partial<HostedServer>): void {
    const changed = (shown: HostedServer) => (shown.name === name ? { ...shown, ...changes } : shown)
    this.#show({ servers: this.#status.servers.map(changed) })
  }

  #show(changes: Partial<GatewayStatus>): GatewayStatus {
    this.#status = { ...this.#status, ...changes }
    this.#emit({ event: 'gateway', data: this.#status })
    return this.#status
  }
}
