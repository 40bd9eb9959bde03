import {
  closeSync,
  fstatSync,
  futimesSync,
  openSync,
  renameSync,
  rmSync,
  writeSync,
  writevSync,
} from 'node:fs'
import type { Origin } from '../../shared/model.ts'
import { clockOrigin, now } from '../system/clock.ts'
import { makeFolder } from '../system/files.ts'
import { FILE_MODE } from '../system/home.ts'
import { HEARTBEAT_MS } from '../system/liveness.ts'
import { enforceCap } from './cap.ts'
import { encodeRecord, HEAD_BYTES, JOURNAL_FORMAT, jsonPayload, writeHead } from './record.ts'
import type { RecordKind, SessionStart } from './record.ts'
import { segmentFile, type SegmentState } from './segments.ts'

const LARGEST_SEGMENT_BYTES = 32_000_000
const SEGMENTS_UNDER_CAP = 16
const RETRY_MS = 1000
/** After a pause this long, the file is checked to be still there before it is written to. */
const CHECK_MS = 250
const SMALLEST_JUMP_MS = 1000

// A small record is put together here, to go out in one plain write.
const scratch = Buffer.allocUnsafeSlow(16_384)

export interface JournalOptions {
  folder: string
  capBytes: number
  /** Called at each failure to write. */
  onTrouble: (error: unknown) => void
  /** Called for each file after the first try, which may be in a folder that has been made anew. */
  onReopen?: () => void
}

/**
 * Appends one session's records. Each is in the kernel's hands when `append` returns, so it outlives this
 * process. Nothing here throws: traffic must flow even if it cannot be recorded.
 */
export class JournalWriter {
  readonly #session: SessionStart
  readonly #options: JournalOptions
  readonly #segmentBytes: number
  readonly #heartbeat = setInterval(() => this.#showLife(), HEARTBEAT_MS).unref()
  #fd: number | undefined
  #index = 0
  #written = 0
  #number = 0
  #checkedAt = now()
  #clockOrigin = clockOrigin()
  #failedAt = -Infinity
  #closed = false

  constructor(session: SessionStart, options: JournalOptions) {
    this.#session = session
    this.#options = options
    this.#segmentBytes = Math.min(LARGEST_SEGMENT_BYTES, options.capBytes / SEGMENTS_UNDER_CAP)
    this.#open()
  }

  append(kind: RecordKind, from: Origin, payload: Buffer, channel = 0, at = now()): void {
    if (this.#closed) return
    if (clockOrigin() !== this.#clockOrigin) this.#noteJump()
    const number = ++this.#number
    if (Math.abs(at - this.#checkedAt) > CHECK_MS) this.#leaveIfDeleted(at)
    const fd = this.#fd ?? (Math.abs(at - this.#failedAt) > RETRY_MS ? this.#open() : undefined)
    if (fd === undefined) return
    try {
      const size = HEAD_BYTES + payload.length
      writeHead(scratch, { kind, from, number, at, channel }, payload.length)
      let written: number
      if (size <= scratch.length) {
        scratch.set(payload, HEAD_BYTES)
        written = writeSync(fd, scratch, 0, size)
      } else written = writevSync(fd, [scratch.subarray(0, HEAD_BYTES), payload])
      if (written < size) throw new Error('no space left on the disk')
      this.#written += size
    } catch (error) {
      this.#finishSegment('torn')
      this.#fail(error)
      return
    }
    if (this.#written >= this.#segmentBytes) {
      this.#finishSegment('closed')
      this.#open()
    }
  }

  /** Appends a last record, which gets its try even just after a failure. */
  close(last: Buffer): void {
    this.#failedAt = -Infinity
    this.#checkedAt = -Infinity
    this.#written = -Infinity
    this.append('event', 'sluice', last)
    this.#closed = true
    clearInterval(this.#heartbeat)
    this.#finishSegment('closed')
  }

  #noteJump(): void {
    const byMs = clockOrigin() - this.#clockOrigin
    this.#clockOrigin = clockOrigin()
    if (Math.abs(byMs) >= SMALLEST_JUMP_MS)
      this.append('event', 'sluice', jsonPayload({ type: 'clock', byMs }))
  }

  #file(state: SegmentState): string {
    return segmentFile(this.#options.folder, { session: this.#session.id, index: this.#index, state })
  }

  #open(): number | undefined {
    this.#index++
    this.#written = 0
    try {
      makeFolder(this.#options.folder)
      this.#fd = openSync(this.#file('open'), 'ax', FILE_MODE)
      const payload = jsonPayload({ format: JOURNAL_FORMAT, session: this.#session })
      const header = encodeRecord(
        { kind: 'header', from: 'sluice', number: 0, at: now(), channel: 0 },
        payload,
      )
      if (writeSync(this.#fd, header) < header.length) throw new Error('no space left on the disk')
    } catch (error) {
      if (this.#release()) attempt(() => rmSync(this.#file('open')))
      this.#fail(error)
    }
    if (this.#fd !== undefined && this.#index > 1) this.#options.onReopen?.()
    return this.#fd
  }

  #release(): boolean {
    const fd = this.#fd
    this.#fd = undefined
    if (fd !== undefined) attempt(() => closeSync(fd))
    return fd !== undefined
  }

  #finishSegment(state: 'closed' | 'torn'): void {
    if (!this.#release()) return
    attempt(() => renameSync(this.#file('open'), this.#file(state)))
    attempt(() => enforceCap(this.#options.folder, this.#options.capBytes))
  }

  #fail(error: unknown): void {
    this.#failedAt = now()
    this.#options.onTrouble(error)
  }

  /** The data folder may have been deleted, or this process taken for dead while the machine slept. */
  #leaveIfDeleted(at: number): void {
    this.#checkedAt = at
    attempt(() => {
      if (this.#fd !== undefined && fstatSync(this.#fd).nlink === 0) this.#release()
    })
  }

  #showLife(): void {
    this.#leaveIfDeleted(now())
    const fd = this.#fd ?? this.#open()
    if (fd !== undefined) attempt(() => futimesSync(fd, new Date(), new Date()))
  }
}

/** For housekeeping whose failure loses nothing. */
function attempt(chore: () => void): void {
  try {
    chore()
  } catch {
    // The next write reports whatever is really wrong.
  }
}
