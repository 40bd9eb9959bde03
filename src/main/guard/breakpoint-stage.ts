// Stops a client's requests, or their answers, for a person at the app. Unlike an approval, a breakpoint is a
// debugging aid: whenever nobody can answer it, it lets the message go.
import { messageOf } from '../../shared/errors.ts'
import { matches, type Subject } from '../../shared/filter/match.ts'
import type { Hold } from '../../shared/holds.ts'
import { isObject, tryParse } from '../../shared/json-text.ts'
import type { Side } from '../../shared/model.ts'
import { failureOf } from '../protocol/describe.ts'
import { asLine } from '../protocol/edit.ts'
import { errorResponse } from '../protocol/envelope.ts'
import { readFrame, type Request, type Response } from '../protocol/message.ts'
import { edited, messagesOf, type Emit, type Frame, type Stage, type StageEvent } from '../proxy/stage.ts'
import type { Breakpoint, Enforcer } from './enforcer.ts'
import { OpenRequests } from './open-requests.ts'
import { Passage, Passages } from './passage.ts'
import { REFUSED_CODE, resultResponse } from './replies.ts'
import type { SessionView } from './session-view.ts'

/** A request that a later stage answers, or that is cancelled, is never seen to end here. */
const MOST_AWAITED = 500
const LONGEST_STOP_MS = 15 * 60_000

interface Stop {
  passage: Passage
  frame: Frame
  request: Request
  /** The request, or its answer. */
  message: Request | Response
  breakpoint: Breakpoint
}

export class BreakpointStage implements Stage {
  readonly #enforcer: Enforcer
  readonly #view: SessionView
  readonly #passages = new Passages()
  readonly #awaited = new OpenRequests<{ request: Request; sentAt: number }>(MOST_AWAITED)

  constructor(enforcer: Enforcer, view: SessionView) {
    this.#enforcer = enforcer
    this.#view = view
  }

  watches(from: Side): boolean {
    if (this.#enforcer.breakpoints.length === 0 && !this.#awaited.isEmpty) this.#awaited.takeAll()
    return from === 'server'
      ? !this.#awaited.isEmpty
      : this.#enforcer.breakpoints.length > 0 || !this.#passages.isEmpty
  }

  handle(event: StageEvent, emit: Emit): void {
    if (event.type === 'hang-up') return this.#passages.hangUp(event.channel)
    const { frame } = event
    const [first, ...others] = messagesOf(frame)
    const isSingle = first && others.length === 0 && !first.flags.includes('batched')
    if (first && frame.from === 'client') {
      this.#view.sawFromClient(first)
      this.#passages.noteCancellation(first)
    }
    const isStopped =
      isSingle &&
      (frame.from === 'client'
        ? first.kind === 'request' && this.#request(first, frame, emit)
        : first.kind === 'response' && this.#response(first, frame, emit))
    if (!isStopped) emit({ type: 'forward', frame })
  }

  held(): Frame[] {
    return this.#passages.frames
  }

  drain(): Promise<void> {
    return this.#passages.drain()
  }

  #request(request: Request, frame: Frame, emit: Emit): boolean {
    if (this.#enforcer.breakpoints.some(({ on }) => on === 'response'))
      this.#awaited.add(request.id, frame.channel, { request, sentAt: performance.now() })
    const breakpoint = this.#match('request', request, { status: 'pending', size: frame.bytes.length })
    if (breakpoint)
      void this.#begin({
        passage: new Passage(request, frame, emit),
        frame,
        request,
        message: request,
        breakpoint,
      })
    return breakpoint !== undefined
  }

