import { once } from 'node:events'
import { Worker } from 'node:worker_threads'
import { api, type Handlers, type Method } from '../../shared/api.ts'
import { messageOf, UserError } from '../../shared/errors.ts'
import { RpcClient, type RpcEvent, type RpcMessage } from '../../shared/rpc.ts'

const STORE_GROUPS = ['sessions', 'calls', 'frames', 'tools', 'settings'] as const
export type StoreMethod = Extract<Method, `${(typeof STORE_GROUPS)[number]}.${string}`>

const isStoreMethod = (method: string): method is StoreMethod =>
  STORE_GROUPS.some((group) => method.startsWith(`${group}.`))

const RESTART_MS = 2000
const CLOSE_MS = 3000

/** The store's worker as its host sees it. One that dies is started again. */
export class StoreThread {
  readonly #file: string
  readonly #home: string
  readonly #emit: (event: RpcEvent) => void
  readonly #client = new RpcClient((request) => this.#running().postMessage(request))
  #worker: Worker | undefined
  #failure = new UserError('The store is closed.', 'unavailable')
  #restart: NodeJS.Timeout | undefined

  constructor(file: string, home: string, emit: (event: RpcEvent) => void) {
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

  async close(): Promise<void> {
    const worker = this.#worker
    this.#worker = undefined
    clearTimeout(this.#restart)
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
    let cause = 'it exited'
    worker.on('message', (message: RpcMessage) => this.#client.receive(message))
    worker.on('error', (error) => (cause = messageOf(error)))
    worker.on('exit', () => {
      if (this.#worker !== worker) return
      this.#worker = undefined
      const message = `The store stopped (${cause}) and is starting again. Traffic is still being recorded.`
      this.#failure = new UserError(message, 'unavailable')
      this.#client.failAll(this.#failure)
      this.#emit({ event: 'notices', data: [{ code: 'store-failed', message }] })
      this.#restart = setTimeout(() => {
        this.#start()
        this.#emit({ event: 'notices', data: [] })
        this.#emit({ event: 'reset', data: null })
      }, RESTART_MS)
    })
  }
}
