import { messageOf } from '../../shared/errors.ts'
import type { Ending, Origin } from '../../shared/model.ts'
import { MEGABYTE } from '../../shared/settings.ts'
import { LineFramer, MAX_FRAME_BYTES, NEWLINE } from '../protocol/line-framer.ts'
import { now } from '../system/clock.ts'
import { journalFolder } from '../system/home.ts'
import { ownIdentity } from '../system/liveness.ts'
import type { Log } from '../system/log.ts'
import { readSettings } from '../system/settings-file.ts'
import { jsonPayload, type JournalEvent, type SessionStart } from './record.ts'
import {
  mayHoldPayment,
  redactCommand,
  redactFrame,
  redactUrl,
  withoutPayment,
  withoutRepeats,
} from './redact.ts'
import { JournalWriter } from './writer.ts'

export type SessionFacts = Omit<SessionStart, 'id' | 'startedAt' | 'writer'>

// An id must be unique, not secret, and node:crypto would slow the wrapper's start.
const newSessionId = () => (2 ** 48 + Math.floor(Math.random() * 2 ** 48)).toString(16).slice(1)

/** Records one session, leaving out what must not be stored. */
export class Recorder {
  readonly id = newSessionId()
  readonly isRedacting: boolean
  /** The server's command or URL as it is recorded. */
  readonly target: Pick<SessionFacts, 'command' | 'upstream'>
  /** Whether payment credentials are left out just now, as they are under a policy. */
  hidesPayments = (): boolean => false
  /** Secrets that need not look like any. They are left out only while it `isRedacting`. */
  hidden: readonly string[] = []
  /** The latest secrets that it has removed. Their repeats must go now, since no later reader could tell them. */
  readonly learnt = new Set<string>()
  /** Sees what `event` records. */
  onEvent: ((event: JournalEvent) => void) | undefined
  /** Called when the journal goes on in a new file, as it does after trouble with the data folder. */
  onReopen: (() => void) | undefined
  readonly #journal: JournalWriter
  /** Removing something takes whole lines, since it may straddle two chunks. */
  readonly #lines = new Map<Origin, LineFramer>()
  readonly #pieces = new Map<number | undefined, Buffer[]>()
  readonly #soon: { make: () => JournalEvent; at: number }[] = []
  /** One of those names a call, which must still be open when it is read. */
  #isAnswerBlocked = false
  #lastNumber = 0

  constructor(home: string, facts: SessionFacts, log: Log) {
    const command = facts.command && redactCommand(facts.command)
    const upstream = facts.upstream && redactUrl(facts.upstream)
    const folder = journalFolder(home)
    const { settings, problem } = readSettings(home)
    if (problem) log.warn(problem)
    const redacted = facts.redacted || settings.redact
    let warned = false
    const onTrouble = (error: unknown) => {
      if (!warned)
        log.warn(`cannot record to ${folder} (${messageOf(error)}). Traffic still flows, unrecorded.`)
      warned = true
    }
    this.#journal = new JournalWriter(
      { ...facts, command, upstream, redacted, id: this.id, startedAt: now(), writer: ownIdentity() },
      {
        folder,
        capBytes: settings.journalMegabytes * MEGABYTE,
        onTrouble,
        onReopen: () => this.onReopen?.(),
      },
    )
    this.isRedacting = redacted
    this.target = { command, upstream }
  }

  /** Call before forwarding: every frame that the chunk completes is on record when this returns. */
  chunk(from: Origin, chunk: Buffer): void {
    if (!this.#lines.get(from)?.pendingBytes) {
      const isClean =
        !this.#removesFrom(from) || (!this.isRedacting && chunk.at(-1) === NEWLINE && !mayHoldPayment(chunk))
      if (isClean) return this.#journal.append('chunk', from, chunk)
    }
    const framer = this.#lines.get(from) ?? new LineFramer()
    this.#lines.set(from, framer)
    const lines = framer.push(chunk)
    if (lines.length > 0)
      this.#journal.append('chunk', from, Buffer.concat(lines.map((line) => this.#cleaned(line))))
    if (framer.pendingBytes > MAX_FRAME_BYTES) this.#flush(from, framer)
  }

  /** A whole frame, or the rest of one that `piece` began on this channel. */
  message(from: Origin, bytes: Buffer, channel?: number): void {
    if (from === 'sluice' || (from === 'server' && this.#isAnswerBlocked)) this.#catchUp()
    if (!this.isRedacting)
      return this.#journal.append(
        'message',
        from,
        this.#removesFrom(from) ? withoutPayment(bytes) : bytes,
        channel,
      )
    const whole = Buffer.concat([...((from === 'server' && this.#pieces.get(channel)) || []), bytes])
    this.#pieces.delete(channel)
    this.#journal.append('message', from, this.#cleaned(whole), channel)
  }

  /** What Sluice sends the server as a client would. */
  request(bytes: Buffer, channel?: number): void {
    this.message('sluice', this.hidesPayments() ? withoutPayment(bytes) : bytes, channel)
  }

  /** Part of a server's frame that is forwarded as it comes. */
  piece(bytes: Buffer, channel: number | undefined): void {
    if (!this.isRedacting) return this.#journal.append('piece', 'server', bytes, channel)
    const pieces = this.#pieces.get(channel) ?? []
    pieces.push(bytes)
    this.#pieces.set(channel, pieces)
  }

  /** For what is no frame, and so need not be on record before traffic goes on. It keeps its time and its order. */
  eventSoon(make: () => JournalEvent, isBeforeAnswer = false): void {
    this.#isAnswerBlocked ||= isBeforeAnswer
    if (this.#soon.push({ make, at: now() }) === 1) setImmediate(() => this.#catchUp())
  }

  event(event: JournalEvent): void {
    this.#catchUp()
    this.#journal.append('event', 'sluice', this.#payloadOf(event))
    this.onEvent?.(event)
  }

  /** A remark for the session's log. It must hold no secret. */
  note(text: string): void {
    this.event({ type: 'note', text })
  }

  /** Numbers this session's channels and HTTP exchanges. */
  nextNumber(): number {
    return ++this.#lastNumber
  }

  end(ending: Ending): void {
    this.#catchUp()
    for (const [from, framer] of this.#lines) this.#flush(from, framer)
    this.#journal.close(jsonPayload({ type: 'end', ending }))
  }

  #catchUp(): void {
    this.#isAnswerBlocked = false
    for (const { make, at } of this.#soon.splice(0))
      this.#journal.append('event', 'sluice', this.#payloadOf(make()), 0, at)
  }

  #removesFrom(from: Origin): boolean {
    return this.isRedacting || (from === 'client' && this.hidesPayments())
  }

  #cleaned(frame: Buffer): Buffer {
    return this.isRedacting ? redactFrame(frame, this.hidden, this.learnt) : withoutPayment(frame)
  }

  #payloadOf(event: JournalEvent): Buffer {
    if (!this.isRedacting) return jsonPayload(event)
    return Buffer.from(withoutRepeats(JSON.stringify(event), this.learnt))
  }

  #flush(from: Origin, framer: LineFramer): void {
    const rest = framer.flush()
    if (rest) this.#journal.append('chunk', from, this.#cleaned(rest))
  }
}
