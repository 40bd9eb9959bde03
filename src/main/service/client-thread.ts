import type { Handlers } from '../../shared/api.ts'
import { UserError } from '../../shared/errors.ts'
import type { RpcEvent } from '../../shared/rpc.ts'
import { ensureLauncher } from '../launcher/launcher.ts'
import { Backoff } from '../system/backoff.ts'
import type { Installation } from '../system/installation.ts'
import { ApiWorker, relayTo, type MethodOf } from './api-worker.ts'

/** The clients' worker as its host sees it. It starts at the first call, and again if it dies. */
export class ClientThread {
  readonly handlers: Handlers<MethodOf<'clients' | 'gatewaySetup'>>
  readonly #start: () => ApiWorker
  readonly #backoff = new Backoff()
  #worker: ApiWorker | undefined
  #isClosed = false

  constructor(
    home: string,
    installation: Installation,
    store: Handlers<'sessions.list'>,
    emit: (event: RpcEvent) => void,
  ) {
    const offered = { 'sessions.list': store['sessions.list'] }
    this.#start = () =>
      new ApiWorker(installation.clientsWorker, { home, offered, emit, lose: (cause) => this.#lose(cause) })
    const relayed = relayTo(() => this.#running(), ['clients', 'gatewaySetup'])
    this.handlers = {
      ...relayed,
      async 'clients.apply'(input) {
        if (input.action === 'wrap') await ensureLauncher(home, installation)
        return relayed['clients.apply'](input)
      },
    }
  }

  /** From now on each change to the configs is an event. */
  async watch(): Promise<void> {
    try {
      await this.handlers['clients.list']({})
    } catch {
      // The next call from a page meets the same failure, and shows it.
    }
  }

  /** The worker keeps the list of sessions until this says that it is out of date. */
  noteStoreEvent({ event }: RpcEvent): void {
    if (event === 'batch' || event === 'reset') this.#worker?.tell({ event: 'reset', data: null })
  }

  async close(): Promise<void> {
    this.#isClosed = true
    await this.#worker?.close()
  }

  #running(): ApiWorker {
    if (this.#isClosed) throw new UserError('Sluice is closing.', 'unavailable')
    return (this.#worker ??= this.#start())
  }

  #lose(cause: string): UserError {
    this.#worker = undefined
    setTimeout(() => void this.watch(), this.#backoff.fail(performance.now())).unref()
    return new UserError(`Reading the clients' configs stopped (${cause}). Try again.`, 'unavailable')
  }
}