  #response({ id }: Response, frame: Frame, emit: Emit): boolean {
    const asked = this.#awaited.take(id, frame)
    // Read again, since a large result has only been peeked at.
    const message = asked && readFrame(frame.bytes.toString())
    if (!asked || message?.kind !== 'response') return false
    const { request, sentAt } = asked
    const status = failureOf(message) === undefined ? 'ok' : 'error'
    const size = Buffer.byteLength(request.text) + frame.bytes.length
    const breakpoint = this.#match('response', request, {
      status,
      size,
      duration: performance.now() - sentAt,
      response: message.text,
    })
    if (!breakpoint) return false
    emit({
      type: 'defer',
      until: this.#begin({ passage: new Passage(message, frame, emit), frame, request, message, breakpoint }),
    })
    return true
  }

  #match(
    side: Breakpoint['on'],
    request: Request,
    outcome: Pick<Subject, 'status' | 'size' | 'duration' | 'response'>,
  ) {
    const subject = { ...this.#view.subjectOf(request), ...outcome }
    return this.#enforcer.breakpoints.find(
      ({ on, filter }) => on === side && (!filter || matches(filter, subject)),
    )
  }

  #begin(stop: Stop): Promise<void> {
    const work = this.#wait(stop).then(
      (hold) => this.#carryOut(stop, hold),
      (error: unknown) => {
        this.#enforcer.options.log.warn(
          `a breakpoint let a message go, because the state store failed: ${messageOf(error)}`,
        )
        this.#carryOut(stop, undefined)
      },
    )
    this.#passages.track(stop.passage, work)
    return work
  }

  /** Gives the hold once a person has decided it. */
  async #wait({
    passage,
    request,
    message,
    breakpoint: { text: rule, on },
  }: Stop): Promise<Hold | undefined> {
    const { holds } = this.#enforcer
    const until = Date.now() + LONGEST_STOP_MS
    passage.record({
      kind: 'held',
      rule,
      isAnswered: on === 'response',
      note: `Stopped at a breakpoint on the ${on}.`,
    })
    const fields = {
      ...this.#view.factsOf(request, on === 'request' ? passage.frame : undefined),
      rule,
      ruleFile: null,
      price: null,
      openUntil: until,
      expiresAt: until,
    }
    const { id } = await holds.create({
      ...fields,
      kind: 'breakpoint',
      on,
      arguments: this.#view.storable(message.text.trim()),
    })
    for (; ; await passage.pause()) {
      const hold = await holds.get(id)
      if (
        !passage.loss &&
        (hold?.status === 'denied' || (hold?.status === 'approved' && (await holds.use(id))))
      )
        return hold
      if (hold?.status === 'pending' && !passage.loss && this.#enforcer.hasApp) continue
      await holds.cancel(id, passage.loss ?? 'The app closed, so the message was let go.')
      return undefined
    }
  }

  #carryOut({ passage, frame, message, breakpoint: { text: rule, on } }: Stop, hold: Hold | undefined): void {
    const by = hold?.actor ?? 'Sluice'
    const changed = hold?.edited ?? null
    const isAnswer = isObject(tryParse(hold?.answer ?? ''))
    if (on === 'request' && passage.loss) return passage.giveUp(passage.loss)
    if (hold?.status === 'denied') {
      passage.record({ kind: 'denied', rule })
      return passage.answer(
        errorResponse(
          message.id,
          REFUSED_CODE,
          `Sluice: ${by} dropped the ${on} at a breakpoint${hold.reason ? `: ${hold.reason}` : '.'}`,
        ),
      )
    }
    if (isAnswer || (changed !== null && on === 'response')) {
      passage.record({ kind: 'edited', note: `${isAnswer ? 'Answered by hand' : 'Changed'} by ${by}.` })
      return passage.answer(
        changed === null ? resultResponse(message.id, hold?.answer ?? '{}') : Buffer.from(changed),
      )
    }
    passage.record({
      kind: 'released',
      note: hold ? `Forwarded by ${by}.` : 'Let go, with nobody there to decide.',
    })
    if (changed === null) return passage.forward(frame)
    const line = asLine(Buffer.from(changed))
    passage.record({ kind: 'edited', text: this.#view.storable(line.toString().trim()) })
    passage.forward(edited(frame, frame.channel === undefined ? line : line.subarray(0, -1)))
  }
}
