import { once } from 'node:events'
import { basename } from 'node:path'
import { Worker } from 'node:worker_threads'
import { api, type Handlers, type Method } from '../../shared/api.ts'
import { messageOf, type UserError } from '../../shared/errors.ts'
import { RpcClient, type RpcEvent, type RpcMessage, type RpcRequest } from '../../shared/rpc.ts'
import { fileLog, traceOf } from '../system/log-file.ts'
import { dispatch } from './dispatch.ts'
import { announceEndedThread } from './ended-threads.ts'

const CLOSE_MS = 3000

export type MethodOf<Group extends string> = Extract<Method, `${Group}.${string}`>

export interface Host {
  home: string
  /** What else the worker starts with. */
  data?: object
  /** The calls that the worker may make itself. */
  offered?: Partial<Handlers>
  emit(event: RpcEvent): void
  /** It stopped without being asked to. Gives what the unanswered calls fail with. */
  lose(cause: string): UserError
}

/** One run of a worker thread that answers a part of the API. */
export class ApiWorker {
  readonly client = new RpcClient((request) => this.#worker.postMessage(request))
  readonly #worker: Worker
  #isClosing = false

  constructor(file: string, host: Host) {
    const worker = new Worker(file, { workerData: { ...host.data, home: host.home } })
    this.#worker = worker
    this.client.listen((event) => host.emit(event))
    let cause: string | undefined
    worker.on('message', (message: RpcMessage | RpcRequest) => {
      if (!('method' in message)) return this.client.receive(message)
      void dispatch(host.offered ?? {}, message).then((reply) => worker.postMessage(reply))
    })
    worker.on('error', (error) => {
      cause = messageOf(error)
      fileLog.error(`In ${basename(file)}: ${traceOf(error)}`)
    })
    const { threadId } = worker
    worker.on('exit', (code) => {
      announceEndedThread(threadId)
      if (!this.#isClosing) this.client.failAll(host.lose(cause ?? `It exited with code ${code}`))
    })
  }

  tell(event: RpcEvent): void {
    this.#worker.postMessage(event)
  }

  async close(): Promise<void> {
    this.#isClosing = true
    const impatience = setTimeout(() => void this.#worker.terminate(), CLOSE_MS)
    this.#worker.postMessage('close')
    await once(this.#worker, 'exit').catch(() => {})
    clearTimeout(impatience)
  }
}

/** Handlers that pass each call of these groups on. */
export function relayTo<Group extends string>(
  running: () => ApiWorker,
  groups: readonly Group[],
): Handlers<MethodOf<Group>> {
  const relayed = (Object.keys(api) as Method[])
    .filter((method) => groups.some((group) => method.startsWith(`${group}.`)))
    .map((method) => [method, async (input: never) => running().client.call(method, input)])
  return Object.fromEntries(relayed) as Handlers<MethodOf<Group>>
}
