// What is known so far of one term about bodies. Calls are decided by the text index where it can, and otherwise
// by reading them.
import { argumentTest, bodyTest } from '../../../shared/filter/match.ts'
import type { Database } from '../database.ts'
import { hitsOf, lookupOf } from '../text-index.ts'
import { grown, type Columns } from './columns.ts'
import { NO, UNDECIDED, YES, type BodyTerm } from './verdicts.ts'

const TEXTS = 'SELECT CAST(body AS TEXT) FROM frames'
const REQUEST = `${TEXTS} WHERE id = ?`
const LATER_FRAMES = `${TEXTS} WHERE call = ? AND call != id AND id > ?`

export class BodyScan {
  readonly #db: Database
  readonly #columns: Columns
  readonly #term: BodyTerm
  readonly #test: (text: string) => boolean
  #verdicts = new Uint8Array(0)
  #length = 0
  /** Of calls that did not match and have grown since, the last frame that need not be read again. */
  readonly #readThrough = new Map<number, number>()
  #awaitingIndex = 0
  readonly #lookup: Generator<void, void> | undefined

  constructor(db: Database, columns: Columns, term: BodyTerm) {
    this.#db = db
    this.#columns = columns
    this.#term = term
    this.#test = term.kind === 'body' ? bodyTest(term.pattern) : argumentTest(term.path, term.pattern)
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

  /** The index has yet to tell of the slots before this one. */
  get awaitingIndex(): number {
    return this.#awaitingIndex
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
    const id = this.#columns.id[slot] ?? 0
    const after = this.#readThrough.get(slot)
    if (after === undefined) {
      const request = this.#db.prepare(REQUEST).pluck().get(id) as string | undefined
      if (request !== undefined && this.#test(request)) return true
    }
    if (this.#term.kind === 'argument') return false
    return (
      this.#db
        .prepare(LATER_FRAMES)
        .pluck()
        .all(id, after ?? 0) as string[]
    ).some(this.#test)
  }

  /** Goes from the newest frame to the oldest, so a call's frames have all been seen once its first one has. */
  *#consultIndex({ phrase, isExact }: { phrase: string; isExact: boolean }): Generator<void, void> {
    const [db, columns] = [this.#db, this.#columns]
    const indexed = db.number('SELECT indexed_frame FROM counters')
    const tooLong = db.numbers('SELECT call AS value FROM frames WHERE id IN unindexed_frames')
    const mustBeRead = new Set(tooLong.map((id) => columns.slotOf(id)))
    for (const { found, low, high } of hitsOf(db, phrase, indexed)) {
      const { verdicts } = this
      for (const slot of columns.slotsOfFrames(found)) {
        if (isExact) verdicts[slot] = YES
        else mustBeRead.add(slot)
      }
      this.#awaitingIndex = columns.slotFrom(low + 1)
      this.#ruleOut(this.#awaitingIndex, columns.slotFrom(high + 1), indexed, mustBeRead)
      yield
    }
  }

  /** Of these slots, the index has named all that match, as far as it has seen their frames. */
  #ruleOut(first: number, end: number, indexed: number, mustBeRead: Set<number>): void {
    const [verdicts, { lastFrame }] = [this.#verdicts, this.#columns]
    for (let slot = first; slot < end; slot++) {
      if (verdicts[slot] !== UNDECIDED || (lastFrame[slot] ?? 0) > indexed) continue
      if (mustBeRead.size === 0 || !mustBeRead.has(slot)) verdicts[slot] = NO
    }
  }
}
