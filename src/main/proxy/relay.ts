import type { Side } from '../../shared/model.ts'
import type { Recorder } from '../journal/recorder.ts'
import { LineFramer, MAX_FRAME_BYTES, NEWLINE } from '../protocol/line-framer.ts'
import type { Frame, Stage } from './stage.ts'

export interface RelayOutputs {
  client(bytes: Buffer): void
  server(bytes: Buffer): void
  stderr(bytes: Buffer): void
}

class Direction {
  readonly framer = new LineFramer()
  /** Part of a frame has gone out unread, so the rest must follow before any stage takes over. */
  passingThrough = false
}

/** Records what each side sends, runs it through the stages, and hands it to the other side. */
export class Relay {
  readonly #recorder: Pick<Recorder, 'chunk'>
  readonly #stages: readonly Stage[]
  readonly #outputs: RelayOutputs
  readonly #directions = { client: new Direction(), server: new Direction() }

  constructor(recorder: Pick<Recorder, 'chunk'>, stages: readonly Stage[], outputs: RelayOutputs) {
    this.#recorder = recorder
    this.#stages = stages
    this.#outputs = outputs
  }

  /** Takes any piece of a side's stream of lines. */
  receive(from: Side, chunk: Buffer): void {
    this.#recorder.chunk(from, chunk)
    const direction = this.#directions[from]
    if (direction.framer.pendingBytes === 0 && !this.#stages.some((stage) => stage.watches(from)))
      return this.#passThrough(from, chunk)
    const unread = direction.passingThrough ? chunk.indexOf(NEWLINE) + 1 || chunk.length : 0
    if (unread > 0) this.#passThrough(from, chunk.subarray(0, unread))
    for (const bytes of direction.framer.push(chunk.subarray(unread))) this.#advance({ from, bytes }, 0)
    const oversize = direction.framer.pendingBytes > MAX_FRAME_BYTES && direction.framer.flush()
    if (oversize) this.#passThrough(from, oversize)
  }

  /** A side's stream has ended. */
  finish(from: Side): void {
    const bytes = this.#directions[from].framer.flush()
    if (bytes) this.#advance({ from, bytes }, 0)
  }

  #passThrough(from: Side, bytes: Buffer): void {
    this.#directions[from].passingThrough = bytes[bytes.length - 1] !== NEWLINE
    this.#deliver(from, bytes)
  }

  #deliver(from: Side, bytes: Buffer): void {
    if (from === 'client') this.#outputs.server(bytes)
    else this.#outputs.client(bytes)
  }

  #advance(frame: Frame, position: number): void {
    const stage = this.#stages[position]
    if (!stage) return this.#deliver(frame.from, frame.bytes)
    if (!stage.watches(frame.from)) return this.#advance(frame, position + 1)
    for (const effect of stage.handle({ type: 'frame', frame })) {
      if (effect.type === 'forward') this.#advance(effect.frame, position + 1)
      else this.#outputs.stderr(effect.bytes)
    }
  }
}
