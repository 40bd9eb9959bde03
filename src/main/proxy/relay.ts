import type { Side } from '../../shared/model.ts'
import type { Recorder } from '../journal/recorder.ts'
import { ERROR_CODES, errorResponse } from '../protocol/envelope.ts'
import { LineFramer, MAX_FRAME_BYTES, NEWLINE } from '../protocol/line-framer.ts'
import type { Frame, Stage } from './stage.ts'

export interface RelayOutputs {
  client(frame: Frame): void
  server(frame: Frame): void
  stderr(bytes: Buffer): void
  /** Where both sides are streams of lines: takes what a side sent, unread, while no stage watches it. */
  unread?(from: Side, bytes: Buffer): void
}

class Direction {
  readonly framer = new LineFramer()
  /** Part of a frame has gone by unread, so the rest must follow before any stage takes over. */
  passingThrough = false
}

type Records = Pick<Recorder, 'chunk' | 'message'>

/** Records what each side sends, runs it through the stages, and hands it to the other side. */
export class Relay {
  readonly #recorder: Records
  readonly #stages: readonly Stage[]
  readonly #outputs: RelayOutputs
  readonly #directions = { client: new Direction(), server: new Direction() }

  constructor(recorder: Records, stages: readonly Stage[], outputs: RelayOutputs) {
    this.#recorder = recorder
    this.#stages = stages
    this.#outputs = outputs
  }

  /** Whether any stage needs this side's frames just now. */
  watches(from: Side): boolean {
    return this.#stages.some((stage) => stage.watches(from))
  }

  /** Takes any piece of a side's stream of lines. */
  receive(from: Side, chunk: Buffer): void {
    this.#recorder.chunk(from, chunk)
    const direction = this.#directions[from]
    if (this.#outputs.unread && direction.framer.pendingBytes === 0 && !this.watches(from))
      return this.#passThrough(from, chunk)
    const unread = direction.passingThrough ? chunk.indexOf(NEWLINE) + 1 || chunk.length : 0
    if (unread > 0) this.#passThrough(from, chunk.subarray(0, unread))
    for (const bytes of direction.framer.push(chunk.subarray(unread))) this.pass({ from, bytes })
    const oversize = direction.framer.pendingBytes > MAX_FRAME_BYTES && direction.framer.flush()
    if (!oversize) return
    this.#passThrough(from, oversize)
    if (!this.#outputs.unread)
      this.fail('null', `The message is over the limit of ${MAX_FRAME_BYTES / 1e6} MB.`)
  }

  /** A side's stream has ended. */
  finish(from: Side): void {
    const bytes = this.#directions[from].framer.flush()
    if (bytes) this.pass({ from, bytes })
  }

  /** Takes a whole message, from a transport that delimits them itself. */
  message(frame: Frame): void {
    this.#recorder.message(frame.from, frame.bytes, frame.channel)
    this.pass(frame)
  }

  /** Answers the client in the server's stead. */
  answer(bytes: Buffer, channel?: number): void {
    this.#recorder.message('sluice', bytes, channel)
    this.pass({ from: 'server', bytes, channel })
  }

  /** Tells the client why a request will get no answer from the server. */
  fail(id: string, cause: string, channel?: number): void {
    this.answer(errorResponse(id, ERROR_CODES.serverFailed, `Sluice: ${cause}`), channel)
  }

  /** Sends on a frame that is already on record. */
  pass(frame: Frame, position = 0): void {
    const stage = this.#stages[position]
    if (!stage) return frame.from === 'client' ? this.#outputs.server(frame) : this.#outputs.client(frame)
    if (!stage.watches(frame.from)) return this.pass(frame, position + 1)
    for (const effect of stage.handle({ type: 'frame', frame })) {
      if (effect.type === 'forward') this.pass(effect.frame, position + 1)
      else this.#outputs.stderr(effect.bytes)
    }
  }

  #passThrough(from: Side, bytes: Buffer): void {
    this.#directions[from].passingThrough = bytes[bytes.length - 1] !== NEWLINE
    this.#outputs.unread?.(from, bytes)
  }
}
