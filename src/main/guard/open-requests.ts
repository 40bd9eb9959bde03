import type { Frame } from '../proxy/stage.ts'

interface Entry<Value> {
  id: string
  channel: number | undefined
  value: Value
}

/** Something kept for each request until its answer passes. Clients without a session share ids, and differ by channel. */
export class OpenRequests<Value> {
  /** Oldest first. */
  readonly #entries = new Set<Entry<Value>>()
  readonly #most: number

  /** Beyond `most`, the oldest is forgotten. */
  constructor(most = Infinity) {
    this.#most = most
  }

  get isEmpty(): boolean {
    return this.#entries.size === 0
  }

  has(id: string): boolean {
    return [...this.#entries].some((entry) => entry.id === id)
  }

  add(id: string, channel: number | undefined, value: Value): void {
    for (const oldest of this.#entries) {
      if (this.#entries.size < this.#most) break
      this.#entries.delete(oldest)
    }
    this.#entries.add({ id, channel, value })
  }

  /** What waits for the answer with this id in this frame. */
  take(id: string, { channel, isOnCommonStream }: Frame): Value | undefined {
    for (const entry of this.#entries) {
      if (entry.id !== id || (entry.channel !== channel && !isOnCommonStream)) continue
      this.#entries.delete(entry)
      return entry.value
    }
    return undefined
  }

  takeAll(isTaken: (entry: Entry<Value>) => boolean = () => true): Value[] {
    const taken = [...this.#entries].filter(isTaken)
    for (const entry of taken) this.#entries.delete(entry)
    return taken.map(({ value }) => value)
  }
}
