import { readFrame, type Response } from '../protocol/message.ts'
import {
  edited,
  messagesOf,
  type Effect,
  type Emit,
  type Frame,
  type Stage,
  type StageEvent,
} from './stage.ts'

const REMEMBERED_ANSWERS = 64

/**
 * `--filter-stdout`: what a server prints that is no JSON-RPC goes to stderr, where it cannot upset the client.
 * An answer that is glued to such text is freed, but only while the client waits for it, and never twice: a
 * server that logs its messages prints each of them both ways.
 */
export class NoiseFilter implements Stage {
  readonly #waiting = new Set<string>()
  readonly #freed: string[] = []

  watches(): boolean {
    return true
  }

  handle(event: StageEvent, emit: Emit): void {
    if (event.type === 'frame') for (const effect of this.#effectsOf(event.frame)) emit(effect)
  }

  #effectsOf(frame: Frame): Effect[] {
    const messages = messagesOf(frame)
    if (frame.from === 'client') {
      for (const message of messages) if (message.kind === 'request') this.#waiting.add(message.id)
      return [{ type: 'forward', frame }]
    }
    if (messages.length === 0) return this.#unglue(frame)
    const [first] = messages
    if (first?.flags.includes('not-json-rpc')) return [{ type: 'divert', bytes: frame.bytes }]
    const wasAwaited =
      messages.filter((message) => message.kind === 'response' && this.#waiting.delete(message.id)).length > 0
    return !wasAwaited && this.#freed.includes(first?.text.trim() ?? '') ? [] : [{ type: 'forward', frame }]
  }

  #unglue(frame: Frame): Effect[] {
    const answers: Response[] = []
    let rest = frame.bytes.toString()
    for (;;) {
      const reading = readFrame(rest)
      const answer =
        reading.kind === 'noise' ? reading.glued : reading.kind === 'response' ? reading : undefined
      if (!answer || !this.#waiting.delete(answer.id)) break
      answers.unshift(answer)
      rest = rest.replace(answer.text, '')
    }
    if (answers.length === 0) return [{ type: 'divert', bytes: frame.bytes }]
    this.#freed.push(...answers.map(({ text }) => text.trim()))
    this.#freed.splice(0, this.#freed.length - REMEMBERED_ANSWERS)
    return [
      ...(rest.trim() ? [{ type: 'divert' as const, bytes: Buffer.from(rest.trimEnd() + '\n') }] : []),
      ...answers.map(({ text }) => ({
        type: 'forward' as const,
        frame: edited(frame, Buffer.from(text.trim() + '\n')),
      })),
    ]
  }
}
