/** Something kept for each request until its answer passes. Clients without a session share ids, and differ by channel. */
export class OpenRequests<Value> {
  readonly #byId = new Map<string, { channel: number | undefined; value: Value }[]>()

  get isEmpty(): boolean {
    return this.#byId.size === 0
  }

  has(id: string): boolean {
    return this.#byId.has(id)
  }

  add(id: string, channel: number | undefined, value: Value): void {
    this.#byId.set(id, [...(this.#byId.get(id) ?? []), { channel, value }])
  }

  /** An answer may come on another channel than its request, such as a resumed stream. Then it is the oldest's. */
  take(id: string, channel: number | undefined): Value | undefined {
    const entries = this.#byId.get(id) ?? []
    const [taken] = entries.splice(
      Math.max(
        0,
        entries.findIndex((entry) => entry.channel === channel),
      ),
      1,
    )
    if (entries.length === 0) this.#byId.delete(id)
    return taken?.value
  }

  takeAll(): Value[] {
    const values = [...this.#byId.values()].flat().map(({ value }) => value)
    this.#byId.clear()
    return values
  }
}
