import { setTimeout as sleep } from 'node:timers/promises'
import type { Intervention } from '../journal/record.ts'
import { cancelledBy, errorResponse, statelessVersionOf } from '../protocol/envelope.ts'
import type { Message } from '../protocol/message.ts'
import type { Emit, Frame } from '../proxy/stage.ts'
import { REFUSED_CODE } from './replies.ts'

/** Short enough that a click releases a call with no delay that a person would notice. */
const POLL_MS = 25

/** One message that a stage has taken in hand, and may keep for a while. */
export class Passage {
  /** Undefined for a call sent as a notification, which nobody can be answered about. */
  readonly id: string | undefined
  readonly frame: Frame
  readonly channel: number | undefined
  /** Why its sender no longer wants it, once that is so. */
  withdrawal: string | undefined
  /** The client is gone. What needs no person may still go on, since its answer may yet be read. */
  isAbandoned = false
  /** Its HTTP request has been closed, so no answer can reach it. */
  isHungUp = false
  /** Only hanging up cancels it: without a session, a cancellation's id could be any client's. Sluice's own ids are unique. */
  readonly isAnonymous: boolean
  /** Called when it begins to wait for a person or a twin, which other frames must not wait behind. */
  onLongWait = (): void => {}
  readonly #emit: Emit

  constructor(message: Message, frame: Frame, emit: Emit) {
    const { channel, isOwn } = (this.frame = frame)
    this.id = message.kind === 'notification' ? undefined : message.id
    this.channel = channel
    this.isAnonymous = channel !== undefined && !isOwn && statelessVersionOf(message) !== null
    this.#emit = emit
  }

  /** Why nobody is waiting any more, if that is so. */
  get loss(): string | undefined {
    return this.withdrawal ?? (this.isAbandoned ? 'The client disconnected.' : undefined)
  }

  forward(frame: Frame): void {
    this.#emit({ type: 'forward', frame })
  }

  /** Sends the client a message in the server's stead. */
  answer(bytes: Buffer): void {
    this.#emit({ type: 'answer', bytes, channel: this.channel })
  }

  record(what: Intervention): void {
    if (this.id !== undefined)
      this.#emit({
        type: 'record',
        event: { type: 'intervention', id: this.id, channel: this.channel, ...what },
      })
  }

  /** Ends a withdrawn call. An HTTP request is still open for it, and needs an answer to close. */
  giveUp(reason: string): void {
    if (this.id === undefined) return
    const { id, channel } = this
    if (channel === undefined || this.isHungUp)
      this.#emit({
        type: 'record',
        event: { type: 'outcome', id, channel, status: 'cancelled', problem: reason },
      })
    else {
      this.record({ kind: 'cancelled', note: reason })
      this.answer(errorResponse(id, REFUSED_CODE, `Sluice: ${reason}`))
    }
  }

  /** Ends a message that has no id to be answered under. Its HTTP request, if it has one, is told why. */
  drop(reason: string): void {
    this.#emit({ type: 'record', event: { type: 'note', text: reason } })
    if (this.channel !== undefined) this.answer(errorResponse('null', REFUSED_CODE, `Sluice: ${reason}`))
  }

  pause(atMostMs = POLL_MS): Promise<void> {
    this.onLongWait()
    return sleep(Math.max(1, Math.min(atMostMs, POLL_MS)))
  }
}

/** The passages that a stage is busy with. */
export class Passages {
  readonly #busy = new Map<Passage, Promise<void>>()
  #isDraining = false

  get isEmpty(): boolean {
    return this.#busy.size === 0
  }

  get frames(): Frame[] {
    return [...this.#busy.keys()].map(({ frame }) => frame)
  }

  /** `work` must not reject. */
  track(passage: Passage, work: Promise<void>): void {
    passage.isAbandoned ||= this.#isDraining
    this.#busy.set(
      passage,
      work.finally(() => this.#busy.delete(passage)),
    )
  }

  /** Withdraws what a client's message cancels, if it is a cancellation. */
  noteCancellation(message: Message): void {
    const id = cancelledBy(message)
    if (id === undefined) return
    for (const passage of this.#busy.keys())
      if (passage.id === id && !passage.isAnonymous) passage.withdrawal ??= 'The client cancelled the call.'
  }

  hangUp(channel: number): void {
    for (const passage of this.#busy.keys())
      if (passage.channel === channel)
        Object.assign(passage, { isHungUp: true, withdrawal: 'The client closed the connection.' })
  }

  async drain(): Promise<void> {
    this.#isDraining = true
    // One that ends may let others in that were waiting behind it.
    while (this.#busy.size > 0) {
      for (const passage of this.#busy.keys()) passage.isAbandoned = true
      await Promise.race(this.#busy.values())
    }
  }
}
