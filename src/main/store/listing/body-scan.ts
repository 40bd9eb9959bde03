// What is known so far of one term about bodies. Calls are decided by the text index where it can, and otherwise
// by reading them.
import { argumentFits, bodyHas } from '../../../shared/filter/match.ts'
import type { Database } from '../database.ts'
import { hitsOf, lookupOf } from '../text-index.ts'
import { grown, type Columns } from './columns.ts'
import { NO, UNDECIDED, YES, type BodyTerm } from './verdicts.ts'

export class BodyScan {
  readonly #db: Database
  readonly #columns: Columns
  readonly #term: BodyTerm
  #verdicts = new Uint8Array(0)
  #length = 0
  /** Of calls that did not match and have grown since, the last frame that need not be read again. */
  readonly #readThrough = new Map<number, number>()
  readonly #lookup: Generator<void, void> | undefined

  constructor(db: Database, columns: Columns, term: BodyTerm) {
    this.#db = db
    this.#columns = columns
    this.#term = term
    const lookup = term.kind === 'body' && lookupOf(term.pattern)
    this.#lookup = lookup ? this.#consultIndex(lookup) : undefined
  }

  /** By slot. */
  get verdicts(): Uint8Array {
    const { length } = this.#columns
    this.#verdicts = grown(this.#verdicts, length).fill(UNDECIDED, this.#length, length)
    this.#length = length
    return this.#verdicts.subarray(0, length)
  }

  /** A call has got frames after this one. */
  noteGrowth(slot: number, lastFrame: number): void {
    if (this.#term.kind !== 'body' || slot >= this.#length || this.#verdicts[slot] !== NO) return
    this.#verdicts[slot] = UNDECIDED
    this.#readThrough.set(slot, lastFrame)
  }

  /** Decides some more calls by the index. Gives whether it has more to tell. */
  lookUpSome(): boolean {
    return this.#lookup?.next().done === false
  }

  /** Decides a call that `verdicts` has covered. */
  read(slot: number): void {
    if (this.#verdicts[slot] !== UNDECIDED) return
    this.#verdicts[slot] = this.#fits(slot) ? YES : NO
    this.#readThrough.delete(slot)
  }

  #fits(slot: number): boolean {
    const term = this.#term
    const id = this.#columns.id[slot] ?? 0
    const texts = (where: string) =>
      this.#db.prepare(`SELECT CAST(body AS TEXT) FROM frames WHERE ${where}`).pluck()
    const after = this.#readThrough.get(slot)
    const request = after === undefined ? (texts('id = ?').get(id) as string | undefined) : undefined
    if (term.kind === 'argument') return argumentFits(request ?? '', term.path, term.pattern)
    if (request !== undefined && bodyHas(request, term.pattern)) return true
    const others = texts('call = ? AND call != id AND id > ?').all(id, after ?? 0) as string[]
    return others.some((body) => bodyHas(body, term.pattern))
  }

  /** Goes from the newest frame to the oldest, so a call's frames have all been seen once its first one has. */
  *#consultIndex({ phrase, isExact }: { phrase: string; isExact: boolean }): Generator<void, void> {
    const [db, columns] = [this.#db, this.#columns]
    const indexed = db.number('SELECT indexed_frame FROM counters')
    const tooLong = db.numbers('SELECT call AS value FROM frames WHERE id IN unindexed_frames')
    const mustBeRead = new Set(tooLong.map((id) => columns.slotOf(id)))
    for (const { found, low, high } of hitsOf(db, phrase, indexed)) {
      const { verdicts } = this
      for (const frame of found) {
        const slot = columns.slotOfFrame(frame)
        if (isExact) verdicts[slot] = YES
        else mustBeRead.add(slot)
      }
      for (let slot = columns.slotFrom(low + 1), end = columns.slotFrom(high + 1); slot < end; slot++) {
        const isCovered = columns.lastFrameOf(slot) <= indexed && !mustBeRead.has(slot)
        if (isCovered && verdicts[slot] === UNDECIDED) verdicts[slot] = NO
      }
      yield
    }
  }
}
