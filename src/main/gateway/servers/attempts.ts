// Something that is got once and kept, such as a connection or a list, from a server that may fail or hang.
import { setMaxListeners } from 'node:events'
import { messageOf } from '../../../shared/errors.ts'
import { Backoff } from '../../system/backoff.ts'

/** Gives what takes the listener off again. A script's many calls share one signal. */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  if (signal) setMaxListeners(0, signal)
  signal?.addEventListener('abort', listener, { once: true })
  return () => signal?.removeEventListener('abort', listener)
}

export interface AttemptsOptions<T> {
  attempt(): Promise<T>
  /** How long after an attempt's start those who are in a hurry still wait for it. */
  patienceMs(): number
  /** What they are told after that. */
  lateness: string
  /** Someone has waited that long in vain. */
  onLate(): void
  onSuccess(): void
  /** It has succeeded, after someone had to do without it. */
  onBack(): void
}

interface Attempt<T> {
  result: Promise<T>
  startedAt: number
}

export class Attempts<T> {
  /** Undefined unless the last attempt succeeded. */
  value: T | undefined
  readonly #options: AttemptsOptions<T>
  readonly #backoff = new Backoff()
  #running: Attempt<T> | undefined
  #failure: { error: Error; until: number } | undefined
  #isMissed = false

  constructor(options: AttemptsOptions<T>) {
    this.#options = options
  }

  /** The attempt goes on when a caller stops waiting for it. */
  async get(signal: AbortSignal | undefined, isInHurry: boolean): Promise<T> {
    signal?.throwIfAborted()
    if (this.value !== undefined) return this.value
    if (this.#failure && performance.now() < this.#failure.until) throw this.#failure.error
    const attempt = this.#running ?? this.#begin()
    const lateAt = attempt.startedAt + this.#options.patienceMs()
    return new Promise<T>((resolve, reject) => {
      const giveUp = (reason: unknown) => {
        this.#isMissed = true
        stopWatching()
        reject(reason)
      }
      const tire = () => {
        this.#options.onLate()
        giveUp(new Error(this.#options.lateness))
      }
      const timer = isInHurry ? setTimeout(tire, Math.max(0, lateAt - performance.now())) : undefined
      const unlisten = onAbort(signal, () => giveUp(signal?.reason))
      const stopWatching = () => (clearTimeout(timer), unlisten())
      void attempt.result.then(resolve, reject).finally(stopWatching)
    })
  }

  /** What was got, or is being got, is out of date. */
  drop(): void {
    this.value = this.#running = this.#failure = undefined
  }

  /** Until the next attempt is due, this is the answer. */
  fail(cause: unknown): void {
    const now = performance.now()
    this.drop()
    this.#isMissed = true
    this.#failure = { error: new Error(messageOf(cause)), until: now + this.#backoff.fail(now) }
  }

  #begin(): Attempt<T> {
    const running = { result: this.#options.attempt(), startedAt: performance.now() }
    running.result.then(
      (value) => {
        if (this.#running !== running) return
        const wasMissed = this.#isMissed
        this.drop()
        this.value = value
        this.#isMissed = false
        this.#options.onSuccess()
        if (wasMissed) this.#options.onBack()
      },
      (error: unknown) => this.#running === running && this.fail(error),
    )
    return (this.#running = running)
  }
}
