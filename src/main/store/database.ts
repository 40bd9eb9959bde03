import { accessSync, closeSync, constants, existsSync, openSync, renameSync, statSync } from 'node:fs'
import { dirname } from 'node:path'
import Sqlite from 'better-sqlite3'
import { codeOf, UserError } from '../../shared/errors.ts'
import { makeFolder } from '../system/files.ts'
import { FILE_MODE } from '../system/home.ts'

export type SqlValue = string | number | Buffer | null

const CACHED_STATEMENTS = 200

export const isBusy = (error: unknown): boolean => codeOf(error).startsWith('SQLITE_BUSY')
export const isDamage = (error: unknown): boolean => /^SQLITE_(?:CORRUPT|NOTADB)/.test(codeOf(error))

const inodeOf = (file: string) => statSync(file, { bigint: true, throwIfNoEntry: false })?.ino

function isWritable(file: string): boolean {
  try {
    for (const each of [file, `${file}-wal`, `${file}-shm`])
      if (existsSync(each)) accessSync(each, constants.W_OK)
    return true
  } catch {
    return false
  }
}

/** Moves a damaged database out of the way, with its log, and gives its new name. */
export function setAside(file: string): string {
  const aside = `${file}.damaged-${new Date().toISOString().replaceAll(/[:.]/g, '-')}`
  for (const suffix of ['-wal', '-shm', ''])
    if (existsSync(file + suffix)) renameSync(file + suffix, aside + suffix)
  return aside
}

/** A SQLite file that several processes share, brought up to the newest format. */
export class Database {
  /** SQLite opens what it cannot write for reading, and never tries again. */
  readonly isReadOnly: boolean
  readonly #file: string
  readonly #inode: bigint | undefined
  readonly #sqlite: Sqlite.Database
  readonly #transaction: Sqlite.Transaction<(work: () => unknown) => unknown>
  readonly #statements = new Map<string, Sqlite.Statement>()

  /** `waitMs` is how long a write waits for another process's. `pageBytes` matters only to a new file. */
  constructor(file: string, migrations: readonly string[], waitMs: number, pageBytes = 16_384) {
    makeFolder(dirname(file))
    // SQLite gives its other files the mode of this one.
    if (!existsSync(file)) closeSync(openSync(file, 'a', FILE_MODE))
    this.#file = file
    this.#inode = inodeOf(file)
    this.isReadOnly = !isWritable(file)
    this.#sqlite = new Sqlite(file, { timeout: Math.max(waitMs, 5000) })
    try {
      this.#transaction = this.#sqlite.transaction((work: () => unknown) => work())
      this.#migrate(migrations, pageBytes)
      this.#sqlite.pragma(`busy_timeout = ${waitMs}`)
    } catch (error) {
      this.#sqlite.close()
      throw error
    }
  }

  /** Its file has been deleted or set aside since it was opened. */
  get isOrphaned(): boolean {
    return inodeOf(this.#file) !== this.#inode
  }

  /** Opening it again would give a better one. */
  get isOutdated(): boolean {
    return this.isOrphaned || (this.isReadOnly && isWritable(this.#file))
  }

  get<Row>(sql: string, ...values: SqlValue[]): Row | undefined {
    return this.prepare(sql).get(...values) as Row | undefined
  }

  all<Row>(sql: string, ...values: SqlValue[]): Row[] {
    return this.prepare(sql).all(...values) as Row[]
  }

  /** The first column of the first row, or 0 if there is none. */
  number(sql: string, ...values: SqlValue[]): number {
    return Object.values(this.get<Record<string, number | null>>(sql, ...values) ?? {})[0] ?? 0
  }

  /** The column named `value` of every row. Many numbers cross from SQLite much faster as one text. */
  numbers(sql: string, ...values: SqlValue[]): number[] {
    const list = this.prepare(`SELECT json_group_array(value) FROM (${sql})`).pluck()
    return JSON.parse(list.get(...values) as string) as number[]
  }

  run(sql: string, ...values: SqlValue[]): void {
    this.prepare(sql).run(...values)
  }

  prepare(sql: string): Sqlite.Statement {
    let statement = this.#statements.get(sql)
    if (!statement) {
      if (this.#statements.size >= CACHED_STATEMENTS) this.#statements.clear()
      this.#statements.set(sql, (statement = this.#sqlite.prepare(sql)))
    }
    return statement
  }

  pragma(text: string): void {
    this.#sqlite.pragma(text)
  }

  /** Takes the write lock first, so that what `work` reads stays true until it commits. */
  write<Result>(work: () => Result): Result {
    return this.#transaction.immediate(work) as Result
  }

  /** Lets `work` see one state throughout. */
  read<Result>(work: () => Result): Result {
    return this.#transaction.deferred(work) as Result
  }

  define<Args extends SqlValue[]>(name: string, test: (...args: Args) => boolean): void {
    this.#sqlite.function(name, { deterministic: true, varargs: true }, (...args) =>
      Number(test(...(args as Args))),
    )
  }

  close(): void {
    this.#sqlite.close()
  }

  #migrate(migrations: readonly string[], pageBytes: number): void {
    const format = () => {
      const found = this.number('PRAGMA user_version')
      if (found <= migrations.length) return found
      throw new UserError(
        `${this.#file} was written by a newer Sluice (format ${found}; this one reads up to ${migrations.length}). ` +
          'It has not been touched. Upgrade Sluice to open it.',
      )
    }
    if (format() < migrations.length) {
      this.#sqlite.pragma(`page_size = ${pageBytes}`)
      this.#sqlite.pragma('auto_vacuum = INCREMENTAL')
      this.#useWriteAheadLog()
      this.write(() => {
        for (const step of migrations.slice(format())) this.#sqlite.exec(step)
        this.#sqlite.pragma(`user_version = ${migrations.length}`)
      })
    }
    this.#sqlite.pragma('synchronous = NORMAL')
    this.#sqlite.pragma('secure_delete = ON')
    this.#sqlite.pragma('journal_size_limit = 64000000')
    this.#sqlite.pragma('wal_autocheckpoint = 2000')
  }

  /** SQLite refuses this switch at once, without its usual wait, while another process makes it too. */
  #useWriteAheadLog(): void {
    for (let attempt = 1; ; attempt++) {
      try {
        return this.pragma('journal_mode = WAL')
      } catch (error) {
        if (!isBusy(error) || attempt === 100) throw error
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20)
      }
    }
  }
}
