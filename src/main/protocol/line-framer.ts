export const NEWLINE = 0x0a

/** Frames are read, paired and judged up to this size. Larger ones still pass, and are stored in parts. */
export const MAX_FRAME_BYTES = 256_000_000

/** Cuts a byte stream into lines, each with its ending, in time linear in the input. Nothing is decoded. */
export class LineFramer {
  #pieces: Buffer[] = []
  #pendingBytes = 0

  /** The size of the line that has begun and not ended. */
  get pendingBytes(): number {
    return this.#pendingBytes
  }

  push(chunk: Buffer): Buffer[] {
    const lines: Buffer[] = []
    let start = 0
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      const piece = chunk.subarray(start, end + 1)
      lines.push(this.#pendingBytes > 0 ? this.#join(piece) : piece)
      start = end + 1
    }
    if (start < chunk.length) {
      this.#pieces.push(chunk.subarray(start))
      this.#pendingBytes += chunk.length - start
    }
    return lines
  }

  /** Gives up the unfinished line, if there is one. */
  flush(): Buffer | undefined {
    return this.#pendingBytes > 0 ? this.#join(Buffer.alloc(0)) : undefined
  }

  #join(last: Buffer): Buffer {
    const line = Buffer.concat([...this.#pieces, last])
    this.#pieces = []
    this.#pendingBytes = 0
    return line
  }
}

export function lineEndingOf(frame: Buffer): '\n' | '\r\n' | '' {
  if (frame.at(-1) !== NEWLINE) return ''
  return frame.at(-2) === 0x0d ? '\r\n' : '\n'
}
