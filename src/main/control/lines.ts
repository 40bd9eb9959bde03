import { LineFramer, MAX_FRAME_BYTES, NEWLINE } from '../protocol/line-framer.ts'

/** Cuts a stream into lines from any point on. The rest of a line that has begun, or is too long, passes unread. */
export class Lines {
  isPassing: boolean
  readonly #framer = new LineFramer()
  readonly #onLine: (line: Buffer) => void
  readonly #onUnread: (bytes: Buffer) => void

  constructor(isMidLine: boolean, onLine: (line: Buffer) => void, onUnread: (bytes: Buffer) => void) {
    this.isPassing = isMidLine
    this.#onLine = onLine
    this.#onUnread = onUnread
  }

  get hasUnfinished(): boolean {
    return this.#framer.pendingBytes > 0
  }

  push(chunk: Buffer): void {
    const unread = this.isPassing ? chunk.indexOf(NEWLINE) + 1 || chunk.length : 0
    if (unread > 0) this.#pass(chunk.subarray(0, unread))
    for (const line of this.#framer.push(chunk.subarray(unread))) this.#onLine(line)
    if (this.#framer.pendingBytes > MAX_FRAME_BYTES) this.release()
  }

  /** Passes on the unfinished line. */
  release(): void {
    const rest = this.#framer.flush()
    if (rest) this.#pass(rest)
  }

  /** Throws the unfinished line away, and ends one that has partly passed. */
  cut(): void {
    this.#framer.flush()
    if (this.isPassing) this.#pass(Buffer.from('\n'))
  }

  #pass(bytes: Buffer): void {
    this.isPassing = bytes.at(-1) !== NEWLINE
    this.#onUnread(bytes)
  }
}
