// Follows a connection from copies of its bytes, and tells the witness of each call. It never holds traffic up.
import { messageOf } from '../../../shared/errors.ts'
import type { Exchange } from '../../../shared/outgoing/exchange.ts'
import type { MysqlRequest } from '../../../shared/outgoing/mysql.ts'
import { MOST_KEPT_BYTES } from '../bytes.ts'
import type { Follower, Side } from '../relay.ts'
import { withoutPasswords } from '../sql-dialect.ts'
import type { Line } from '../tap.ts'
import { CAN } from './codes.ts'
import { asksForPassword, factsOf, insistedOn, OPAQUE, readGreeting, readLogin } from './handshake.ts'
import { aboutRefusal, insists, leftBeforeLogin, leftDuringLogin } from './notices.ts'
import {
  isError,
  nextReply,
  readPrepared,
  readVerdict,
  ResponseReader,
  skipList,
  type Reading,
} from './replies.ts'
import { Session, type Command, type Statement } from './session.ts'
import { Framer, type Packet } from './wire.ts'

/** Of commands that were sent ahead of their turn. */
const MOST_WAITING_BYTES = 8 * MOST_KEPT_BYTES
const PACKET_COST = 100

type Outcome = Pick<Exchange<'mysql'>, 'response' | 'failure'>
interface OpenCall {
  reader: ResponseReader
  finish(outcome: Outcome): void
}

const costOf = ({ payload }: Packet) => payload.length + PACKET_COST

export class Watcher implements Follower {
  readonly #line: Pick<Line, 'service' | 'target' | 'tap'>
  readonly #framers = { client: new Framer(MOST_KEPT_BYTES), server: new Framer(MOST_KEPT_BYTES) }
  readonly #reading = this.#follow()
  readonly #cursors = new Map<Statement, OpenCall>()
  /** The client's, from `#taken` on. */
  #waiting: Packet[] = []
  #taken = 0
  #waitingBytes = 0
  #wanted: Side | undefined
  #session: Session | undefined
  #current: OpenCall | undefined
  #ifClientLeaves: string | undefined

  constructor(line: Pick<Line, 'service' | 'target' | 'tap'>) {
    this.#line = line
    this.#wanted = this.#reading.next().value ?? undefined
  }

