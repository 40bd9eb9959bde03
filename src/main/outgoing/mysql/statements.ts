// What a mock knows of a statement that is being prepared, when its parameters are still to come.
import { keyOf } from '../dialects.ts'
import { perService, type Mocks } from '../tap.ts'
import type { Entry } from './answers.ts'

const keyOfSql = ({ protocol, target, request: { sql, database } }: Entry) =>
  keyOf({ protocol, target, request: { sql, database } })

export class StatementIndex {
  readonly #mocks: Mocks
  readonly #bySql = new Map<string, Entry[]>()
  readonly #used = new Set<Entry>()

  /** Shared by all connections, as the entries are. */
  static readonly of = perService((mocks, target) => new StatementIndex(mocks, target))

  private constructor(mocks: Mocks, target: string) {
    this.#mocks = mocks
    for (const entry of mocks.entries('mysql', target)) {
      const key = keyOfSql(entry)
      const alike = this.#bySql.get(key) ?? []
      alike.push(entry)
      this.#bySql.set(key, alike)
    }
  }

  take(call: Entry): Entry | undefined {
    const entry = this.#mocks.take<'mysql'>(call)
    if (entry) this.#used.add(entry)
    return entry
  }

  /** The entries with this SQL that are still to come, or else the last. */
  upcoming(call: Entry): Entry[] {
    const alike = this.#bySql.get(keyOfSql(call)) ?? []
    const unused = alike.filter((entry) => !this.#used.has(entry))
    return unused.length > 0 ? unused : alike.slice(-1)
  }
}
