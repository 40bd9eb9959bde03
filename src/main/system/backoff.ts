const FIRST_MS = 1000
const LONGEST_MS = 30_000
/** What has run for this long is not failing over and over. */
const STEADY_MS = 60_000

/** How long to wait before starting something again that died. */
export class Backoff {
  /** In a row. */
  failures = 0
  #restartedAt = -Infinity

  fail(now: number): number {
    this.failures = now - this.#restartedAt > STEADY_MS ? 1 : this.failures + 1
    const delay = Math.min(FIRST_MS * 2 ** (this.failures - 1), LONGEST_MS)
    this.#restartedAt = now + delay
    return delay
  }
}
