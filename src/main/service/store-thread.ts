import { once } from 'node:events'
import { Worker } from 'node:worker_threads'
import { api, type Handlers, type Method } from '../../shared/api.ts'
import { messageOf, UserError } from '../../shared/errors.ts'
import type { Notice } from '../../shared/model.ts'
import { RpcClient, type RpcEvent, type RpcMessage } from '../../shared/rpc.ts'
import { Backoff } from '../system/backoff.ts'
import { fileLog, traceOf } from '../system/log-file.ts'

const STORE_GROUPS = ['sessions', 'calls', 'frames', 'tools', 'settings'] as const
export type StoreMethod = Extract<Method, `${(typeof STORE_GROUPS)[number]}.${string}`>

const isStoreMethod = (method: string): method is StoreMethod =>
  STORE_GROUPS.some((group) => method.startsWith(`${group}.`))

const CLOSE_MS = 3000

/** The store's worker as its host sees it. One that dies is started again, after a wait that grows. */
export class StoreThread {
  readonly #file: string
  readonly #home: string
  readonly #emit: (event: RpcEvent) => void
  readonly #client = new RpcClient((request) => this.#running().postMessage(request))
  readonly #onOutage: (notices: Notice[]) => void
  readonly #backoff = new Backoff()
  #worker: Worker | undefined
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
    this.#client.listen(emit)
    this.#start()
  }

  /** Handlers that pass each call on to the worker. */
  get handlers(): Handlers<StoreMethod> {
    const relayed = Object.keys(api)
      .filter(isStoreMethod)
      .map((method) => [method, (input: never) => this.#client.call(method, input)])
    return Object.fromEntries(relayed) as Handlers<StoreMethod>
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
    this.#client.call('settings.get', {}).then(recover, () => {})
  }

  async close(): Promise<void> {
    const worker = this.#worker
    this.#worker = undefined
    clearTimeout(this.#restart)
    this.#restart = undefined
    if (!worker) return
    const impatience = setTimeout(() => void worker.terminate(), CLOSE_MS)
    worker.postMessage('close')
    await once(worker, 'exit').catch(() => {})
    clearTimeout(impatience)
  }

  #running(): Worker {
    if (!this.#worker) throw this.#failure
    return this.#worker
  }

  #start(): void {
    const worker = new Worker(this.#file, { workerData: { home: this.#home } })
    this.#worker = worker
    let cause: string | undefined
    worker.on('message', (message: RpcMessage) => this.#client.receive(message))
    worker.on('error', (error) => {
      cause = messageOf(error)
      fileLog.error(`In the store's worker: ${traceOf(error)}`)
    })
    worker.on('exit', (code) => {
      if (this.#worker === worker) this.#lose(cause ?? `It exited with code ${code}`)
    })
  }

  #lose(cause: string): void {
    const message = `The store stopped (${cause}) and will start again. Traffic still passes and is recorded.`
    const delay = this.#backoff.fail(performance.now())
    this.#worker = undefined
    this.#restart = setTimeout(() => this.restart(), delay)
    this.#failure = new UserError(message, 'unavailable')
    this.#client.failAll(this.#failure)
    this.#emit({ event: 'notices', data: [] })
    this.#onOutage([{ code: 'store-stopped', message, cause, retryAt: Date.now() + delay }])
  }
}
