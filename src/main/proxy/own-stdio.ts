// This process's own stdio, handled so that a client that does not read one stream cannot block the others.
import { closeSync, createWriteStream, fstatSync, openSync } from 'node:fs'
import { Socket } from 'node:net'
import { devNull } from 'node:os'
import type { Readable, Writable } from 'node:stream'
import { IS_WINDOWS } from './spawn.ts'

const READ_BYTES = 65_536

/**
 * Starts reading stdin. `process.stdin` allocates a full buffer for each read, which costs a small call more
 * than recording it does, so a pipe is read into one buffer and only what came is copied.
 */
export function readOwnStdin(onChunk: (chunk: Buffer) => void): Readable {
  const stats = IS_WINDOWS ? undefined : fstatSync(0)
  if (!stats?.isFIFO() && !stats?.isSocket()) return process.stdin.on('data', onChunk)
  const buffer = Buffer.allocUnsafeSlow(READ_BYTES)
  const callback = (length: number) => {
    onChunk(Buffer.from(buffer.subarray(0, length)))
    return true
  }
  return new Socket({ fd: 0, writable: false, onread: { buffer, callback } }).resume()
}

/** Lets the client see the end of stdout while this process lives on. */
export function closeOwnStdout(): void {
  if (IS_WINDOWS) return
  closeSync(1)
  // Whatever is opened next takes the number, and it must not be a file that matters.
  openSync(devNull, 'w')
}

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
