import type { Side } from '../../shared/model.ts'
import type { Recorder } from '../journal/recorder.ts'
import { asLine } from '../protocol/edit.ts'
import { ERROR_CODES, errorResponse, requestsAmong } from '../protocol/envelope.ts'
import { lineEndingOf, LineFramer, MAX_FRAME_BYTES, NEWLINE } from '../protocol/line-framer.ts'
import { messagesOf, type Effect, type Frame, type Stage } from './stage.ts'

export interface RelayOutputs {
  client(frame: Frame): void
  server(frame: Frame): void
  stderr(bytes: Buffer): void
  /** Where both sides are streams of lines: takes what a side sent, unread, while no stage watches it. */
  unread?(from: Side, bytes: Buffer): void
}

/** Comes after every stage, and takes out of the client's way what answers Sluice's own requests. */
export interface Tap {
  readonly isWatching: boolean
  /** Gives what is left for the client. */
  sift(frame: Frame): Frame | undefined
}

const OPENING_BYTES = 32_000
const LARGEST_KEPT_BYTES = 1_000_000

class Direction {
  readonly framer = new LineFramer()
  /** Part of a frame has gone by unread, so the rest must follow before any stage takes over. */
  passingThrough = false
  /** Whole frames that would otherwise land in the middle of that one. */
  readonly waiting: Frame[] = []
  /** The rest of a frame that was too large to judge is being thrown away. */
  isDiscarding = false
}

type Records = Pick<Recorder, 'chunk' | 'message' | 'event' | 'request'>

