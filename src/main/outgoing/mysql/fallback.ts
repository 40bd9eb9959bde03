// The real server behind a mock. The client logs in to it, so Sluice needs no password.
import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf } from '../../../shared/errors.ts'
import { isLoopback } from '../../system/addresses.ts'
import type { Line } from '../tap.ts'
import { Channel } from './channel.ts'
import { CAN, COMMAND, MARIADB_CAN, MARK } from './codes.ts'
import { errorPayload, readError } from './endings.ts'
import { asksForPassword, OPAQUE, readGreeting, type Terms } from './handshake.ts'
import { aboutRefusal, leftDuringLogin, unencrypted } from './notices.ts'
import { STATEMENT_HEAD_BYTES, type Execution } from './parameters.ts'
import { isError, readPrepared, ResponseReader, type Prepared, type Reading } from './replies.ts'
import type { Statement } from './session.ts'
import { int, joined, sequenceAfter, type Packet } from './wire.ts'

const GREETING_WAIT_MS = 3000
/** The server cannot know which columns the client has had from the mock, so it must always send them. */
const WITHHELD = {
  can: OPAQUE.can | CAN.omitColumns,
  mariadbCan: MARIADB_CAN.cacheColumns,
}

/** The server went before any of its reply was passed on, so the client can go on with the mock. */
export class ServerGone extends Error {}

const withId = (payload: Buffer, id: number) =>
  joined(payload.subarray(0, 1), int(id, 4), payload.subarray(STATEMENT_HEAD_BYTES))

export class Fallback {
  /** The server's greeting, for the client. */
  readonly offer: Buffer
  readonly #offeredTls: boolean
  readonly #line: Line
  readonly #client: Channel
  readonly #server: Channel
  /** The server's own ids, of the statements that it has been asked to prepare. */
  readonly #ids = new WeakMap<Statement, number>()

  /** Rejects, with the reason, if the server does not greet in time. */
  static async open(line: Line, client: Channel): Promise<Fallback> {
    const { target } = line
    const connecting = line.connect().then((socket) => new Channel(socket))
    const greeted = connecting.then(async (server) => {
      const first = await server.next().catch(() => undefined)
      if (!first) throw new Error(`${target} closed the connection.`)
      if (isError(first))
        throw new Error(`${target} refused the connection: ${readError(first.payload).message}`)
      try {
        return new Fallback(line, client, server, first.payload)
      } catch (error) {
        throw new Error(`${target} cannot be used: ${messageOf(error)}.`)
      }
    })
    const late = sleep(GREETING_WAIT_MS, undefined, { ref: false }).then(() => {
      throw new Error(`${target} did not answer in time.`)
    })
    return Promise.race([greeted, late]).catch((error: unknown) => {
      connecting.then((server) => server.close()).catch(() => {})
      throw error
    })
  }

  private constructor(line: Line, client: Channel, server: Channel, first: Buffer) {
    const { greeting, offer } = readGreeting(first, WITHHELD)
    this.offer = offer
    this.#offeredTls = (greeting.can & CAN.tls) !== 0
    this.#line = line
    this.#client = client
    this.#server = server
    if (this.#offeredTls && !isLoopback(line.target)) line.tap.warn(unencrypted(line.target))
  }

  /** Passes on every round of a login, whichever side speaks next, and gives whether it succeeded. */
  async logIn(first: Packet): Promise<boolean> {
    const { tap, target } = this.#line
    await this.#server.pass(first)
    let hearsClient = true
    let needsKey = false
    for (;;) {
      const sides = hearsClient ? [this.#server, this.#client] : [this.#server]
      const [side, packet] = await Promise.race(sides.map(async (each) => [each, await each.peek()] as const))
      if (!packet) {
        if (side === this.#server) throw new Error('The server left during the login.')
        if (needsKey) tap.warn(leftDuringLogin(target))
        return false
      }
      // A command that was sent ahead waits for its turn.
      if (side === this.#client && packet.sequence === 0) {
        hearsClient = false
        continue
      }
      await side.next()
      await (side === this.#client ? this.#server : this.#client).pass(packet)
      if (side === this.#client) continue
      if (packet.payload[0] === MARK.ok) return true
      needsKey = asksForPassword(packet.payload)
      if (!isError(packet)) continue
      const notice = aboutRefusal(target, readError(packet.payload), this.#offeredTls)
      if (notice) tap.warn(notice)
      return false
    }
  }

  /** Sends a command, and passes the reply on as the answer to the client's `packet`. Without one, it is dropped. */
  async ask<Outcome>(payload: Buffer, reading: Reading<Outcome>, packet?: Packet): Promise<Outcome> {
    await this.#server.send([payload], 0)
    // The command may have more or fewer parts than the client's had.
    const sent = { payload, size: payload.length, sequence: 0 }
    const shift = packet ? 256 + sequenceAfter(packet) - sequenceAfter(sent) : 0
    let hasBegun = false
    for (let step = reading.next(); ;) {
      if (step.done) return step.value
      const isReply = step.value === 'server'
      const next = await (isReply ? this.#server : this.#client).next()
      if (!next) {
        const message = `The connection to ${this.#line.target} has ended.`
        throw hasBegun ? new Error(message) : new ServerGone(message)
      }
      if (!isReply) await this.#server.send([next.payload], next.sequence + 512 - shift)
      else if (packet) {
        hasBegun = true
        await this.#client.send([next.payload], next.sequence + shift)
      }
      step = reading.next(next)
    }
  }

  /** Gives the error for the client, if the server refuses. */
  async prepare(payload: Buffer, terms: Terms): Promise<Prepared | Buffer> {
    const outcome = await this.ask(payload, readPrepared(terms))
    return 'code' in outcome ? errorPayload(outcome) : outcome
  }

  adopt(statement: Statement, { id }: Prepared): void {
    this.#ids.set(statement, id)
  }

  /** `source` is the command that prepared the statement. Gives the error for the client, if that fails here. */
  async execute(
    statement: Statement,
    source: Buffer,
    execution: Execution,
    terms: Terms,
    packet?: Packet,
  ): Promise<Buffer | undefined> {
    if (!this.#ids.has(statement)) {
      const prepared = await this.prepare(source, terms)
      if (Buffer.isBuffer(prepared)) return prepared
      this.adopt(statement, prepared)
    }
    for (const payload of execution.longData) await this.#server.send([this.addressed(payload, statement)], 0)
    await this.ask(
      this.addressed(execution.withTypes(), statement),
      new ResponseReader(terms, 0).read(),
      packet,
    )
    return undefined
  }

  /** A command about a statement, with the server's id for it. No statement has the id 0. */
  addressed(payload: Buffer, statement: Statement): Buffer {
    return withId(payload, this.#ids.get(statement) ?? 0)
  }

  async release(statement: Statement): Promise<void> {
    if (this.#ids.has(statement))
      await this.#server.send([this.addressed(joined(COMMAND.close), statement)], 0)
  }

  close(hasLoggedIn: boolean): void {
    if (hasLoggedIn) void this.#server.send([joined(COMMAND.quit)], 0)
    this.#server.close()
  }
}
