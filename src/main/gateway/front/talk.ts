// One client's talk with the gateway, in whichever era each request is written.
import { setMaxListeners } from 'node:events'
import { LIST_KINDS, LISTS, type ListKind } from '../../../shared/catalogue.ts'
import { withFields } from '../../../shared/json-fields.ts'
import { textAt, tryParse, type JsonObject } from '../../../shared/json-text.ts'
import { luaNames, SCRIPT_GLOBALS } from '../../../shared/lua-names.ts'
import { lacking } from '../../diagnose/violations/capabilities.ts'
import { ERROR_CODES, statelessVersionOf } from '../../protocol/envelope.ts'
import { failure, INTERNAL_ERROR, outcomeOf } from '../../protocol/eras.ts'
import { acceptedSubscriptions, METHODS_WITH_ROUNDS, ownResult } from '../../protocol/housekeeping.ts'
import type { Presentation } from '../../protocol/housekeeping.ts'
import { idAt, META_KEYS, objectOr, type Request } from '../../protocol/message.ts'
import { Responder, type Answer, type Talk } from '../../proxy/responder.ts'
import type { HostSession } from '../../proxy/server-process.ts'
import { timeLimit } from '../../system/time-limit.ts'
import { VERSION } from '../../system/version.ts'
import { OWN_INFO, type Caller, type Fleet, type Outcome } from '../servers/backend.ts'
import { GATEWAY_TOOLS, instructionsFor } from '../tools/definitions.ts'
import { Toolbox, type Scripting } from '../tools/toolbox.ts'
import { Member, type Asker } from './member.ts'
import { LOG_LEVELS, logLevelOf, Notices } from './notices.ts'
import { isRouted, Offers } from './offers.ts'
import { Rounds, type Errand } from './rounds.ts'

const KIND_LISTED = new Map<string, ListKind>(LIST_KINDS.map((kind) => [LISTS[kind].method, kind]))
/** An acknowledgement covers all servers, so one that hangs may delay it only this long. */
const WATCH_MS = 15_000

export interface TalkOptions {
  fleet: Fleet
  /** Undefined lists the servers' own tools, in place of the five. */
  scripting: Scripting | undefined
  session: HostSession
  write: (line: Buffer) => void
  onToolsChanged?: (server: string) => void
}

export class GatewayTalk implements Talk, Presentation {
  readonly info = JSON.stringify({ name: 'sluice-gateway', title: 'Sluice gateway', version: VERSION })
  instructions: string | undefined
  readonly responder: Responder
  readonly members: Member[]
  /** Called before each request is served. */
  onRequest = (_request: Request) => {}
  readonly #session: HostSession
  readonly #release: () => Promise<void>
  readonly #offers: Offers
  readonly #toolbox: Toolbox | undefined
  readonly #notices: Notices
  readonly #rounds = new Rounds()
  readonly #ending = new AbortController()
  #introduction: { info: string | undefined; capabilities: string } = { info: undefined, capabilities: '{}' }
  #marks = 0
  /** From `initialize` until the client goes on. It is asked nothing before that, and has no list to renew. */
  #greeting: { over: Promise<void>; end(): void } | undefined

  constructor({ fleet, scripting, session, write, onToolsChanged }: TalkOptions) {
    this.#session = session
    setMaxListeners(0, this.#ending.signal)
    this.responder = new Responder(
      {
        info: this.info,
        answer: (...asked) => this.#answer(...asked),
        hear: ({ method }) => {
          this.#endGreeting()
          if (method === 'notifications/roots/list_changed')
            for (const { backend } of this.members) backend.rootsChanged?.()
        },
      },
      (line) => this.#ending.signal.aborted || write(line),
    )
    this.#notices = new Notices(this.responder, (uri, isWanted) => this.#watch(uri, isWanted))
    const { backends, close } = fleet.backendsFor({
      session: session.id,
      introduction: () => this.#introduction,
      ask: this.#askInSession,
      onListChanged: (server, kind) => {
        if (kind === 'tools') onToolsChanged?.(server)
        if (!this.#greeting && (kind !== 'tools' || !scripting)) this.#notices.listChanged(kind)
      },
      onNotification: (...notification) => this.#notices.pass(...notification),
    })
    const names = luaNames(
      backends.map(({ name }) => name),
      SCRIPT_GLOBALS,
    )
    this.#release = close
    this.members = backends.map((backend) => new Member(backend, names.get(backend.name) ?? ''))
    this.#offers = new Offers(this.members, this.#ending.signal)
    this.#toolbox = scripting && new Toolbox(this.members, scripting)
    this.instructions = scripting && instructionsFor(this.members.map(({ luaName }) => luaName))
  }

  capabilities(): JsonObject {
    return {
      tools: { listChanged: !this.#toolbox },
      resources: { subscribe: true, listChanged: true },
      prompts: { listChanged: true },
      completions: {},
      logging: {},
    }
  }

  /** A server that fails says why when it is used. */
  openServers(): void {
    for (const { backend } of this.members) backend.about().catch(() => {})
  }

  close(): Promise<void> {
    this.#ending.abort(new Error("The gateway's session has ended."))
    this.responder.cancelAll()
    this.#rounds.close()
    this.#endGreeting()
    return this.#release()
  }

  async #answer(request: Request, isModern: boolean, signal: AbortSignal): Promise<Answer> {
    const { method, params } = request
    this.#meet(request, isModern)
    if (method !== 'ping') this.#endGreeting()
    if (!isModern && method === 'initialize') this.#beginGreeting()
    this.onRequest(request)
    if (isRouted(method) && !(isModern && method.endsWith('subscribe')))
      return this.#call(request, isModern, signal)
    const kind = KIND_LISTED.get(method)
    if (kind && params.cursor)
      return failure(ERROR_CODES.invalidParams, "Sluice: The gateway's lists have one page, and no cursor.")
    if (kind === 'tools' && this.#toolbox) return { result: JSON.stringify({ tools: GATEWAY_TOOLS }) }
    if (kind) return this.#offers.list(kind, signal)
    if (isModern && method === 'subscriptions/listen') {
      await this.#notices.listen(request, acceptedSubscriptions(this, request), signal)
      return { never: true }
    }
    if (!isModern && method === 'logging/setLevel') {
      const level = LOG_LEVELS.find((each) => each === params.level)
      if (!level)
        return failure(ERROR_CODES.invalidParams, `Sluice: "level" must be one of ${LOG_LEVELS.join(', ')}.`)
      this.#notices.logLevel = level
    }
    if (!this.#toolbox && method === (isModern ? 'server/discover' : 'initialize'))
      this.instructions = await this.#offers.instructions(signal)
    const own = ownResult(this, request, isModern)
    return own
      ? { result: JSON.stringify(own) }
      : failure(ERROR_CODES.unknownMethod, `Sluice: The gateway has no method ${method}.`)
  }

  #beginGreeting(): void {
    let end = () => {}
    const over = new Promise<void>((resolve) => (end = resolve))
    this.#greeting = { over, end }
  }

  #endGreeting(): void {
    this.#greeting?.end()
    this.#greeting = undefined
  }

  #meet({ method, text }: Request, isModern: boolean): void {
    if (!isModern && method !== 'initialize') return
    const [infoPath, capabilitiesPath] = isModern
      ? [
          ['_meta', META_KEYS.clientInfo],
          ['_meta', META_KEYS.clientCapabilities],
        ]
      : [['clientInfo'], ['capabilities']]
    this.#introduction = {
      info: textAt(text, ['params', ...infoPath]) ?? this.#introduction.info ?? OWN_INFO,
      capabilities: textAt(text, ['params', ...capabilitiesPath]) ?? '{}',
    }
  }

