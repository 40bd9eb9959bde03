// The worker's own loop: ingest first, then diagnosis, retention and indexing, in steps short enough to let queries in.
import type { RpcEvent } from '../../shared/rpc.ts'
import { Diagnoser } from '../diagnose/diagnoser.ts'
import { ChangeFeed } from '../store/changes.ts'
import { isBusy, type Database } from '../store/database.ts'
import type { Ingester } from '../store/ingest.ts'
import { listingOf } from '../store/listing/listing.ts'
import type { Store } from '../store/store.ts'
import { indexSome } from '../store/text-index.ts'

// The journal is polled: macOS and Windows report a write to an open file late or never.
const POLL_MS = 30
const BATCH_MS = 25
const BATCH_FRAMES = 200
const RETRY_MS = 500
const LIVENESS_MS = 1000
const RETENTION_MS = 60_000
const LOCKED_AFTER_MS = 5000
/** Unless it is asked for, the listing leaves the processor to a window that is opening. */
const LISTING_AFTER_MS = 1000

export class Upkeep {
  readonly #store: Store
  readonly #emit: (event: RpcEvent) => void
  #current:
    { db: Database; feed: ChangeFeed; diagnoser: Diagnoser; pass?: Generator<void, boolean> } | undefined
  #due = { batch: 0, liveness: 0, retention: 0 }
  readonly #listingAt = performance.now() + LISTING_AFTER_MS
  #unlockedAt = performance.now()
  #notices = '[]'
  #timer: NodeJS.Timeout | undefined

  constructor(store: Store, emit: (event: RpcEvent) => void) {
    this.#store = store
    this.#emit = emit
  }

  start(): void {
    const delay = this.#turn()
    this.#timer = setTimeout(() => this.start(), delay)
  }

  stop(): void {
    clearTimeout(this.#timer)
  }

  pruneSoon(): void {
    this.#due.retention = 0
  }

  /** Gives how long to rest before the next. */
  #turn(): number {
    let delay = RETRY_MS
    try {
      delay = this.#store.use((db, ingester) => this.#step(db, ingester)) ? 0 : POLL_MS
      this.#unlockedAt = performance.now()
      this.#store.noteOutcome(undefined)
    } catch (error) {
      // Another process's batch holds the lock for a moment, which is no news.
      if (isBusy(error) && performance.now() - this.#unlockedAt < LOCKED_AFTER_MS) delay = POLL_MS
      else this.#store.noteOutcome(error)
    }
    const { notices } = this.#store
    if (JSON.stringify(notices) !== this.#notices) this.#emit({ event: 'notices', data: notices })
    this.#notices = JSON.stringify(notices)
    return delay
  }

  /** Gives whether there is more to do at once. */
  #step(db: Database, ingester: Ingester): boolean {
    if (this.#current?.db !== db) {
      if (this.#current) this.#emit({ event: 'reset', data: null })
      this.#current = { db, feed: new ChangeFeed(db, BATCH_FRAMES), diagnoser: new Diagnoser(db) }
    }
    const current = this.#current
    const pass = current.pass ?? ingester.pass()
    current.pass = undefined
    const { done, value: isBehind } = pass.next()
    if (!done) current.pass = pass
    const isIngesting = !done || isBehind === true
    if (!isIngesting && this.#isDue('liveness', LIVENESS_MS)) ingester.endLostSessions()
    const batch = (!isIngesting || this.#isDue('batch', BATCH_MS)) && current.feed.next()
    if (batch) this.#emit({ event: 'batch', data: batch })
    if (!done) return true
    const isPruning = this.#isDue('retention', RETENTION_MS) && this.#store.pruneSome()
    if (isPruning) this.pruneSoon()
    if (isIngesting) return true
    const isLoading = performance.now() >= this.#listingAt && !listingOf(db).catchUp()
    const isDiagnosing = current.diagnoser.step(Date.now())
    return isPruning || isLoading || indexSome(db) || isDiagnosing
  }

  #isDue(chore: 'batch' | 'liveness' | 'retention', intervalMs: number): boolean {
    const now = performance.now()
    if (now < this.#due[chore]) return false
    this.#due[chore] = now + intervalMs
    return true
  }
}
