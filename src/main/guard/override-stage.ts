// Delays, answers or fails the client's requests that match one of the app's overrides.
import { messageOf } from '../../shared/errors.ts'
import { matches } from '../../shared/filter/match.ts'
import { formatDuration } from '../../shared/format.ts'
import { textAt } from '../../shared/json-text.ts'
import { NOTE_OPENINGS, type Side } from '../../shared/model.ts'
import type { OverrideEffect } from '../../shared/overrides.ts'
import { errorResponse } from '../protocol/envelope.ts'
import type { Request } from '../protocol/message.ts'
import { messagesOf, type Emit, type Frame, type Stage, type StageEvent } from '../proxy/stage.ts'
import { ArrivalOrder } from './arrival-order.ts'
import type { Enforcer, LiveOverride } from './enforcer.ts'
import { argumentsHash, hitOf } from './override-match.ts'
import { Passage, Passages } from './passage.ts'
import { fittedTo, refusal, resultResponse } from './replies.ts'
import type { SessionView } from './session-view.ts'

function responseTo(request: Request, effect: Exclude<OverrideEffect, { kind: 'delay' }>): Buffer {
  if (effect.kind === 'tool-error') return refusal(request, effect.message)
  if (effect.kind === 'rpc-error') return errorResponse(request.id, effect.code, effect.message)
  const result = textAt(effect.text, ['result'])
  if (result !== undefined) return fittedTo(request, resultResponse(request.id, result))
  return Buffer.from(`{"jsonrpc":"2.0","id":${request.id},"error":${textAt(effect.text, ['error'])}}`)
}

const isDelay = ({ effect }: LiveOverride) => effect.kind === 'delay'

export class OverrideStage implements Stage {
  readonly #enforcer: Enforcer
  readonly #view: SessionView
  readonly #passages = new Passages()
  readonly #order = new ArrivalOrder()

  constructor(enforcer: Enforcer, view: SessionView) {
    this.#enforcer = enforcer
    this.#view = view
  }

  watches(from: Side): boolean {
    return from === 'client' && (this.#enforcer.overrides.length > 0 || !this.#passages.isEmpty)
  }

  handle(event: StageEvent, emit: Emit): void {
    if (event.type === 'frame') return this.#order.admit(event.frame, () => this.#take(event.frame, emit))
    this.#order.forget(event.channel)
    this.#passages.hangUp(event.channel)
  }

  held(): Frame[] {
    return [...this.#passages.frames, ...this.#order.frames]
  }

  drain(): Promise<void> {
    return this.#passages.drain()
  }

  #take(frame: Frame, emit: Emit): void {
    const messages = messagesOf(frame)
    for (const message of messages) {
      this.#view.sawFromClient(message)
      this.#passages.noteCancellation(message)
    }
    const [request] = messages
    if (request?.kind !== 'request' || request.flags.includes('batched'))
      return emit({ type: 'forward', frame })
    const matching = this.#matching(request, frame)
    if (matching.length === 0) return emit({ type: 'forward', frame })
    const passage = new Passage(request, frame, emit)
    const unblock = (passage.onLongWait = this.#order.block())
    this.#passages.track(passage, this.#apply(matching, passage, request, frame).then(unblock))
  }

  /** Delays first, so that an answer can be late too. */
  #matching(request: Request, { bytes }: Frame): LiveOverride[] {
    const subject = { ...this.#view.subjectOf(request), status: 'pending', size: bytes.length }
    return this.#enforcer.overrides
      .filter(
        ({ session, parsed, effect, arguments: only }) =>
          (session === null || session === subject.session) &&
          (effect.kind !== 'tool-error' || request.method === 'tools/call') &&
          (!parsed || matches(parsed, subject)) &&
          (!only || only.hash === argumentsHash(request.text)),
      )
      .toSorted((a, b) => Number(isDelay(b)) - Number(isDelay(a)))
  }

  async #apply(overrides: LiveOverride[], passage: Passage, request: Request, frame: Frame): Promise<void> {
    for (const override of overrides) {
      if (passage.withdrawal) break
      if (!this.#isOn(override) || !(await this.#count(override)) || passage.withdrawal) continue
      const { effect, filter, id } = override
      if (effect.kind !== 'delay') {
        passage.record({
          kind: 'overridden',
          note: `${NOTE_OPENINGS.overridden} on ${filter}. The server was not asked.`,
        })
        return passage.answer(responseTo(request, effect))
      }
      const note = `${NOTE_OPENINGS.delayed} on ${filter}, which waits ${formatDuration(effect.ms)}.`
      passage.record({ kind: 'delayed', rule: filter, note })
      const end = performance.now() + effect.ms
      while (performance.now() < end && !passage.loss && this.#isOn({ id }))
        await passage.pause(end - performance.now())
    }
    if (passage.withdrawal) passage.giveUp(passage.withdrawal)
    else passage.forward(frame)
  }

  #isOn({ id }: { id: string }): boolean {
    return this.#enforcer.overrides.some((each) => each.id === id)
  }

  /** Gives whether it has a turn left. A count that cannot be kept must not send a call to the server that was to be answered here. */
  async #count(override: LiveOverride): Promise<boolean> {
    try {
      return (await this.#enforcer.localState.reserve([hitOf(override)])) === -1
    } catch (error) {
      this.#enforcer.options.log.warn(
        `an override applies uncounted, because the state store failed: ${messageOf(error)}`,
      )
      return true
    }
  }
}
