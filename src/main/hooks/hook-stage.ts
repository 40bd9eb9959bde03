// Shows one session's requests and responses to the hooks, in their order, and carries out what they decide.
import { NOTE_OPENINGS, type Side } from '../../shared/model.ts'
import { Passage } from '../guard/passage.ts'
import { fittedTo } from '../guard/replies.ts'
import { storable } from '../journal/redact.ts'
import { excerpt, subjectOf } from '../protocol/describe.ts'
import { asLine } from '../protocol/edit.ts'
import { methodOf } from '../protocol/envelope.ts'
import { lineEndingOf } from '../protocol/line-framer.ts'
import { readFrame, type Message, type Request } from '../protocol/message.ts'
import { edited, messagesOf, type Emit, type Frame, type Stage, type StageEvent } from '../proxy/stage.ts'
import { Conversation, wholeText, type Asked } from './conversation.ts'
import type { HookThread } from './hook-thread.ts'
import { Lane } from './lane.ts'

export interface HookedSession {
  id: string
  server: string
  isRedacting: boolean
  /** Tells stderr and the session's log. */
  report: (problem: string) => void
  onEnd: () => void
}

/** What the hooks made of one message. */
interface Outcome {
  message: Message
  /** Of a changed message. */
  text?: string
  answer?: string
  /** Sentences that say which hook did what. */
  notes: string[]
}

export class HookStage implements Stage {
  readonly #hooks: HookThread[]
  readonly #session: HookedSession
  readonly #conversation = new Conversation()
  readonly #lanes = { client: new Lane(), server: new Lane() }
  readonly #passages = new Set<Passage>()

  constructor(hooks: HookThread[], session: HookedSession) {
    this.#hooks = hooks
    this.#session = session
  }

  watches(from: Side): boolean {
    return (
      !this.#lanes[from].isEmpty ||
      this.#hooks.some((hook) => hook.has('onRequest') || hook.has('onResponse'))
    )
  }

  handle(event: StageEvent, emit: Emit): void {
    if (event.type === 'hang-up') {
      for (const passage of this.#passages) passage.isHungUp ||= passage.channel === event.channel
      return
    }
    const { frame } = event
    const messages = messagesOf(frame)
    const lane = this.#lanes[frame.from]
    const isOrdered =
      messages.length === 0 ||
      messages.some((message) => message.kind === 'notification' || methodOf(message) === 'initialize')
    if (lane.isEmpty && messages.every(({ kind }) => kind === 'notification'))
      return emit({ type: 'forward', frame })
    const passages = messages.map((message) => new Passage(message, frame, emit))
    const asking = passages.filter(
      (_, index) => frame.from === 'client' && messages[index]?.kind === 'request',
    )
    for (const passage of asking) this.#passages.add(passage)
    const work = Promise.all(messages.map((message) => this.#consult(message, frame))).then(
      (outcomes) => () => {
        for (const passage of asking) this.#passages.delete(passage)
        // The later stages have missed the hang-up, and would count the call or ask about it.
        if (asking[0]?.isHungUp)
          for (const passage of asking) passage.giveUp('The client closed the connection.')
        else this.#carryOut(outcomes, frame, emit)
      },
    )
    const until = lane.add(work, isOrdered)
    if (frame.from === 'server') emit({ type: 'defer', until })
  }

  held(): Frame[] {
    return [...this.#passages].map(({ frame }) => frame)
  }

  drain(): Promise<void> {
    return this.#lanes.client.drain()
  }

  async close(): Promise<void> {
    this.#session.onEnd()
  }

  async #consult(message: Message, frame: Frame): Promise<Outcome> {
    const outcome: Outcome = { message, notes: [] }
    if (message.kind === 'notification') return outcome
    const asked: Asked | undefined =
      message.kind === 'response' ? this.#conversation.answered(message, frame) : undefined
    const request = message.kind === 'request' ? message : asked?.request
    if (!request) return outcome
    const name = asked ? 'onResponse' : 'onRequest'
    const { id: session, server, report } = this.#session
    const context = {
      server,
      session,
      from: frame.from,
      ...(asked && { durationMs: performance.now() - asked.at }),
    }
    const mayAnswer = frame.from === 'client' && !message.flags.includes('batched')
    for (const hook of this.#hooks) {
      if (!hook.has(name)) continue
      const who = `${NOTE_OPENINGS.hooked} ${hook.name}`
      const text = outcome.text ?? wholeText(message, frame)
      const verdict = await hook.run({ name, text, context, request: asked?.request.text }, (problem) =>
        report(`${who} ${problem}`),
      )
      const fail = (problem: string) =>
        report(`${who} ${problem}. The ${message.kind} of ${titleOf(request)} went on without it.`)
      if (verdict.kind === 'failed') fail(verdict.problem)
      else if (verdict.kind === 'changed') {
        outcome.text = verdict.text
        outcome.notes.push(`${who} changed the ${message.kind}.`)
      } else if (verdict.kind === 'answered' && !mayAnswer)
        fail("gave an answer, which only a client's request outside a batch can get")
      else if (verdict.kind === 'answered')
        return { message, answer: verdict.text, notes: [`${who} answered, so the server was not asked.`] }
    }
    return outcome
  }

  #carryOut(outcomes: Outcome[], frame: Frame, emit: Emit): void {
    for (const { message, text, answer } of outcomes) {
      const onward = text === undefined ? message : readFrame(text)
      if (onward.kind === 'request' && answer === undefined) this.#conversation.asked(onward, frame)
    }
    const [first] = outcomes
    if (!first || outcomes.every(({ notes }) => notes.length === 0)) return emit({ type: 'forward', frame })
    if (first.answer !== undefined && first.message.kind === 'request') {
      const passage = new Passage(first.message, frame, emit)
      passage.record({ kind: 'hooked', note: first.notes.join(' ') })
      return passage.answer(fittedTo(first.message, Buffer.from(first.answer)))
    }
    const isBatch = first.message.flags.includes('batched')
    if (!isBatch && frame.from === 'server' && first.message.kind === 'response') {
      new Passage(first.message, frame, emit).record({
        kind: 'hooked',
        isAnswered: true,
        note: first.notes.join(' '),
      })
      return emit({
        type: 'answer',
        bytes: Buffer.from(first.text ?? ''),
        channel: frame.channel,
        instead: frame,
      })
    }
    for (const outcome of outcomes) this.#recordChange(outcome, frame, emit)
    const texts = outcomes.map(({ message, text }) => text ?? message.text)
    const line = asLine(Buffer.from(isBatch ? `[${texts.join()}]` : texts.join(''))).subarray(0, -1)
    emit({
      type: 'forward',
      frame: edited(frame, Buffer.concat([line, Buffer.from(lineEndingOf(frame.bytes))])),
    })
  }

  #recordChange({ message, text, notes }: Outcome, frame: Frame, emit: Emit): void {
    if (text === undefined) return
    const [note, kept] = [notes.join(' '), storable(text, this.#session.isRedacting)]
    if (frame.from === 'client' && message.kind === 'request')
      new Passage(message, frame, emit).record({ kind: 'hooked', text: kept, note })
    else emit({ type: 'record', event: { type: 'note', text: `${note} It went on as ${kept}` } })
  }
}

const titleOf = (request: Request) => excerpt([request.method, subjectOf(request) ?? []].flat().join(' '))
