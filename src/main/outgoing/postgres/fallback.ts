// The real server behind a mock. The client logs in to it itself, and its answers go straight to the client.
import type { Socket } from 'node:net'
import { serialize } from 'pg-protocol'
import { messageOf } from '../../../shared/errors.ts'
import type { Line } from '../tap.ts'
import { readParameterTypes, readReport } from './answers.ts'
import { warnIfTlsIsWanted } from './opening.ts'
import type { StepOf } from './steps.ts'
import { Framer, LARGEST_MESSAGE, message, text, type Message } from './wire.ts'

/** What a server may send unasked, but for the error with which it leaves. */
const UNASKED = 'ANS'

export interface Question {
  bytes: Buffer[]
  /** The types of the messages that end the answer. */
  until: string
  /** Those that the client is not to see. */
  hidden?: string
  see?(answer: Message): void
}

export const drained = (socket: Socket): Promise<void> | undefined =>
  socket.writableNeedDrain && !socket.destroyed
    ? new Promise((resolve) => {
        const done = () => resolve(void socket.off('drain', done).off('close', done))
        socket.on('drain', done).on('close', done)
      })
    : undefined

export const asSent = ({ type, body }: Message): Buffer => message(type, body)

/** A step of the extended protocol, as it is. */
export const flushed = (source: Message, until: string): Question => ({
  bytes: [asSent(source), serialize.flush()],
  until: `${until}E`,
})

/** The server may not have seen the statement's Parse, so each step brings it along as the unnamed one. */
export function withItsStatement(step: StepOf<'bind' | 'prepare'>): Question {
  const { statement } = step
  const see = ({ type, body }: Message) => {
    if (type === 't') statement.parameterTypes = readParameterTypes(body)
  }
  const until = step.kind === 'bind' ? '2' : step.describes ? 'Tn' : '1'
  if (!statement.definition) return { ...flushed(step.source, until), see }
  const bytes = [message('P', text(''), statement.definition)]
  if (step.kind === 'bind') bytes.push(message('B', text(step.portal), text(''), step.binding))
  else if (step.describes) bytes.push(serialize.describe({ type: 'S' }))
  return { bytes: [...bytes, serialize.flush()], until: `${until}E`, hidden: step.parses ? '' : '1', see }
}

export class Fallback {
  /** Whether the server waits for a copy's data. */
  isCopyingIn = false
  readonly #line: Line
  readonly #socket: Socket
  readonly #framer = new Framer(LARGEST_MESSAGE)
  #question: Question | undefined
  #ending: Message | undefined
  #cause: string | undefined
  #wake: (() => void) | undefined

  constructor(line: Line, socket: Socket) {
    this.#line = line
    this.#socket = socket
    line.client.once('close', () => socket.destroySoon())
    socket.on('data', (chunk: Buffer) => this.#read(chunk))
    socket.on('error', (error) => (this.#cause ??= messageOf(error)))
    socket.once('close', () => {
      // The client has part of an answer, so its connection cannot go on. Otherwise the mock still answers.
      if (this.#question) line.client.destroySoon()
      this.#question = undefined
      this.isCopyingIn = false
      this.#wake?.()
    })
  }

  get isGone(): boolean {
    return this.#socket.destroyed
  }

  get whyGone(): string {
    return `The connection to ${this.#line.target} has ended${this.#cause ? `: ${this.#cause}` : ''}.`
  }

  logIn(opening: Buffer): void {
    const see = ({ type, body }: Message) => type === 'E' && warnIfTlsIsWanted(this.#line, body)
    this.ask({ bytes: [opening], until: 'Z', see })
  }

  ask(question: Question): void {
    this.#question = question
    this.#ending = undefined
    this.#socket.write(Buffer.concat(question.bytes))
  }

  async send(bytes: Buffer): Promise<void> {
    this.#socket.write(bytes)
    await drained(this.#socket)
  }

  /** The message that ended the answer. There is none while a copy is awaited, or if the server has gone. */
  async answer(): Promise<Message | undefined> {
    while (this.#question && !this.isCopyingIn && !this.isGone)
      await new Promise<void>((resolve) => (this.#wake = resolve))
    return this.#ending
  }

  #read(chunk: Buffer): void {
    const { client, tap, target } = this.#line
    const passed: Buffer[] = []
    try {
      for (const answer of this.#framer.read(chunk)) {
        const { type } = answer
        const question = this.#question
        if (question ? !question.hidden?.includes(type) : UNASKED.includes(type)) passed.push(asSent(answer))
        question?.see?.(answer)
        if (!question && type === 'E') this.#cause = readReport(type, answer.body).message
        if (type === 'W') throw new Error('replication cannot pass through a mock')
        if (type === 'G' || type === 'E') this.isCopyingIn = type === 'G'
        if (question?.until.includes(type)) [this.#question, this.#ending] = [undefined, answer]
      }
    } catch (error) {
      this.#cause = messageOf(error)
      tap.warn(`postgres: The connection to ${target} was dropped: ${messageOf(error)}.`)
      this.#socket.destroy()
    }
    if (passed.length > 0 && !client.write(Buffer.concat(passed))) {
      this.#socket.pause()
      void Promise.resolve(drained(client)).then(() => this.#socket.resume())
    }
    this.#wake?.()
  }
}
