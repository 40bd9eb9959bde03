import type { Flag } from '../../shared/model.ts'
import { LineFramer, MAX_FRAME_BYTES } from '../protocol/line-framer.ts'
import type { Database } from './database.ts'

export interface Assembled {
  stream: string
  bytes: Buffer
  flag?: Flag
}

/**
 * Puts one session's chunks together into frames, for the length of one transaction. A frame that is still
 * unfinished at the end waits in the database, so that any process can go on from there.
 */
export class FrameAssembler {
  readonly #db: Database
  readonly #session: number
  readonly #framers = new Map<string, LineFramer>()
  /** Bytes waiting in the database, by stream. */
  readonly #stored = new Map<string, number>()
  /** Streams in the middle of a frame whose first part has been given out. An empty piece stores this. */
  readonly #oversize = new Set<string>()

  constructor(db: Database, session: number) {
    this.#db = db
    this.#session = session
    const waiting = db.all<{ stream: string; bytes: number; shortest: number }>(
      `SELECT stream, sum(length(body)) AS bytes, min(length(body)) AS shortest
       FROM partial_frames WHERE session = ? GROUP BY stream`,
      session,
    )
    for (const { stream, bytes, shortest } of waiting) {
      this.#stored.set(stream, bytes)
      if (shortest === 0) this.#oversize.add(stream)
    }
  }

  /** Takes a piece of a stream of lines. */
  chunk(stream: string, chunk: Buffer): Assembled[] {
    let framer = this.#framers.get(stream)
    if (!framer) this.#framers.set(stream, (framer = new LineFramer()))
    const frames = framer.push(chunk).map((line) => this.#complete(stream, line))
    if (framer.pendingBytes + (this.#stored.get(stream) ?? 0) > MAX_FRAME_BYTES) {
      frames.push({ ...this.#complete(stream, framer.flush()), flag: 'oversize' })
      this.#oversize.add(stream)
      this.#store(stream, Buffer.alloc(0))
    }
    return frames
  }

  /** Takes part of a frame that its transport delimits. */
  piece(stream: string, bytes: Buffer): void {
    if (bytes.length > 0) this.#store(stream, bytes)
  }

  /** Takes the last part of such a frame, which is mostly all of it. */
  message(stream: string, last: Buffer): Assembled {
    const frame = this.#complete(stream, last)
    return frame.bytes.length > MAX_FRAME_BYTES ? { ...frame, flag: 'oversize' } : frame
  }

  /** Gives up every unfinished frame: nothing more of them will come. */
  flush(): Assembled[] {
    return [...new Set([...this.#stored.keys(), ...this.#framers.keys()])]
      .map((stream) => ({
        flag: 'unterminated' as const,
        ...this.#complete(stream, this.#framers.get(stream)?.flush()),
      }))
      .filter(({ bytes }) => bytes.length > 0)
  }

  save(): void {
    for (const [stream, framer] of this.#framers) {
      const rest = framer.flush()
      if (rest) this.#store(stream, rest)
    }
  }

  #store(stream: string, piece: Buffer): void {
    this.#db.run(
      'INSERT INTO partial_frames (session, stream, body) VALUES (?, ?, ?)',
      this.#session,
      stream,
      piece,
    )
    this.#stored.set(stream, (this.#stored.get(stream) ?? 0) + piece.length)
  }

  #complete(stream: string, last: Buffer = Buffer.alloc(0)): Assembled {
    if (!this.#stored.delete(stream)) return { stream, bytes: last }
    const where = 'FROM partial_frames WHERE session = ? AND stream = ?'
    const pieces = this.#db.all<{ body: Buffer }>(`SELECT body ${where} ORDER BY id`, this.#session, stream)
    this.#db.run(`DELETE ${where}`, this.#session, stream)
    const bytes = Buffer.concat([...pieces.map(({ body }) => body), last])
    return this.#oversize.delete(stream) ? { stream, bytes, flag: 'oversize' } : { stream, bytes }
  }
}
