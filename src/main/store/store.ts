import { messageOf, UserError } from '../../shared/errors.ts'
import { plural } from '../../shared/format.ts'
import type { Notice } from '../../shared/model.ts'
import { JOURNAL_FORMAT } from '../journal/record.ts'
import { believedTime } from '../system/believed-time.ts'
import { databaseFile, journalFolder } from '../system/home.ts'
import { readSettings } from '../system/settings-file.ts'
import { Database, isBusy, isDamage, setAside } from './database.ts'
import { defineFilterFunctions } from './filter-sql.ts'
import { CLOCK_SLACK_MS, Ingester } from './ingest.ts'
import { pruneSome } from './retention.ts'
import { MIGRATIONS } from './schema.ts'

const LOCKED = 'Another program keeps the database locked, so the newest traffic is not shown yet.'

const fromNewer = (formats: number[]) =>
  `${plural(formats.length, 'session')} came from a newer Sluice (journal format ${formats[0]}; this one reads ` +
  `up to ${JOURNAL_FORMAT}) and stayed untouched. Upgrade Sluice to see them.`

/** The database and its feed from the journal, kept usable through damage and deletion. */
export class Store {
  readonly #home: string
  readonly #waitMs: number
  readonly #notices = new Map<Notice['code'], string>()
  #opened: { db: Database; ingester: Ingester } | undefined

  /** `waitMs` is how long a write waits for another process's. Nothing is opened until it is needed. */
  constructor(home: string, waitMs: number) {
    this.#home = home
    this.#waitMs = waitMs
  }

  get notices(): Notice[] {
    const newer = [...(this.#opened?.ingester.newerSessions.values() ?? [])]
    // Formatting a number loads locale data, which would slow each start.
    this.#note('journal-newer', newer.length > 0 ? fromNewer(newer) : undefined)
    const [[session, cause] = []] = this.#opened?.ingester.unreadable ?? []
    this.#note('journal-unreadable', session && `The journal of session ${session} cannot be read: ${cause}`)
    return [...this.#notices].map(([code, text]) => ({ code, message: text }))
  }

  /** Runs `work`. If the database proves damaged, it is set aside and `work` runs again on a new one. */
  use<Result>(work: (db: Database, ingester: Ingester) => Result): Result {
    try {
      return work(...this.#open())
    } catch (error) {
      if (!isDamage(error)) throw error
      this.#setAside(error)
      return work(...this.#open())
    }
  }

  /**
   * Brings in all that was recorded up to now, reporting the frames so far after each batch. If the database
   * stays locked or is full, it gives up with a notice: what is there can still be read.
   */
  catchUp(onProgress?: (frames: number) => void): void {
    const until = Date.now() + CLOCK_SLACK_MS
    const counter = (name: string) => this.use((db) => db.number(`SELECT ${name} FROM counters`))
    const before = counter('last_frame')
    for (;;) {
      const revision = counter('revision')
      try {
        this.use((_db, ingester) => {
          for (let pass = ingester.pass(until); ; onProgress?.(counter('last_frame') - before)) {
            const { done, value: isBehind } = pass.next()
            if (done && !isBehind) return ingester.endLostSessions()
            if (done) pass = ingester.pass(until)
          }
        })
        return this.noteOutcome(undefined)
      } catch (error) {
        // Another process that is ingesting does our work; one that only holds the lock is waited for no longer.
        if (!isBusy(error) || counter('revision') === revision) return this.noteOutcome(error)
      }
    }
  }

  /** Says in a notice why ingest failed, or that it no longer does. */
  noteOutcome(error: unknown): void {
    const isFailure = error !== undefined && !isBusy(error)
    const failure = `New traffic cannot be stored, and waits in the journal: ${messageOf(error)}`
    this.#note('store-failed', isFailure ? failure : undefined)
    this.#note('database-locked', isBusy(error) ? LOCKED : undefined)
  }

  /** Applies retention for a while, unless the database cannot be written just now. */
  pruneFor(ms: number): void {
    const deadline = performance.now() + ms
    if (this.#notices.has('database-locked')) return
    try {
      while (this.pruneSome() && performance.now() < deadline);
    } catch (error) {
      if (!isBusy(error)) this.noteOutcome(error)
    }
  }

  /** Takes one short step of retention. Gives whether to call again. */
  pruneSome(): boolean {
    const { settings, problem } = readSettings(this.#home)
    // The defaults could delete what the user meant to keep.
    this.#note('settings-invalid', problem && `${problem} Nothing is pruned until that is put right.`)
    return !problem && this.use((db) => pruneSome(db, settings, believedTime(this.#home)))
  }

  close(): void {
    this.#opened?.db.close()
    this.#opened = undefined
  }

  /** Raises a notice, or without a message withdraws it. */
  #note(code: Notice['code'], message: string | undefined): void {
    if (message) this.#notices.set(code, message)
    else this.#notices.delete(code)
  }

  #open(): [Database, Ingester] {
    if (this.#opened?.db.isOutdated) this.close()
    if (!this.#opened) {
      const db = openDatabase(databaseFile(this.#home), this.#waitMs)
      defineFilterFunctions(db)
      this.#opened = { db, ingester: new Ingester(db, journalFolder(this.#home)) }
    }
    return [this.#opened.db, this.#opened.ingester]
  }

  #setAside(cause: unknown): void {
    const isReplaced = this.#opened?.db.isOrphaned
    this.close()
    if (isReplaced) return
    const aside = setAside(databaseFile(this.#home))
    this.#note(
      'database-damaged',
      `The database was damaged (${messageOf(cause)}). It is kept as ${aside}, and a new one has been started.`,
    )
  }
}

function openDatabase(file: string, waitMs: number): Database {
  try {
    return new Database(file, MIGRATIONS, waitMs)
  } catch (error) {
    if (error instanceof UserError || isDamage(error)) throw error
    throw new UserError(
      `Cannot open ${file}: ${messageOf(error)}. Check the folder, or set SLUICE_HOME to another.`,
    )
  }
}
