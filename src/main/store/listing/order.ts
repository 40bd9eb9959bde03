// Pages and positions in any order, without sorting. Each takes about one pass over the matching calls, so there
// is no order to keep up to date.
import type { CallQuery } from '../../../shared/api.ts'
import type { Columns } from './columns.ts'
import { Dictionary } from './dictionary.ts'

const SAMPLE = 1024
/** Three standard deviations of a rank in the sample, so that a draw seldom misses. */
const SAMPLE_MARGIN = 48
const FEW = 2000

function rankedKeys(codes: Uint32Array, ranks: Uint32Array, slots: Uint32Array): Float64Array {
  const keys = new Float64Array((slots.at(-1) ?? 0) + 1)
  for (let at = 0; at < slots.length; at++) {
    const slot = slots[at] ?? 0
    keys[slot] = ranks[codes[slot] ?? 0] ?? 0
  }
  return keys
}

/** By session key. */
function serverRanks({ sessions, lastSessionKey }: Columns): Uint32Array {
  const names = new Dictionary()
  const codes = new Uint32Array(lastSessionKey + 1)
  for (const [key, { name }] of sessions) codes[key] = names.codeOf(name.toLowerCase())
  const ranks = names.ranks()
  return codes.map((code) => ranks[code] ?? 0)
}

function keysOf(columns: Columns, sort: CallQuery['sort'], slots: Uint32Array): Float64Array {
  if (sort === 'time') return columns.start
  if (sort === 'duration' || sort === 'size') return columns[sort]
  if (sort === 'server') return rankedKeys(columns.session, serverRanks(columns), slots)
  return rankedKeys(columns[sort], columns.texts[sort].ranks(), slots)
}

/** Some calls in ascending order of a column, then of time, then of id. */
export class Order {
  readonly #slots: Uint32Array
  readonly #keys: Float64Array
  readonly #starts: Float64Array

  /** `slots` ascend. */
  constructor(columns: Columns, sort: CallQuery['sort'], slots: Uint32Array) {
    this.#slots = slots
    this.#keys = keysOf(columns, sort, slots)
    this.#starts = columns.start
  }

  /** Null if the call is not among them. */
  rankOf(slot: number): number | null {
    const slots = this.#slots
    if (!slots.includes(slot)) return null
    const keys = this.#keys
    const bound = keys[slot] ?? 0
    let rank = 0
    for (let at = 0; at < slots.length; at++) {
      const other = slots[at] ?? 0
      const key = keys[other] ?? 0
      rank += key === bound ? this.#precedes(other, slot) : Number(key < bound)
    }
    return rank
  }

  /** The slots of the ranks from `from` up to `to`. A random sample tells between which two calls they lie. */
  slice(from: number, to: number): Uint32Array {
    let slots = this.#slots
    let skipped = 0
    while (slots.length > FEW + 2 * (to - from)) {
      const pool = slots
      const draw = () => pool[Math.floor(Math.random() * pool.length)] ?? 0
      const sample = this.#sorted(Uint32Array.from({ length: SAMPLE }, draw))
      const near = (rank: number) => Math.round(((rank - skipped) / pool.length) * SAMPLE)
      const [low = -1, high = -1] = [sample[near(from) - SAMPLE_MARGIN], sample[near(to) + SAMPLE_MARGIN]]
      const { before, kept } = this.#between(pool, low, high)
      if (skipped + before > from || skipped + before + kept.length < to) continue
      skipped += before
      slots = kept
    }
    return this.#sorted(slots).subarray(from - skipped, to - skipped)
  }

  /** A bound of -1 is none. */
  #between(slots: Uint32Array, low: number, high: number): { before: number; kept: Uint32Array } {
    const kept = new Uint32Array(slots.length)
    const keys = this.#keys
    const lowKey = low < 0 ? Number.NaN : (keys[low] ?? 0)
    const highKey = high < 0 ? Number.NaN : (keys[high] ?? 0)
    let count = 0
    let before = 0
    for (let at = 0; at < slots.length; at++) {
      const slot = slots[at] ?? 0
      const key = keys[slot] ?? 0
      const isLow = key === lowKey ? this.#precedes(slot, low) : Number(key < lowKey)
      const isHigh = key === highKey ? this.#precedes(high, slot) : Number(key > highKey)
      before += isLow
      kept[count] = slot
      count += 1 - isLow - isHigh
    }
    return { before, kept: kept.subarray(0, count) }
  }

  #sorted(slots: Uint32Array): Uint32Array {
    return slots.toSorted((a, b) => this.#precedes(b, a) - this.#precedes(a, b))
  }

  /** 1 or 0. Adding these up is quicker than branching on them. */
  #precedes(a: number, b: number): number {
    const keyA = this.#keys[a] ?? 0
    const keyB = this.#keys[b] ?? 0
    if (keyA !== keyB) return Number(keyA < keyB)
    const startA = this.#starts[a] ?? 0
    const startB = this.#starts[b] ?? 0
    return startA === startB ? Number(a < b) : Number(startA < startB)
  }
}
