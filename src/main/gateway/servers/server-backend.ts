// One server for one client: its connection, which is opened again after a failure, and its lists.
import { LIST_KINDS, LISTS, type Item, type ListKind } from '../../../shared/catalogue.ts'
import { messageOf } from '../../../shared/errors.ts'
import { formatDuration } from '../../../shared/format.ts'
import { stringAt } from '../../../shared/json-fields.ts'
import { ERROR_CODES } from '../../protocol/envelope.ts'
import { failure } from '../../protocol/eras.ts'
import { Attempts } from './attempts.ts'
import { OWN_INFO, type About, type Backend, type Caller, type Outcome, type Owner } from './backend.ts'
import { capabilityOf, Connection } from './connection.ts'
import { passable } from './handshake.ts'
import type { SharedServer } from './shared-server.ts'

/** Of a list that changes each time while it is being read. */
const MOST_READINGS = 3
const CLOSED = "The gateway's session has ended."

export class ServerBackend implements Backend {
  readonly name: string
  readonly #server: SharedServer
  readonly #owner: Owner
  readonly #connection: Attempts<Connection>
  readonly #lists = new Map<ListKind, Attempts<Item[]>>()
  /** Those that are opening, open or not yet quite closed. */
  readonly #live = new Set<Connection>()
  /** What the client has set up, which a new connection must be told again. */
  readonly #standing = new Map<string, { method: string; params: string }>()
  /** Opened before the client said who it is and what it can do, and not used for a request since. */
  #premature: Connection | undefined
  /** That one, once it is closed for a successor. What it was listing is read again. */
  #replaced: Connection | undefined
  /** Its successor waits for its end, since a server may hold a port or a lock. */
  #prematureEnd: Promise<void> | undefined
  #isClosed = false

