import { existsSync } from 'node:fs'
import type { Handlers } from '../../shared/api.ts'
import type { ConfigFile, Inventory } from '../../shared/clients.ts'
import { UserError } from '../../shared/errors.ts'
import type { GatewaySetup } from '../../shared/gateway-setup.ts'
import type { SessionRow } from '../../shared/model.ts'
import type { RpcEvent } from '../../shared/rpc.ts'
import { CLIENTS, clientInfos, type Machine } from '../clients/catalog.ts'
import { keyOf, type Config } from '../clients/config.ts'
import { Configs } from '../clients/configs.ts'
import { sessionNameOf } from '../clients/entry.ts'
import type { Known } from '../clients/records.ts'
import { absolutePath, thisMachine } from '../clients/sources.ts'
import { Setup } from '../gateway/config/setup.ts'

const POLL_MS = 1000

/** Two clients often have a server of the same name. */
const couldBeFrom = ({ client }: SessionRow, { clients }: ConfigFile) =>
  clients.length === 0 || !CLIENTS.some(({ id, title }) => title === client && !clients.includes(id))

/** The part of the API about clients, their configs and the gateway's. It watches the files from its first call on. */
export class ClientWatch {
  readonly #configs: Configs
  readonly #gateway: Setup
  readonly #machine: Machine
  readonly #store: Handlers<'sessions.list'>
  readonly #emit: (event: RpcEvent) => void
  #queue: Promise<unknown> = Promise.resolve()
  #timer: NodeJS.Timeout | undefined
  #isClosed = false
  #last: string | undefined

  readonly handlers = {
    'clients.list': () => this.#inTurn(() => this.#refresh()),
    'clients.plan': (change) => this.#inTurn(() => this.#configs.plan(change)),
    'clients.apply': ({ stamps, ...change }) =>
      this.#inTurn(async () => {
        const outcome = await this.#configs.apply(change, stamps)
        await this.#refresh()
        return outcome
      }),
    'clients.addPlace': ({ path }) =>
      this.#remember((known) => {
        // Windows puts quotes around a copied path.
        const place = absolutePath(path.replace(/^"(.*)"$/, '$1'), this.#machine)
        if (!existsSync(place)) throw new UserError(`There is no file or folder at ${place}.`, 'not-found')
        known.places = [...new Set([...known.places, place])]
        known.hasLooked = false
      }),
    'clients.removePlace': ({ path }) =>
      this.#remember((known) => (known.places = known.places.filter((place) => place !== path))),
    'clients.dismiss': ({ entries }) =>
      this.#remember(({ seen }) => {
        for (const { file, key } of entries) if (seen[file]?.includes(key) === false) seen[file].push(key)
      }),
    'gatewaySetup.get': () => this.#setUp(),
    'gatewaySetup.choose': ({ id }) =>
      this.#setUp(async () => this.#gateway.choose(id, await this.#configs.read())),
    'gatewaySetup.drop': ({ name }) => this.#setUp(() => this.#gateway.drop(name)),
    'gatewaySetup.allowTools': ({ name, allowedTools }) =>
      this.#setUp(() => this.#gateway.allowTools(name, allowedTools)),
    'gatewaySetup.update': (options) => this.#setUp(() => this.#gateway.update(options)),
  } satisfies Partial<Handlers>

  constructor(
    home: string,
    store: Handlers<'sessions.list'>,
    emit: (event: RpcEvent) => void,
    machine = thisMachine(),
  ) {
    this.#gateway = new Setup(home, machine)
    this.#configs = new Configs({ home, machine, gatewayNeeds: (configs) => this.#gateway.needsOf(configs) })
    this.#machine = machine
    this.#store = store
    this.#emit = emit
  }

  async close(): Promise<void> {
    this.#isClosed = true
    clearTimeout(this.#timer)
    await this.#queue
  }

  /** One thing at a time, so that an older inventory never follows a newer one. */
  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#queue.then(work)
    // A poll's failure has no one to go to, and the next call meets it again.
    this.#queue = result.catch(() => {}).then(() => this.#pollLater())
    return result
  }

  #pollLater(): void {
    clearTimeout(this.#timer)
    if (!this.#isClosed)
      this.#timer = setTimeout(() => void this.#inTurn(() => this.#refresh()), POLL_MS).unref()
  }

  #setUp(change?: () => void | Promise<void>): Promise<GatewaySetup> {
    return this.#inTurn(async () => {
      await change?.()
      return this.#gateway.describe(await this.#configs.read(), await this.#configs.gatewayLinks())
    })
  }

  #remember(change: (known: Known) => void): Promise<Inventory> {
    return this.#inTurn(() => {
      this.#configs.records.updateKnown(change)
      return this.#refresh()
    })
  }

  async #refresh(): Promise<Inventory> {
    const found = (await this.#configs.read()).map((config) => ({
      config,
      file: this.#configs.fileOf(config),
    }))
    const files = found.map(({ file }) => file)
    this.#markNew(files)
    if (files.some(({ servers }) => servers.some(({ wrapped }) => wrapped))) {
      const sessions = await this.#sessions()
      for (const { config, file } of found) this.#markSessions(config, file, sessions)
    }
    const inventory = { clients: clientInfos(), files, places: this.#configs.records.known().places }
    const text = JSON.stringify(inventory)
    if (text !== this.#last) this.#emit({ event: 'clients', data: inventory })
    this.#last = text
    return inventory
  }

  /** The list works without the store. */
  async #sessions(): Promise<SessionRow[]> {
    try {
      return (await this.#store['sessions.list']({})).filter(({ imported }) => !imported)
    } catch {
      return []
    }
  }

  #markNew(files: ConfigFile[]): void {
    try {
      this.#configs.records.updateKnown((known) => {
        const { seen, hasLooked } = known
        known.hasLooked = true
        for (const { path, servers } of files.filter(({ problem }) => !problem)) {
          // A client's first server may come with the file itself.
          const keys = (seen[path] ??= hasLooked ? [] : servers.map(({ key }) => key))
          for (const server of servers.filter(({ key }) => !keys.includes(key))) {
            if (server.wrapped) keys.push(server.key)
            else server.isNew = server.obstacle === null
          }
        }
      })
    } catch {
      // A data folder that cannot be written costs only the memory of what is new.
    }
  }

  #markSessions({ entries }: Config, file: ConfigFile, sessions: SessionRow[]): void {
    const saved = this.#configs.records.wrapped(file.path)?.entries
    for (const server of file.servers.filter(({ wrapped }) => wrapped)) {
      const entry = entries.find((each) => keyOf(each) === server.key)
      const [name, since] = [entry && sessionNameOf(entry), saved?.[server.key]?.wrappedAt ?? 0]
      const isIts = (session: SessionRow) =>
        session.name === name &&
        !session.replayOf &&
        session.startedAt >= since &&
        session.bytes > 0 &&
        couldBeFrom(session, file)
      server.session = sessions.find(isIts)?.id ?? null
    }
  }
}
