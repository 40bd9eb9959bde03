import type { Handlers } from '../../shared/api.ts'
import { UserError } from '../../shared/errors.ts'
import type { Notice } from '../../shared/model.ts'
import type { RpcEvent } from '../../shared/rpc.ts'
import { Backoff } from '../system/backoff.ts'
import { fileLog } from '../system/log-file.ts'
import { ApiWorker, relayTo, type MethodOf } from './api-worker.ts'

const STORE_GROUPS = [
  'sessions',
  'calls',
  'frames',
  'filters',
  'findings',
  'problems',
  'tools',
  'servers',
  'settings',
] as const
export type StoreMethod = MethodOf<(typeof STORE_GROUPS)[number]>

/** The store's worker as its host sees it. One that dies is started again, after a wait that grows. */
export class StoreThread {
  readonly handlers: Handlers<StoreMethod> = relayTo(() => this.#running(), STORE_GROUPS)
  readonly #file: string
  readonly #home: string
  readonly #emit: (event: RpcEvent) => void
  readonly #onOutage: (notices: Notice[]) => void
  readonly #backoff = new Backoff()
  #worker: ApiWorker | undefined
  #failure = new UserError('The store is closed.', 'unavailable')
  #restart: NodeJS.Timeout | undefined

  constructor(
    file: string,
    home: string,
    emit: (event: RpcEvent) => void,
    onOutage: (notices: Notice[]) => void,
  ) {
    this.#onOutage = onOutage
    this.#file = file
    this.#home = home
    this.#emit = emit
    this.#start()
  }

  /** Does nothing unless a restart is due. The outage ends when the new worker answers, as it may die at once. */
  restart(): void {
    if (!this.#restart) return
    clearTimeout(this.#restart)
    this.#restart = undefined
    this.#start()
    const recover = () => {
      fileLog.info('The store is running again.')
      this.#onOutage([])
      this.#emit({ event: 'reset', data: null })
    }
    this.#running()
      .client.call('settings.get', {})
      .then(recover, () => {})
  }

  async close(): Promise<void> {
    const worker = this.#worker
    this.#worker = undefined
    clearTimeout(this.#restart)
    this.#restart = undefined
    await worker?.close()
  }

  #running(): ApiWorker {
    if (!this.#worker) throw this.#failure
    return this.#worker
  }

  #start(): void {
    this.#worker = new ApiWorker(this.#file, {
      home: this.#home,
      emit: this.#emit,
      lose: (cause) => this.#lose(cause),
    })
  }

  #lose(cause: string): UserError {
    const message = `The store stopped (${cause}) and will start again. Traffic still passes and is recorded.`
    const delay = this.#backoff.fail(performance.now())
    this.#worker = undefined
    this.#restart = setTimeout(() => this.restart(), delay)
    this.#failure = new UserError(message, 'unavailable')
    this.#emit({ event: 'notices', data: [] })
    this.#onOutage([{ code: 'store-stopped', message, cause, retryAt: Date.now() + delay }])
    return this.#failure
  }
}