  constructor(server: SharedServer, owner: Owner) {
    this.name = server.name
    this.#server = server
    this.#owner = owner
    const { patienceMs } = server.times
    this.#connection = new Attempts({
      attempt: () => this.#connect(),
      ...server.patienceWith('start'),
      lateness: `The server has not answered within ${formatDuration(patienceMs)} of its start. It may still be starting.`,
      onBack: () => this.#startOver(),
    })
  }

  async about(signal?: AbortSignal): Promise<About> {
    return (await this.#connected(signal, true)).about
  }

  async list(kind: ListKind, signal?: AbortSignal): Promise<Item[]> {
    for (let readings = 1; ; readings++) {
      const connection = await this.#connected(signal, true)
      await this.#server.policyRead()
      const list = this.#lists.get(kind) ?? this.#newList(kind, connection)
      const isLast = readings >= MOST_READINGS
      try {
        const items = await list.get(signal, true)
        if (this.#lists.get(kind) === list || isLast) return items
      } catch (error) {
        if (connection !== this.#replaced || isLast) throw error
      }
    }
  }

  async request(method: string, params: string, caller: Caller): Promise<Outcome> {
    const tool = method === 'tools/call' ? (stringAt(params, 'name') ?? '') : undefined
    if (tool !== undefined && !this.#server.allows(tool))
      return failure(
        ERROR_CODES.invalidParams,
        `The tool ${JSON.stringify(tool)} is not among the allowedTools of ${this.name}.`,
      )
    const connection = await this.#connected(caller.signal, false)
    if (connection === this.#premature) this.#premature = undefined
    const outcome = await connection.request(method, params, caller)
    if ('result' in outcome) this.#remember(method, params)
    return outcome
  }

  rootsChanged(): void {
    this.#connection.value?.rootsChanged()
  }

  /** A policy may now hide other tools. */
  policyChanged(): void {
    if (this.#lists.has('tools')) this.#dropLists(['tools'])
  }

  async close(): Promise<void> {
    this.#isClosed = true
    this.#connection.drop()
    await Promise.all([...this.#live].map((connection) => this.#retire(connection, CLOSED)))
  }

  async #connected(signal: AbortSignal | undefined, isInHurry: boolean): Promise<Connection> {
    const connection = await this.#connection.get(signal, isInHurry)
    if (connection !== this.#premature || this.#owner.introduction().info === undefined) return connection
    // Others that waited for it may have replaced it already.
    if (connection === this.#connection.value) {
      this.#connection.drop()
      this.#lists.clear()
      this.#replaced = connection
      this.#prematureEnd = this.#retire(connection, 'The client has introduced itself.')
    }
    return this.#connection.get(signal, isInHurry)
  }

  async #connect(): Promise<Connection> {
    if (this.#prematureEnd) await this.#prematureEnd
    if (this.#isClosed) throw new Error(CLOSED)
    const [server, owner] = [this.#server, this.#owner]
    const { info, capabilities } = owner.introduction()
    const connection: Connection = new Connection(
      server.copyFor(owner.session),
      // Under the client's own name, so that an approval says who asks.
      { info: info ?? OWN_INFO, capabilities: passable(capabilities) },
      server.times.limitMs,
      {
        ask: (method, params, signal) => owner.ask(method, params, signal),
        notified: (method, params) => this.#notified(method, params),
        renewed: () => this.#startOver(),
        lost: (cause) => this.#lose(connection, cause),
      },
    )
    this.#live.add(connection)
    if (info === undefined) this.#premature = connection
    try {
      await connection.open(server.era)
      server.era = connection.era
      return connection
    } catch (error) {
      if (!this.#isClosed) {
        server.era = undefined
        server.warn(messageOf(error))
      }
      void this.#retire(connection, messageOf(error))
      throw error
    }
  }

  #lose(connection: Connection, cause: string): void {
    void this.#retire(connection, cause)
    if (this.#connection.value !== connection) return
    this.#server.warn(cause)
    this.#connection.fail(cause)
    this.#lists.clear()
  }

  async #retire(connection: Connection, cause: string): Promise<void> {
    await connection.close(cause)
    this.#live.delete(connection)
  }

  #newList(kind: ListKind, connection: Connection): Attempts<Item[]> {
    const { patienceMs } = this.#server.times
    const list = new Attempts({
      attempt: async () =>
        (await connection.list(kind)).filter(({ name }) => kind !== 'tools' || this.#server.allows(name)),
      ...this.#server.patienceWith(kind),
      lateness: `The server has not answered ${LISTS[kind].method} within ${formatDuration(patienceMs)}.`,
      onBack: () => this.#owner.onListChanged(this.name, kind),
    })
    if (connection === this.#connection.value) this.#lists.set(kind, list)
    return list
  }

  #dropLists(kinds: ListKind[]): void {
    for (const kind of kinds) this.#lists.delete(kind)
    for (const kind of kinds) this.#owner.onListChanged(this.name, kind)
  }

  #notified(method: string, params: string): void {
    const changed = LIST_KINDS.filter((kind) => method === `notifications/${capabilityOf(kind)}/list_changed`)
    if (changed.length > 0) this.#dropLists(changed)
    else this.#owner.onNotification(this.name, method, params)
  }

  #remember(method: string, params: string): void {
    if (method === 'logging/setLevel') this.#standing.set(method, { method, params })
    else if (method === 'resources/subscribe')
      this.#standing.set(`uri ${stringAt(params, 'uri')}`, { method, params })
    else if (method === 'resources/unsubscribe') this.#standing.delete(`uri ${stringAt(params, 'uri')}`)
  }

  /** The server knows nothing of what went before, and may offer other things. */
  #startOver(): void {
    this.#dropLists(LIST_KINDS)
    const caller: Caller = {
      signal: new AbortController().signal,
      mark: undefined,
      capabilities: this.#owner.introduction().capabilities,
      ask: (method, params, signal) => this.#owner.ask(method, params, signal),
    }
    for (const { method, params } of this.#standing.values())
      this.#connection.value
        ?.request(method, params, caller)
        .catch((error: unknown) => this.#server.warn(`${method} could not be repeated. ${messageOf(error)}`))
  }
}
