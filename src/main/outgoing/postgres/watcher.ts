// Pairs the two directions of a connection, and tells a witness of each call. It does no I/O.
import type { Exchange } from '../../../shared/outgoing/exchange.ts'
import type { PostgresRequest } from '../../../shared/outgoing/postgres.ts'
import { MOST_KEPT_BYTES } from '../bytes.ts'
import { Queue } from '../queue.ts'
import type { Facts, Line, Witness } from '../tap.ts'
import { Call } from './call.ts'
import { warnIfTlsIsWanted } from './opening.ts'
import { cursorRequest, isEmpty, requestOf, StepReader, type Step } from './steps.ts'
import { Framer, Reader, type Message } from './wire.ts'

/** These tell of the login, and not of the server. */
const NO_FACTS = new Set(['session_authorization', 'application_name'])
const MOST_EARLY_MESSAGES = 1000

/** A step that the server has yet to answer. */
interface Turn {
  step: Step
  call?: Call
}

type Context = Pick<Line, 'service' | 'target' | 'tap'>

/** The types of the messages that end a step's answer, unless an error does. */
function endingsOf(step: Step): string {
  if (step.kind === 'prepare') return step.describes ? 'Tn' : '1'
  if (step.kind === 'bind') return '2'
  if (step.kind === 'describe') return 'Tn'
  if (step.kind === 'execute') return 'CIs'
  return step.kind === 'close' ? '3' : 'Z'
}

export class Watcher {
  readonly #line: Context
  readonly #witness: Witness
  readonly #database: string | undefined
  readonly #clientFramer = new Framer(MOST_KEPT_BYTES)
  readonly #serverFramer = new Framer(MOST_KEPT_BYTES)
  readonly #steps = new StepReader()
  readonly #portals = new Map<string, Call | undefined>()
  /** Answers to a Parse that is still held. */
  readonly #early: Message[] = []
  readonly #turns = new Queue<Turn>()
  /** Until the login is over. */
  #facts: Facts | undefined = {}
  /** The call that the server last worked on. Its commit may yet fail. */
  #last: Call | undefined
  /** An error before the next Sync would make the server pass over what is sent now. */
  #mayBeSkipped = false
  #isSkipping = false
  #isCopyingIn = false

  constructor(line: Context, witness: Witness, database: string | undefined) {
    this.#line = line
    this.#witness = witness
    this.#database = database
  }

