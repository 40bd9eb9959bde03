/**
 * One side's frames on their way through the hooks. Requests and responses may overtake each other, as they may on
 * any transport, so that a slow one holds up no other. An ordered frame, such as a cancellation or the last progress
 * of a call, neither overtakes nor is overtaken.
 */
export class Lane {
  readonly #inHand = new Set<Promise<unknown>>()
  #lastOrdered: Promise<unknown> | undefined

  get isEmpty(): boolean {
    return this.#inHand.size === 0
  }

  /** `work` gives what sends the frame on, and must not reject. */
  add(work: Promise<() => void>, isOrdered: boolean): Promise<void> {
    const before = isOrdered ? [...this.#inHand] : [this.#lastOrdered]
    const sent: Promise<void> = Promise.all([work, ...before]).then(([send]) => {
      this.#inHand.delete(sent)
      send()
    })
    // It stands for all before it.
    if (isOrdered) this.#inHand.clear()
    if (isOrdered) this.#lastOrdered = sent
    this.#inHand.add(sent)
    return sent
  }

  async drain(): Promise<void> {
    while (!this.isEmpty) await Promise.all(this.#inHand)
  }
}
