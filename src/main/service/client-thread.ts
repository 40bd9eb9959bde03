import type { Handlers } from '../../shared/api.ts'
import { UserError } from '../../shared/errors.ts'
import type { RpcEvent } from '../../shared/rpc.ts'
import { ensureLauncher } from '../launcher/launcher.ts'
import { Backoff } from '../system/backoff.ts'
import type { Installation } from '../system/installation.ts'
import { relayTo, type MethodOf } from './api-worker.ts'
import { LazyWorker } from './lazy-thread.ts'

/** The clients' worker as its host sees it. It starts at the first call, and again if it dies. */
export class ClientThread {
  readonly handlers: Handlers<MethodOf<'clients' | 'gatewaySetup'>>
  readonly #backoff = new Backoff()
  readonly #worker: LazyWorker

  constructor(
    home: string,
    installation: Installation,
    store: Handlers<'sessions.list'>,
    emit: (event: RpcEvent) => void,
  ) {
    const offered = { 'sessions.list': store['sessions.list'] }
    const lose = (cause: string) => this.#lose(cause)
    this.#worker = new LazyWorker(installation.clientsWorker, () => ({ home, offered, emit, lose }))
    const relayed = relayTo(this.#worker.running, ['clients', 'gatewaySetup'])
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
    if (event === 'batch' || event === 'reset') this.#worker.current?.tell({ event: 'reset', data: null })
  }

  close(): Promise<void> {
    return this.#worker.close()
  }

  #lose(cause: string): UserError {
    setTimeout(() => void this.watch(), this.#backoff.fail(performance.now())).unref()
    return new UserError(`Reading the clients' configs stopped (${cause}). Try again.`, 'unavailable')
  }
}
