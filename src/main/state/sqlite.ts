import { existsSync } from 'node:fs'
import { dirname } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf, UserError } from '../../shared/errors.ts'
import { Database, isBusy, isDamage } from '../store/database.ts'
import { believedTime } from '../system/believed-time.ts'
import type { Collection, Reservation, StateStore } from './state-store.ts'

const MIGRATIONS = [
  `CREATE TABLE counters (
     prefix TEXT, key TEXT, value NUMERIC NOT NULL, expires_at INTEGER NOT NULL, PRIMARY KEY (prefix, key)
   ) WITHOUT ROWID;
   CREATE TABLE records (
     prefix TEXT, collection TEXT, key TEXT, expires_at INTEGER NOT NULL, value TEXT NOT NULL,
     PRIMARY KEY (prefix, collection, key)
   );
   CREATE INDEX records_by_expiry ON records (expires_at);
   CREATE TABLE revisions (
     prefix TEXT, collection TEXT, revision INTEGER NOT NULL, PRIMARY KEY (prefix, collection)
   ) WITHOUT ROWID;`,
]

/** SQLite's own wait stops the event loop, and with it all traffic, so the rest is waited out between tries. */
const BLOCKING_WAIT_MS = 2
/** Each counted call writes one whole page. */
const PAGE_BYTES = 1024
const PATIENCE_MS = 5000
const RETRY_MS = 10
const SWEEP_MS = 60_000

export class SqliteState implements StateStore {
  readonly backend = 'sqlite'
  readonly #file: string
  readonly #prefix: string
  readonly #retries = new Set<Promise<unknown>>()
  #db: Database | undefined
  #sweptAt = 0

  constructor(file: string, prefix: string) {
    this.#file = file
    this.#prefix = prefix
  }

  readCounters(keys: string[]): Promise<number[]> {
    return this.#read(
      keys.map(() => 0),
      (db) => db.read(() => keys.map((key) => this.#counter(db, key))),
    )
  }

  reserve(reservations: Reservation[]): Promise<number> {
    return this.#write((db) => {
      const totals = new Map<string, [value: number, expiresAt: number]>()
      for (const [index, { key, amount, limit, expiresAt }] of reservations.entries()) {
        const total = (totals.get(key)?.[0] ?? this.#counter(db, key)) + amount
        if (!(total <= limit)) return index
        totals.set(key, [total, expiresAt])
      }
      for (const [key, row] of totals)
        db.run('REPLACE INTO counters VALUES (?, ?, ?, ?)', this.#prefix, key, ...row)
      return -1
    })
  }

  release(reservations: Reservation[]): Promise<void> {
    const sql = 'UPDATE counters SET value = max(0, value - ?) WHERE prefix = ? AND key = ?'
    return this.#write((db) => {
      for (const { key, amount } of reservations) db.run(sql, amount, this.#prefix, key)
    })
  }

  get(collection: Collection, key: string): Promise<string | null> {
    return this.#read(null, (db) => this.#record(db, collection, key))
  }

  swap(
    collection: Collection,
    key: string,
    expected: string | null,
    value: string | null,
    expiresAt: number,
  ) {
    return this.#write((db) => {
      if (this.#record(db, collection, key) !== expected) return false
      const name = [this.#prefix, collection, key]
      if (value === null)
        db.run('DELETE FROM records WHERE prefix = ? AND collection = ? AND key = ?', ...name)
      else db.run('REPLACE INTO records VALUES (?, ?, ?, ?, ?)', ...name, expiresAt, value)
      db.run(
        'INSERT INTO revisions VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET revision = revision + 1',
        this.#prefix,
        collection,
      )
      return true
    })
  }

  list(collection: Collection): Promise<string[]> {
    const sql = 'SELECT value FROM records WHERE prefix = ? AND collection = ? AND expires_at > ?'
    return this.#read([], (db) =>
      db.all<{ value: string }>(sql, this.#prefix, collection, Date.now()).map(({ value }) => value),
    )
  }

  revision(collection: Collection): Promise<number> {
    const sql = 'SELECT revision FROM revisions WHERE prefix = ? AND collection = ?'
    return this.#read(0, (db) => db.number(sql, this.#prefix, collection))
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#retries)
    this.#disconnect()
  }

  #counter(db: Database, key: string): number {
    return db.number('SELECT value FROM counters WHERE prefix = ? AND key = ?', this.#prefix, key)
  }

  #record(db: Database, collection: Collection, key: string): string | null {
    const sql = 'SELECT value FROM records WHERE prefix = ? AND collection = ? AND key = ? AND expires_at > ?'
    return db.get<{ value: string }>(sql, this.#prefix, collection, key, Date.now())?.value ?? null
  }

  /** Looking makes no file. */
  #read<Result>(empty: Result, work: (db: Database) => Result): Promise<Result> {
    return existsSync(this.#file) ? this.#use(work) : Promise.resolve(empty)
  }

  #write<Result>(work: (db: Database) => Result): Promise<Result> {
    return this.#use((db) =>
      db.write(() => {
        this.#sweep(db)
        return work(db)
      }),
    )
  }

  #sweep(db: Database): void {
    if (Math.abs(Date.now() - this.#sweptAt) < SWEEP_MS) return
    this.#sweptAt = Date.now()
    const now = believedTime(dirname(this.#file))
    // A call that began in a window's last moment must still find that window's count.
    db.run('DELETE FROM counters WHERE expires_at < ?', now - SWEEP_MS)
    db.run('DELETE FROM records WHERE expires_at < ?', now)
  }

  async #use<Result>(work: (db: Database) => Result): Promise<Result> {
    try {
      return work(this.#connected())
    } catch (error) {
      if (!isBusy(error)) throw this.#failure(error)
    } finally {
      // A process's connections share one map of the file, which would stay read-only for them all.
      if (this.#db?.isReadOnly) this.#disconnect()
    }
    const retry = this.#retry(work)
    this.#retries.add(retry)
    return retry.finally(() => this.#retries.delete(retry))
  }

  async #retry<Result>(work: (db: Database) => Result): Promise<Result> {
    for (const deadline = performance.now() + PATIENCE_MS; ;) {
      await sleep(Math.random() * RETRY_MS * Math.min(this.#retries.size + 1, 50))
      try {
        return work(this.#connected())
      } catch (error) {
        if (!isBusy(error) || performance.now() > deadline) throw this.#failure(error)
      }
    }
  }

  #connected(): Database {
    // Whoever kept a deleted file open would count apart from everyone else.
    if (this.#db?.isOutdated) this.#disconnect()
    return (this.#db ??= new Database(this.#file, MIGRATIONS, BLOCKING_WAIT_MS, PAGE_BYTES))
  }

  #disconnect(): void {
    this.#db?.close()
    this.#db = undefined
  }

  #failure(error: unknown): UserError {
    if (error instanceof UserError) return error
    const cause = isBusy(error)
      ? 'is locked by another process.'
      : isDamage(error)
        ? 'is damaged. Move it away to start again with no counters or approvals.'
        : `cannot be used: ${messageOf(error)}.`
    return new UserError(`${this.#file} ${cause}`, 'unavailable')
  }
}
