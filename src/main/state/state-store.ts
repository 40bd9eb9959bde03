// What several proxies share: counters and small records. Each method is atomic across processes, and rejects,
// within a few seconds, if the store cannot be reached.

/** One window of one counter. */
interface CounterKey {
  key: string
  /** The end of its window, after which it may be forgotten. */
  expiresAt: number
}

export interface Reservation extends CounterKey {
  amount: number
  limit: number
}

export type Collection = 'holds' | 'asks' | 'grants' | 'results'

export interface StateStore {
  readonly backend: 'sqlite' | 'redis'
  /** An unused counter is 0. */
  readCounters(keys: string[]): Promise<number[]>
  /** Makes all the reservations and gives -1, or makes none and gives the index of the first that does not fit. */
  reserve(reservations: Reservation[]): Promise<number>
  /** Takes reservations back, stopping at zero. */
  release(reservations: Reservation[]): Promise<void>

  /** Null if there is none, or it has expired. */
  get(collection: Collection, key: string): Promise<string | null>
  /** Writes `value`, or deletes for null, only if the record is still `expected`. Gives whether it did. */
  swap(
    collection: Collection,
    key: string,
    expected: string | null,
    value: string | null,
    expiresAt: number,
  ): Promise<boolean>
  list(collection: Collection): Promise<string[]>
  /** Rises with each successful swap in the collection, so that a watcher need not list it. */
  revision(collection: Collection): Promise<number>
  close(): Promise<void>
}

/** The `--state-*` flags. */
export interface StateOptions {
  /** For SQLite. */
  dir: string
  /** For Redis, in place of `dir`. It may hold a password. */
  dsn?: string
  /** Goes in front of every key, on either backend. */
  prefix?: string
}