/** Records what each side sends, runs it through the stages, and hands it to the other side. */
export class Relay {
  tap: Tap | undefined
  /** The client's first bytes, unread. They hold its handshake, should Sluice come to need it. */
  readonly opening: Buffer[] = []
  isOpeningFull = false
  #openingBytes = 0
  #onClosed = () => {}
  readonly closed = new Promise<void>((resolve) => (this.#onClosed = resolve))
  readonly #recorder: Records
  readonly #stages: readonly Stage[]
  readonly #outputs: RelayOutputs
  readonly #deferred = new Set<Promise<unknown>>()
  readonly #directions = { client: new Direction(), server: new Direction() }

  /** More stages may be added to the list while the session runs. */
  constructor(recorder: Records, stages: readonly Stage[], outputs: RelayOutputs) {
    this.#recorder = recorder
    this.#stages = stages
    this.#outputs = outputs
  }

  /** Whether a stage must be sure that the server reads a client's frame as it does. */
  get isStrict(): boolean {
    return this.#stages.some(({ isStrict }) => isStrict)
  }

  withholds(frame?: Frame): boolean {
    return this.#stages.some((stage) => stage.withholds?.(frame))
  }

  /** Whether any stage needs this side's frames just now. */
  watches(from: Side): boolean {
    return this.#stages.some((stage) => stage.watches(from)) || (from === 'server' && !!this.tap?.isWatching)
  }

  /** The ids of the client's requests that are on record, but still on their way through the stages. */
  heldIds(): string[] {
    const frames = this.#stages
      .flatMap((stage) => stage.held?.() ?? [])
      .filter(({ from }) => from === 'client')
    return requestsAmong([...frames, ...this.#directions.client.waiting].flatMap(messagesOf)).map(
      ({ id }) => id,
    )
  }

  /** Takes any piece of a side's stream of lines. */
  receive(from: Side, chunk: Buffer): void {
    this.#recorder.chunk(from, chunk)
    if (from === 'client' && !this.isOpeningFull) this.#keep(chunk)
    const direction = this.#directions[from]
    const isAtRest =
      direction.framer.pendingBytes === 0 && direction.waiting.length === 0 && !direction.isDiscarding
    if (this.#outputs.unread && isAtRest && !this.watches(from)) return this.#passThrough(from, chunk)
    // A server that left a line unfinished, as with a prompt, glues its next answer to it. The tap needs that whole.
    const isRestRead = from === 'server' && (this.tap?.isWatching || direction.framer.pendingBytes > 0)
    const isInLine = (direction.passingThrough && !isRestRead) || direction.isDiscarding
    const unread = isInLine ? chunk.indexOf(NEWLINE) + 1 || chunk.length : 0
    if (direction.isDiscarding) direction.isDiscarding = chunk[unread - 1] !== NEWLINE
    else if (unread > 0) this.#passThrough(from, chunk.subarray(0, unread))
    for (const bytes of direction.framer.push(chunk.subarray(unread))) this.#passLine(from, bytes)
    const oversize = direction.framer.pendingBytes > MAX_FRAME_BYTES && direction.framer.flush()
    if (!oversize) return
    if (direction.passingThrough) return this.#passThrough(from, oversize)
    direction.isDiscarding = !this.#outputs.unread || (from === 'client' ? this.isStrict : this.withholds())
    if (direction.isDiscarding)
      this.fail('null', `The message is over the limit of ${MAX_FRAME_BYTES / 1e6} MB.`)
    else this.#passThrough(from, oversize)
  }

  /** A side's stream has ended. */
  finish(from: Side): void {
    const bytes = this.#directions[from].framer.flush()
    if (bytes) this.#passLine(from, bytes)
  }

  /** Takes a whole message, from a transport that delimits them itself. */
  message(frame: Frame): void {
    this.#recorder.message(frame.from, frame.bytes, frame.channel)
    this.pass(frame)
  }

  /** Answers the client in the server's stead. */
  answer(bytes: Buffer, channel?: number, position = 0, instead?: Frame): void {
    this.#recorder.message('sluice', bytes, channel)
    const { event, isOnCommonStream } = instead ?? {}
    this.pass(
      {
        from: 'server',
        bytes: this.#outputs.unread ? asLine(bytes) : bytes,
        channel,
        isOwn: true,
        event,
        isOnCommonStream,
      },
      position,
    )
  }

  /** Sends the server a message of Sluice's own, through every stage and between two of the client's frames. */
  inject(bytes: Buffer, channel?: number): void {
    this.#recorder.request(bytes, channel)
    this.pass({ from: 'client', bytes: this.#outputs.unread ? asLine(bytes) : bytes, channel, isOwn: true })
  }

  /** Tells the client why a request will get no answer from the server. */
  fail(id: string, cause: string, channel?: number): void {
    this.answer(errorResponse(id, ERROR_CODES.serverFailed, `Sluice: ${cause}`), channel)
  }

  /** Sends on a frame that is already on record. */
  pass(frame: Frame, position = 0): void {
    if (position === 0 && !this.isOpeningFull && frame.from === 'client' && frame.channel && !frame.isOwn)
      this.#keep(frame.bytes.length > LARGEST_KEPT_BYTES ? frame.bytes : asLine(frame.bytes))
    const stage = this.#stages[position]
    if (!stage) this.#sift(frame)
    else if (!stage.watches(frame.from, frame)) this.pass(frame, position + 1)
    else stage.handle({ type: 'frame', frame }, (effect) => this.#carryOut(effect, position))
  }

  /** The client has closed an HTTP request, so nothing that is held for it may still run. */
  hangUp(channel: number, isFinal = false): void {
    for (const [position, stage] of this.#stages.entries())
      stage.handle({ type: 'hang-up', channel, isFinal }, (effect) => this.#carryOut(effect, position))
  }

  /** The client is gone. Resolves once each of its frames has gone on or been withdrawn. */
  async drain(): Promise<void> {
    for (const stage of this.#stages) await stage.drain?.()
  }

  /** Resolves once no stage holds a frame of the server's. */
  async settled(): Promise<void> {
    while (this.#deferred.size > 0) await Promise.all(this.#deferred)
  }

  /** The session is over. Resolves once the stages have nothing more to send or record. */
  async close(): Promise<void> {
    await this.drain()
    await this.settled()
    for (const stage of this.#stages) await stage.close?.()
    this.#onClosed()
  }

  #carryOut(effect: Effect, position: number): void {
    switch (effect.type) {
      case 'forward':
        return this.pass(effect.frame, position + 1)
      case 'answer':
        return this.answer(effect.bytes, effect.channel, position + 1, effect.instead)
      case 'record':
        return this.#recorder.event(effect.event)
      case 'divert':
        return this.#outputs.stderr(effect.bytes)
      case 'defer':
        this.#deferred.add(effect.until)
        return void effect.until.finally(() => this.#deferred.delete(effect.until))
    }
  }

  #keep(bytes: Buffer): void {
    if (bytes.length <= LARGEST_KEPT_BYTES) this.opening.push(bytes)
    this.#openingBytes += bytes.length
    this.isOpeningFull = this.#openingBytes >= OPENING_BYTES
  }

  #sift(frame: Frame): void {
    const left = this.tap && frame.from === 'server' ? this.tap.sift(frame) : frame
    if (left) this.#deliver(left)
  }

  /** Takes a line, or the rest of one whose start has gone by unread. */
  #passLine(from: Side, bytes: Buffer): void {
    if (!this.#directions[from].passingThrough) return this.pass({ from, bytes })
    const left = this.tap && from === 'server' ? this.tap.sift({ from, bytes })?.bytes : bytes
    // The line must still end, or all that follows would wait for that.
    const rest = left ?? Buffer.from(lineEndingOf(bytes))
    if (rest.length > 0) this.#passThrough(from, rest)
  }

  #deliver(frame: Frame): void {
    const direction = this.#directions[frame.from]
    if (direction.passingThrough) direction.waiting.push(frame)
    else if (frame.from === 'client') this.#outputs.server(frame)
    else this.#outputs.client(frame)
  }

  #passThrough(from: Side, bytes: Buffer): void {
    const direction = this.#directions[from]
    direction.passingThrough = bytes[bytes.length - 1] !== NEWLINE
    this.#outputs.unread?.(from, bytes)
    if (direction.waiting.length > 0) for (const frame of direction.waiting.splice(0)) this.#deliver(frame)
  }
}
