// This process's stdout and stderr, written so that a client that does not read cannot block the other streams.
import { createWriteStream } from 'node:fs'
import type { Writable } from 'node:stream'
import { IS_WINDOWS } from './spawn.ts'

/** On Windows Node writes to these pipes synchronously; a file stream does it from the thread pool. */
export function ownStream(name: 'stdout' | 'stderr'): Writable {
  return IS_WINDOWS
    ? createWriteStream('', { fd: name === 'stdout' ? 1 : 2, autoClose: false })
    : process[name]
}

/** Resolves when all that was written has left, or cannot. */
export const flushed = (stream: Writable): Promise<void> =>
  new Promise((resolve) => (stream.writableLength > 0 ? stream.write('', () => resolve()) : resolve()))

const BACKLOG_BYTES = 4_000_000
const FLUSH_MS = 500

/** The client's copy of stderr. What the client leaves unread beyond a backlog is dropped. */
export class StderrCopy {
  #stream: Writable | undefined

  write(bytes: Buffer | string): void {
    this.#stream ??= ownStream('stderr').on('error', () => {})
    if (this.#stream.writable && this.#stream.writableLength < BACKLOG_BYTES) this.#stream.write(bytes)
  }

  async flush(): Promise<void> {
    if (!this.#stream?.writableLength) return
    await Promise.race([flushed(this.#stream), new Promise((resolve) => setTimeout(resolve, FLUSH_MS))])
  }
}
