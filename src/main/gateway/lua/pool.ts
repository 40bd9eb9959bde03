// The threads that run scripts. A script has one to itself, so whatever it does, ending that thread harms no other.
import { Worker } from 'node:worker_threads'
import { messageOf } from '../../../shared/errors.ts'
import { CELL, type Answer, type Job, type Report } from './messages.ts'

export interface PoolSize {
  /** Scripts that run or wait for a server. More wait their turn. */
  running: number
  /** Scripts that wait for a person, besides. */
  parked: number
  idleMs: number
}

export const POOL_SIZE: PoolSize = { running: 64, parked: 64, idleMs: 30_000 }

/** Few, since a burst of short scripts is done sooner by the threads there are. */
const STARTING_AT_ONCE = 2
export const CLOSING = 'the gateway is closing'

/** A script, as the pool sees it. */
export interface Tenant {
  begin(thread: Thread): void
  onReport(report: Report): void
  /** It has lost its thread, or will get none. */
  onLoss(cause: string): void
}

export class Thread {
  readonly worker: Worker
  readonly #cells = new Int32Array(new SharedArrayBuffer(8))
  tenant: Tenant | undefined
  expiry: NodeJS.Timeout | undefined

  constructor(file: string) {
    this.worker = new Worker(file, {
      workerData: this.#cells,
      resourceLimits: { maxYoungGenerationSizeMb: 8 },
    })
  }

  get line(): number | undefined {
    return Atomics.load(this.#cells, CELL.line) || undefined
  }

  run(job: Job): void {
    Atomics.store(this.#cells, CELL.line, 0)
    this.worker.postMessage(job)
  }

  answer(answer: Answer): void {
    this.worker.postMessage(answer)
    Atomics.add(this.#cells, CELL.answers, 1)
    Atomics.notify(this.#cells, CELL.answers)
  }
}

export class Pool {
  readonly size: PoolSize
  readonly #file: string
  readonly #queue = new Set<Tenant>()
  readonly #starting = new Set<Thread>()
  readonly #running = new Set<Thread>()
  readonly #parked = new Set<Thread>()
  readonly #ending = new Set<Promise<unknown>>()
  #idle: Thread[] = []
  #isClosed = false

  constructor(file: string, size: PoolSize) {
    this.#file = file
    this.size = size
    this.#dispatch()
  }

  admit(tenant: Tenant): void {
    if (this.#isClosed) return tenant.onLoss(CLOSING)
    this.#queue.add(tenant)
    this.#dispatch()
  }

  withdraw(tenant: Tenant): void {
    if (this.#queue.delete(tenant)) this.#dispatch()
  }

  /** A parked script leaves its turn to another. False if too many are parked. */
  setParked(thread: Thread, isParked: boolean): boolean {
    if (isParked === this.#parked.has(thread)) return true
    if (isParked && this.#parked.size >= this.size.parked) return false
    const [from, to] = isParked ? [this.#running, this.#parked] : [this.#parked, this.#running]
    from.delete(thread)
    to.add(thread)
    this.#dispatch()
    return true
  }

  release(thread: Thread, isReusable: boolean): void {
    if (isReusable) this.#rest(thread)
    else this.#end(thread)
    this.#dispatch()
  }

  async close(): Promise<void> {
    this.#isClosed = true
    this.#turnAway(CLOSING)
    for (const thread of [...this.#starting, ...this.#idle, ...this.#running, ...this.#parked])
      this.#lose(thread, CLOSING)
    await Promise.all(this.#ending)
  }

  #dispatch(): void {
    if (this.#isClosed) return
    for (const tenant of this.#queue) {
      const thread = this.#running.size < this.size.running ? this.#idle.pop() : undefined
      if (!thread) break
      clearTimeout(thread.expiry)
      this.#queue.delete(tenant)
      this.#running.add(thread)
      thread.tenant = tenant
      thread.worker.ref()
      tenant.begin(thread)
    }
    const wanted = Math.min(this.#queue.size + 1, this.size.running - this.#running.size)
    while (this.#starting.size < Math.min(wanted - this.#idle.length, STARTING_AT_ONCE)) this.#start()
    for (const { worker } of this.#starting) worker[this.#queue.size > 0 ? 'ref' : 'unref']()
  }

  #start(): void {
    const thread = new Thread(this.#file)
    this.#starting.add(thread)
    const onDeath = (cause: string) => {
      const wasStarting = this.#starting.has(thread)
      this.#lose(thread, `its thread ended (${cause})`)
      // The next would fail as well, so none is started until another script comes.
      if (wasStarting) this.#turnAway(`Lua could not start (${cause})`)
      else if (this.#queue.size > 0) this.#dispatch()
    }
    thread.worker
      .on('message', (message: Report | 'ready') => {
        if (message !== 'ready') thread.tenant?.onReport(message)
        else if (this.#starting.has(thread)) this.release(thread, true)
      })
      .on('error', (error) => onDeath(messageOf(error)))
      .on('exit', (code) => onDeath(`exit code ${code}`))
  }

  #turnAway(cause: string): void {
    const tenants = [...this.#queue]
    this.#queue.clear()
    for (const tenant of tenants) tenant.onLoss(cause)
  }

  #forget(thread: Thread): void {
    thread.tenant = undefined
    clearTimeout(thread.expiry)
    for (const group of [this.#starting, this.#running, this.#parked]) group.delete(thread)
    this.#idle = this.#idle.filter((each) => each !== thread)
  }

  #rest(thread: Thread): void {
    this.#forget(thread)
    this.#idle.push(thread)
    thread.worker.unref()
    thread.expiry = setTimeout(() => {
      if (this.#idle.length > 1) this.#end(thread)
    }, this.size.idleMs).unref()
  }

  #end(thread: Thread): void {
    this.#forget(thread)
    const ending = thread.worker.terminate().finally(() => this.#ending.delete(ending))
    this.#ending.add(ending)
  }

  #lose(thread: Thread, cause: string): void {
    const { tenant } = thread
    this.#end(thread)
    tenant?.onLoss(cause)
  }
}