  see(side: Side, chunk: Buffer): void {
    if (!this.#wanted) return
    try {
      for (const packet of this.#framers[side].push(chunk)) if (this.#wanted) this.#take(side, packet)
    } catch (error) {
      const { tap, target } = this.#line
      tap.warn(`mysql: A connection to ${target} goes on unrecorded, because ${messageOf(error)}.`)
      this.#stop(`Sluice could not read the response: ${messageOf(error)}.`)
    }
  }

  clientEnded(): void {
    if (this.#wanted && this.#ifClientLeaves) this.#line.tap.warn(this.#ifClientLeaves)
    this.#ifClientLeaves = undefined
  }

  closed(side: Side): void {
    if (!this.#wanted) return
    if (side === 'client') this.clientEnded()
    const failure = `The ${side} closed the connection.`
    const unanswered = this.#current ? this.#waiting.slice(this.#taken) : []
    this.#stop(failure)
    try {
      for (const packet of unanswered) {
        const command = packet.sequence === 0 ? this.#session?.read(packet) : undefined
        if (command?.kind === 'query' || command?.kind === 'execute')
          this.#begin(command.request)({ failure })
      }
    } catch {
      // What no server has answered need not be a command.
    }
  }

  #stop(failure: string): void {
    this.#wanted = undefined
    this.#waiting = []
    this.#current?.finish({ failure })
    this.#current = undefined
    this.#closeCursors()
  }

  /** A client may send commands ahead. Each is read in its turn, when the replies that it depends on are known. */
  #take(side: Side, packet: Packet): void {
    if (side === 'client') {
      this.#waiting.push(packet)
      this.#waitingBytes += costOf(packet)
      if (this.#waitingBytes > MOST_WAITING_BYTES) throw new Error('too many commands await their replies')
    } else if (this.#wanted === 'server') this.#feed(packet)
    // A server may say why it is about to close the connection.
    else if (!isError(packet)) throw new Error('the server spoke out of turn')
    while (this.#wanted === 'client') {
      const next = this.#waiting[this.#taken]
      if (!next) break
      this.#taken++
      this.#waitingBytes -= costOf(next)
      this.#feed(next)
    }
    if (this.#taken > this.#waiting.length / 2) {
      this.#waiting = this.#waiting.slice(this.#taken)
      this.#taken = 0
    }
  }

  #feed(packet: Packet): void {
    this.#wanted = this.#reading.next(packet).value ?? undefined
  }

  *#follow(): Reading<void> {
    const session = yield* this.#followLogin()
    this.#session = session
    while (session) {
      const packet = yield 'client'
      // The others are the client's rounds of a login.
      if (packet.sequence === 0) yield* this.#followCommand(session.read(packet), session)
    }
  }

  *#followLogin(): Reading<Session | undefined> {
    const { tap, target, service } = this.#line
    const first = yield 'server'
    if (isError(first)) return undefined
    const { greeting } = readGreeting(first.payload, OPAQUE)
    tap.witness?.learn?.(service, factsOf(greeting))
    this.#ifClientLeaves = leftBeforeLogin(target)
    const { payload } = yield 'client'
    const opaque = insistedOn(payload)
    if (opaque) {
      tap.warn(`mysql: ${insists(target, opaque)}`)
      return undefined
    }
    const login = readLogin(payload, greeting)
    this.#ifClientLeaves = undefined
    const error = yield* readVerdict((round) => {
      this.#ifClientLeaves = asksForPassword(round) ? leftDuringLogin(target) : undefined
    })
    this.#ifClientLeaves = undefined
    const notice = error && aboutRefusal(target, error, (greeting.can & CAN.tls) !== 0)
    if (notice) tap.warn(notice)
    return error ? undefined : new Session(login, MOST_KEPT_BYTES)
  }

  *#followCommand(command: Command, session: Session): Reading<void> {
    if ('statement' in command && command.kind !== 'fetch') this.#closeCursors([command.statement])
    switch (command.kind) {
      case 'query':
      case 'execute': {
        const { request } = command
        const statement = command.kind === 'execute' ? command.statement : undefined
        const reader = new ResponseReader(session.terms, MOST_KEPT_BYTES, request.database, statement)
        yield* this.#followCall({ reader, finish: this.#begin(request) }, reader.read(), statement)
        if (!reader.response.error) session.succeeded(request)
        return
      }
      case 'fetch': {
        const call = this.#cursors.get(command.statement)
        this.#cursors.delete(command.statement)
        return yield* call ? this.#followCall(call, call.reader.readRows(), command.statement) : skipList()
      }
      case 'prepare': {
        const outcome = yield* readPrepared(session.terms)
        if ('code' in outcome) this.#begin(command.request)({ response: { error: outcome, atPrepare: true } })
        else session.prepared(outcome.id, command.request, outcome.parameterCount, outcome.fields)
        return
      }
      case 'reset':
      case 'changeUser': {
        this.#closeCursors()
        if (!(yield* readVerdict()))
          session.restart(command.kind === 'changeUser' ? command.login : undefined)
        return
      }
      case 'fieldList':
        return yield* skipList()
      case 'quit':
      case 'close':
      case 'unanswered':
        return
      case 'unknown':
        if (isError(yield* nextReply())) return
        throw new Error('it uses a command that Sluice does not know, such as one for replication')
      default:
        yield* nextReply()
    }
  }

  *#followCall(call: OpenCall, reading: Reading<unknown>, statement?: Statement): Reading<void> {
    this.#current = call
    yield* reading
    this.#current = undefined
    if (statement && call.reader.hasCursor) this.#cursors.set(statement, call)
    else call.finish({ response: call.reader.response })
  }

  #closeCursors(statements = [...this.#cursors.keys()]): void {
    for (const statement of statements) {
      const call = this.#cursors.get(statement)
      this.#cursors.delete(statement)
      call?.finish({ response: call.reader.response })
    }
  }

  #begin(request: MysqlRequest): OpenCall['finish'] {
    const call = { protocol: 'mysql', target: this.#line.target, request } as const
    const finish = this.#line.tap.witness?.begin(withoutPasswords(call))
    return (outcome) => finish?.(withoutPasswords({ ...call, ...outcome }))
  }
}
