// What checks remember of a session, in bounded space.
import { createHash } from 'node:crypto'

/** A map that keeps at least its `most` latest entries, and at most twice that. */
export class Recent<Key, Value> {
  /** Whether an entry was ever dropped for room. */
  hasForgotten = false
  readonly #most: number
  #young = new Map<Key, Value>()
  #old = new Map<Key, Value>()

  constructor(most = 5000) {
    this.#most = most
  }

  get size(): number {
    return this.#young.size + this.#old.size
  }

  get(key: Key): Value | undefined {
    return this.#young.get(key) ?? this.#old.get(key)
  }

  set(key: Key, value: Value): void {
    this.#old.delete(key)
    if (this.#young.size >= this.#most && !this.#young.has(key)) {
      this.hasForgotten ||= this.#old.size > 0
      this.#old = this.#young
      this.#young = new Map()
    }
    this.#young.set(key, value)
  }

  delete(key: Key): boolean {
    return this.#young.delete(key) || this.#old.delete(key)
  }
}

const KEY_CHARACTERS = 120

/** Stands for a text of any length. A slice would keep the whole text alive. */
export const keyOf = (text: string): string =>
  text.length <= KEY_CHARACTERS ? text : createHash('sha256').update(text).digest('base64')

/** The ids that a side has used. Most count up, and such a run takes no space. */
export class UsedIds {
  #low = 0
  #next = 0
  readonly #others = new Recent<string, true>()

  /** Whether an id that it lacks was truly never used. */
  get isComplete(): boolean {
    return !this.#others.hasForgotten
  }

  has(id: string): boolean {
    const number = Number(id)
    const isInRun = Number.isInteger(number) && number >= this.#low && number < this.#next
    return isInRun || this.#others.get(keyOf(id)) === true
  }

  add(id: string): void {
    const number = Number(id)
    if (this.#low === this.#next && Number.isSafeInteger(number + 1)) this.#low = this.#next = number
    if (number !== this.#next || !Number.isSafeInteger(number + 1)) return this.#others.set(keyOf(id), true)
    do this.#next++
    while (this.#others.size > 0 && this.#others.delete(String(this.#next)))
  }
}
