// `--log-file`. Each line is one append, so several proxies can share a file.
import { closeSync, constants, fchmodSync, fstatSync, openSync, readSync, writeSync } from 'node:fs'
import { codeOf, messageOf, UserError } from '../../shared/errors.ts'
import type { Recorder } from '../journal/recorder.ts'
import { redactPayment, withoutRepeats } from '../journal/redact.ts'
import { NEWLINE } from '../protocol/line-framer.ts'
import { withoutSecrets } from '../share/secrets.ts'
import { TraceWriter } from '../share/trace.ts'
import { FILE_MODE } from '../system/home.ts'
import type { Log } from '../system/log.ts'
import type { Sighting } from './message-tap.ts'

const CAUSES: Record<string, string> = {
  ENOENT: 'its folder does not exist',
  EISDIR: 'it is a folder',
  EACCES: 'permission is denied',
}

function open(file: string): { fd: number; isTorn: boolean } {
  // A pipe that nobody reads must not stop traffic.
  const { O_RDWR, O_APPEND, O_CREAT, O_NONBLOCK } = constants
  const fd = openSync(file, O_RDWR | O_APPEND | O_CREAT | O_NONBLOCK, FILE_MODE)
  const [stats, stdout] = [fstatSync(fd), fstatSync(1)]
  if (stats.ino !== 0 && stats.ino === stdout.ino && stats.dev === stdout.dev && !stats.isCharacterDevice())
    throw new Error('it is stdout, which carries the protocol')
  if (!stats.isFile()) return { fd, isTorn: false }
  if (process.platform !== 'win32' && stats.mode & 0o077) fchmodSync(fd, FILE_MODE)
  const last = Buffer.from([NEWLINE])
  if (stats.size > 0) readSync(fd, last, 0, 1, stats.size - 1)
  return { fd, isTorn: last[0] !== NEWLINE }
}

export class TraceFile {
  readonly #file: string
  readonly #log: Log
  readonly #writer = new TraceWriter()
  #fd: number | undefined
  /** The file ends in mid-line, which must not spoil the next. */
  #isTorn: boolean
  #isFailing = false

  constructor(file: string, log: Log) {
    this.#file = file
    this.#log = log
    try {
      ;({ fd: this.#fd, isTorn: this.#isTorn } = open(file))
    } catch (error) {
      throw new UserError(`Cannot open the log file ${file}: ${CAUSES[codeOf(error)] ?? messageOf(error)}.`)
    }
  }

  append({ message, text, from, asked }: Sighting, { isRedacting, learnt }: Recorder): void {
    if (message.kind === 'notification' || this.#fd === undefined) return
    const kept = isRedacting ? withoutRepeats(withoutSecrets(text), learnt) : redactPayment(text)
    const line = this.#writer.line({ ...message, text: kept }, from, Date.now(), asked?.request.method)
    const bytes = Buffer.from(this.#isTorn ? `\n${line}` : line)
    try {
      this.#isTorn = writeSync(this.#fd, bytes) < bytes.length
      if (this.#isTorn) throw new Error('only part of a line was taken')
      this.#isFailing = false
    } catch (error) {
      if (!this.#isFailing)
        this.#log.warn(`cannot write to ${this.#file} (${messageOf(error)}). Traffic still flows, unlogged.`)
      this.#isFailing = true
    }
  }

  close(): void {
    if (this.#fd !== undefined) closeSync(this.#fd)
    this.#fd = undefined
  }
}
