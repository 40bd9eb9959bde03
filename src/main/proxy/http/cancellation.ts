/** Like an `AbortController` with one listener, at a fraction of its cost on every request. */
export class Cancellation {
  #isCancelled = false
  #listener: (() => void) | undefined

  get isCancelled(): boolean {
    return this.#isCancelled
  }

  /** Replaces the listener, for work that goes through steps. */
  onCancel(listener: () => void): void {
    this.#listener = listener
    if (this.#isCancelled) listener()
  }

  cancel(): void {
    if (this.#isCancelled) return
    this.#isCancelled = true
    this.#listener?.()
  }

  /** Waits for something that goes on regardless, unless cancelled first. */
  race<Result>(work: Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.onCancel(() => reject(new Error('cancelled')))
      work.then(resolve, reject)
    })
  }
}
