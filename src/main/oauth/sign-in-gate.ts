/** After a sign-in that did not help, requests fail for this long rather than open the browser again. */
export const QUIET_MS = 60_000

export interface SignIn {
  done: Promise<void>
  /** Rejects if no browser could be opened for it. */
  noBrowser: Promise<never>
}

/** Keeps the browser from opening over and over: one sign-in at a time, and none soon after one that failed. */
export class SignInGate {
  #running: SignIn | undefined
  readonly #failures = new Map<string | undefined, { at: number; error: unknown }>()

  /** Throws why the last sign-in for this scope failed, if that was just now. */
  check(scope: string | undefined): void {
    const failure = this.#failures.get(scope)
    if (failure && performance.now() - failure.at < QUIET_MS) throw failure.error
  }

  fail(scope: string | undefined, error: unknown): never {
    this.#failures.set(scope, { at: performance.now(), error })
    throw error
  }

  /** Gives the sign-in that is under way, or else begins one. */
  join(scope: string | undefined, begin: (onNoBrowser: () => void) => Promise<void>): SignIn {
    if (this.#running) return this.#running
    let onNoBrowser = () => {}
    const noBrowser = new Promise<never>((_, reject) => {
      onNoBrowser = () => reject(new Error('no browser could be opened'))
    })
    noBrowser.catch(() => {})
    const done = begin(onNoBrowser)
      .catch((error: unknown) => this.fail(scope, error))
      .finally(() => (this.#running = undefined))
    return (this.#running = { done, noBrowser })
  }
}
