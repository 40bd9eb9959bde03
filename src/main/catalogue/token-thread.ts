import { Worker } from 'node:worker_threads'
import { messageOf, UserError } from '../../shared/errors.ts'
import type { ResultCount, TokenRequest } from './tokens.ts'

const IDLE_MS = 60_000

interface Run {
  worker: Worker
  /** It answers in order. */
  waiting: { resolve(count: ResultCount): void; reject(error: Error): void }[]
}

/** The tokenizer's worker. It starts when it is needed, and gives its memory back when it is not. */
export class TokenThread {
  readonly #file: string
  #run: Run | undefined
  #idle: NodeJS.Timeout | undefined

  constructor(file: string) {
    this.#file = file
  }

  count(request: TokenRequest): Promise<ResultCount> {
    const { worker, waiting } = (this.#run ??= this.#start())
    clearTimeout(this.#idle)
    worker.postMessage(request)
    return new Promise((resolve, reject) => waiting.push({ resolve, reject }))
  }

  close(): void {
    void this.#run?.worker.terminate()
    this.#run = undefined
  }

  #start(): Run {
    const run: Run = { worker: new Worker(this.#file), waiting: [] }
    let cause = 'it was stopped'
    run.worker.on('message', (count: ResultCount) => {
      run.waiting.shift()?.resolve(count)
      if (run.waiting.length === 0) this.#idle = setTimeout(() => this.close(), IDLE_MS).unref()
    })
    run.worker.on('error', (error) => (cause = messageOf(error)))
    run.worker.on('exit', () => {
      if (this.#run === run) this.#run = undefined
      for (const asker of run.waiting.splice(0))
        asker.reject(new UserError(`Counting tokens failed: ${cause}`))
    })
    run.worker.unref()
    return run
  }
}
