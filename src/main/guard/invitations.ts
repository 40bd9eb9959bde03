import type { Carried } from './guarded-call.ts'

const LIFE_MS = 15 * 60_000
const MOST = 1000

/** The next rounds and paid retries that a server has invited. Each serves once, and not for ever. */
export class Invitations {
  #open: { key: string; carried: Carried; timer: NodeJS.Timeout }[] = []

  get isEmpty(): boolean {
    return this.#open.length === 0
  }

  add(key: string, carried: Carried): void {
    if (this.#open.length === MOST) this.take(this.#open[0]?.key ?? '')
    this.#open.push({ key, carried, timer: setTimeout(() => this.take(key), LIFE_MS).unref() })
  }

  take(key: string): Carried | undefined {
    const invitation = this.#open.find((each) => each.key === key)
    this.#open = this.#open.filter((each) => each !== invitation)
    clearTimeout(invitation?.timer)
    return invitation?.carried
  }
}