  async #call(request: Request, isModern: boolean, signal: AbortSignal): Promise<Outcome> {
    const { method } = request
    const work = async (errand: Errand): Promise<Outcome> => {
      const asker = this.#askerFor(request, errand)
      const params = textAt(request.text, ['params']) ?? '{}'
      return method === 'tools/call' && this.#toolbox
        ? this.#toolbox.call(params, asker)
        : this.#offers.route(method, params, asker)
    }
    if (!isModern || !METHODS_WITH_ROUNDS.has(method))
      return work({ request, signal, ask: this.#askInSession })
    if (logLevelOf(request)) this.#notices.logReaders.add(request)
    return this.#rounds.serve(request, signal, work).finally(() => this.#notices.logReaders.delete(request))
  }

  #askerFor(first: Request, errand: Errand): Asker {
    const modern = statelessVersionOf(first) === null ? undefined : first
    const tokenOf = (request: Request | undefined) =>
      request && idAt(request, 'params', '_meta', 'progressToken')
    let last = { progressToken: '', progress: -Infinity }
    const onProgress = (params: string) => {
      const progressToken = tokenOf(errand.request)
      if (!progressToken || errand.signal.aborted) return
      // It must rise, but a server may count anew in each of its rounds.
      const progress = Number(textAt(params, ['progress']))
      if (progressToken === last.progressToken && progress <= last.progress) return
      last = { progressToken, progress }
      this.responder.notify('notifications/progress', withFields(params, { progressToken }))
    }
    const mark = String(++this.#marks)
    this.#session.mark(first.id, mark)
    return {
      mark,
      signal: errand.signal,
      capabilities: this.#introduction.capabilities,
      logLevel: modern ? logLevelOf(modern) : this.#notices.logLevel,
      ask: async (method, params, signal) =>
        this.#refusal(modern, method, params) ?? errand.ask(method, params, signal),
      onProgress: tokenOf(first) === undefined ? undefined : onProgress,
    }
  }

  #refusal(modern: Request | undefined, method: string, params: string): Outcome | undefined {
    const { capabilities, revision } = this.responder.declared(modern)
    const need = lacking(capabilities, 'server', method, objectOr(tryParse(params)), revision)
    return need === undefined
      ? undefined
      : failure(ERROR_CODES.unknownMethod, `The gateway's client did not declare the capability "${need}".`)
  }

  readonly #askInSession: Caller['ask'] = async (method, params, signal) => {
    if (!this.responder.handshake)
      return failure(INTERNAL_ERROR, "The gateway's client can be asked only during one of its calls.")
    const refusal = this.#refusal(undefined, method, params)
    if (refusal) return refusal
    await this.#greeting?.over
    const response = await this.responder.ask(method, params, signal)
    return response ? outcomeOf(response) : failure(INTERNAL_ERROR, "The gateway's client did not answer.")
  }

  async #watch(uri: string, isWanted: boolean): Promise<boolean> {
    const method = isWanted ? 'resources/subscribe' : 'resources/unsubscribe'
    const { signal, onClock, end } = timeLimit(WATCH_MS, 'The server is late.', this.#ending.signal)
    onClock(true)
    const outcome = await this.#offers.route(method, JSON.stringify({ uri }), {
      mark: undefined,
      signal,
      capabilities: this.#introduction.capabilities,
      logLevel: undefined,
      ask: this.#askInSession,
    })
    end()
    return 'result' in outcome
  }
}
