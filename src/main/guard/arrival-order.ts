import type { Frame } from '../proxy/stage.ts'

/** A store that is this slow no longer holds up the frames that do not need it. */
const LONGEST_BLOCK_MS = 500

/** Keeps a client's frames in their order while one of them only waits for the state store. */
export class ArrivalOrder {
  #queue: { frame: Frame; handle: () => void }[] = []
  #unblock: (() => void) | undefined

  get frames(): Frame[] {
    return this.#queue.map(({ frame }) => frame)
  }

  admit(frame: Frame, handle: () => void): void {
    if (this.#unblock) this.#queue.push({ frame, handle })
    else handle()
  }

  /** Later frames wait until the function that this gives is called. */
  block(): () => void {
    const unblock = () => {
      if (this.#unblock !== unblock) return
      clearTimeout(timer)
      this.#unblock = undefined
      while (!this.#unblock && this.#queue.length > 0) this.#queue.shift()?.handle()
    }
    const timer = setTimeout(unblock, LONGEST_BLOCK_MS)
    return (this.#unblock = unblock)
  }

  forget(channel: number): void {
    if (this.#queue.length > 0) this.#queue = this.#queue.filter(({ frame }) => frame.channel !== channel)
  }
}