  /** Throws, like `fromServer`, at what it cannot read. */
  fromClient(chunk: Buffer): void {
    for (const message of this.#clientFramer.read(chunk)) {
      for (const step of this.#steps.read(message)) this.#sent(step)
      for (const early of this.#early.splice(0)) this.#heard(early)
    }
  }

  fromServer(chunk: Buffer): void {
    for (const message of this.#serverFramer.read(chunk)) this.#heard(message)
  }

  end(failure: string): void {
    const step = this.#turns.first?.step
    if (step?.kind === 'execute') this.#portals.get(step.portal)?.end(failure)
    while (this.#turns.first) this.#turns.shift()?.call?.end(failure)
    for (const call of [this.#last, ...this.#portals.values()]) call?.end()
  }

  #exchange(request: PostgresRequest): Exchange<'postgres'> {
    const database = this.#database
    return {
      protocol: 'postgres',
      target: this.#line.target,
      request: { ...request, ...(database && { database }) },
    }
  }

  #sent(step: Step): void {
    const { kind } = step
    if (kind === 'flush' || kind === 'copyData' || kind === 'login' || kind === 'end') return
    if (this.#isCopyingIn) {
      this.#isCopyingIn = kind === 'sync'
      if (kind === 'sync' || kind === 'copyEnd') return
    }
    if (this.#isSkipping && kind !== 'sync') return
    this.#isSkipping = false
    if (kind === 'function')
      this.#line.tap.warn('postgres: Fast-path calls, as for large objects, are passed on but not recorded.')
    const turn: Turn = { step }
    if ((kind === 'query' || kind === 'prepare' || kind === 'bind') && !isEmpty(step.statement)) {
      const asked = () => this.#exchange(requestOf(step))
      const formats = kind === 'bind' ? step.resultFormats : []
      turn.call = new Call(this.#witness, asked, kind === 'query' ? undefined : step.statement, formats)
      if (!this.#mayBeSkipped) turn.call.begin()
    }
    if (kind !== 'close' && kind !== 'copyEnd') this.#mayBeSkipped = endingsOf(step) !== 'Z'
    this.#turns.push(turn)
  }

  #login({ type, body }: Message, facts: Facts): void {
    const reader = new Reader(body)
    if (type === 'E') warnIfTlsIsWanted(this.#line, body)
    else if (type === 'S') {
      const name = reader.text()
      if (!NO_FACTS.has(name)) facts[name] = reader.text()
    } else if (type === 'Z') {
      this.#witness.learn?.(this.#line.service, facts)
      this.#facts = undefined
    }
  }

  #callOf(turn: Turn): Call | undefined {
    const { step } = turn
    if (step.kind !== 'describe' && step.kind !== 'execute') return turn.call
    if (step.kind === 'execute' || this.#portals.has(step.portal)) return this.#portals.get(step.portal)
    return (turn.call ??= new Call(this.#witness, () => this.#exchange(cursorRequest(step.portal))))
  }

  #heard(message: Message): void {
    const { type } = message
    if (this.#facts) return this.#login(message, this.#facts)
    if (type === 'W') throw new Error('it is used for replication')
    while (this.#turns.first?.step.kind === 'copyEnd') this.#turns.shift()
    const turn = this.#turns.first
    if (!turn) {
      if (this.#steps.isHolding && this.#early.length < MOST_EARLY_MESSAGES) this.#early.push(message)
      return
    }
    const { step } = turn
    const call = this.#callOf(turn)
    if (step.kind !== 'sync' && step.kind !== 'close' && call !== this.#last) {
      this.#retire()
      this.#last = call
      call?.begin()
    }
    this.#last?.hear(message)
    const endings = endingsOf(step)
    if (type === 'G') this.#startCopy()
    else if (type === 'E') {
      this.#isCopyingIn = false
      if (endings !== 'Z') this.#skip()
    } else if (endings.includes(type)) this.#answered(turn, message)
  }

  #answered({ step, call }: Turn, { type, body }: Message): void {
    this.#turns.shift()
    const portal =
      step.kind === 'query' ? '' : step.kind === 'bind' || step.kind === 'close' ? step.portal : undefined
    if (portal !== undefined) this.#closePortal(portal)
    if (step.kind === 'bind') this.#portals.set(step.portal, call)
    if (type !== 'Z') return
    this.#retire()
    if (body.toString() !== 'T') for (const name of this.#portals.keys()) this.#closePortal(name)
  }

  #closePortal(name: string): void {
    const call = this.#portals.get(name)
    if (call?.isOpen) call.end()
    this.#portals.delete(name)
  }

  #retire(): void {
    if (!this.#last?.isOpen) this.#last?.end()
    this.#last = undefined
  }

  /** After an error the server reads on to the next Sync. What it passes over was never run, and is no call. */
  #skip(): void {
    this.#last?.end()
    while (this.#turns.first && this.#turns.first.step.kind !== 'sync') this.#turns.shift()
    this.#isSkipping = !this.#turns.first
  }

  /** While it takes a copy's data, the server ignores Sync. */
  #startCopy(): void {
    const copy = this.#turns.shift()
    while (this.#turns.first?.step.kind === 'sync') this.#turns.shift()
    this.#isCopyingIn = !this.#turns.first
    if (this.#turns.first?.step.kind === 'copyEnd') this.#turns.shift()
    if (copy) this.#turns.unshift(copy)
  }
}
