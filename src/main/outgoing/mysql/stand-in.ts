// Serves a connection from a mock, with the real server behind it or without.
import { messageOf } from '../../../shared/errors.ts'
import type { MysqlRequest, MysqlResult } from '../../../shared/outgoing/mysql.ts'
import { isCut, MOST_KEPT_BYTES } from '../bytes.ts'
import { withoutPasswords } from '../sql-dialect.ts'
import type { Line, Mocks } from '../tap.ts'
import {
  cursorOver,
  fieldsOf,
  preparedPayloads,
  responsePayloads,
  type Cursor,
  type Entry,
} from './answers.ts'
import { Channel } from './channel.ts'
import { CAN, COMMAND } from './codes.ts'
import { endPayload, errorPayload, okPayload, refusal, stateAfter } from './endings.ts'
import { Fallback, ServerGone } from './fallback.ts'
import {
  greetingFrom,
  insistedOn,
  OPAQUE,
  PASSWORD_IS_KNOWN,
  readGreeting,
  readLogin,
  type Login,
} from './handshake.ts'
import { insists, leftBeforeLogin } from './notices.ts'
import { nextReply, ResponseReader, skipList } from './replies.ts'
import { Session, type Command, type Statement } from './session.ts'
import { isCall, placeholdersIn, sharedOf } from './sql-text.ts'
import { StatementIndex } from './statements.ts'
import { bytesOf, joined, LARGEST_PACKET, sequenceAfter, type Packet } from './wire.ts'

const UNKNOWN_STATEMENT = { code: '1243', message: 'Unknown prepared statement handler' }
const NO_CURSOR = { code: '1421', message: 'The statement has no open cursor' }

let lastConnectionId = 0

type Call = Extract<Command, { request: MysqlRequest }>
/** Payloads for the client. There are none if the command takes no answer, or the real server gave it. */
type Answer = Buffer[] | void

/** The recorded call got no answer, because its connection ended. */
class RecordedFailure extends Error {}

export async function standIn(line: Line, mocks: Mocks): Promise<void> {
  const { tap, target } = line
  const client = new Channel(line.client)
  const reached = mocks.fallsBack ? await Fallback.open(line, client).catch(messageOf) : undefined
  const real = reached instanceof Fallback ? reached : undefined
  let hasLoggedIn = false
  try {
    const facts = mocks.factsOf(line.service)
    const offer = real?.offer ?? greetingFrom(facts, ++lastConnectionId)
    await client.send([offer], 0)
    const first = await client.next()
    if (!first) return tap.warn(leftBeforeLogin(target))
    const opaque = insistedOn(first.payload)
    if (opaque) {
      tap.warn(`mysql: ${insists(target, opaque)}`)
      return await client.send([refusal(`Sluice: ${insists(target, opaque)}`)], sequenceAfter(first))
    }
    const login = readLogin(first.payload, readGreeting(offer, OPAQUE).greeting)
    if (!real) await client.send(welcome(login, { status: facts.status }), sequenceAfter(first))
    else if (!(await real.logIn(first))) return
    hasLoggedIn = true
    await new StandIn(line, mocks, client, login, reached).serve()
  } catch (error) {
    if (!(error instanceof RecordedFailure))
      tap.warn(`mysql: A connection to ${target} was closed: ${messageOf(error)}`)
  } finally {
    real?.close(hasLoggedIn)
    client.close()
  }
}

/** Any user and any password will do. */
const welcome = ({ awaitsVerdict, terms }: Login, state: MysqlResult) => [
  ...(awaitsVerdict ? [PASSWORD_IS_KNOWN] : []),
  okPayload(state, terms),
]

class StandIn {
  readonly #line: Line
  readonly #mocks: Mocks
  readonly #index: StatementIndex
  readonly #client: Channel
  readonly #session: Session
  readonly #cursors = new WeakMap<Statement, Cursor>()
  /** The commands that prepared them. */
  readonly #sources = new WeakMap<Statement, Buffer>()
  readonly #freshState: MysqlResult
  /** The status of the last result, for the answers that no entry gives. */
  #state: MysqlResult
  #real: Fallback | undefined
  #whyNoServer: string | undefined
  #lastStatementId = 0

  /** `reached` is the real server, or why it is not there. */
  constructor(line: Line, mocks: Mocks, client: Channel, login: Login, reached?: Fallback | string) {
    this.#line = line
    this.#mocks = mocks
    this.#index = StatementIndex.of(mocks, line.target)
    this.#client = client
    this.#session = new Session(login, mocks.fallsBack ? LARGEST_PACKET : MOST_KEPT_BYTES)
    this.#state = this.#freshState = { status: mocks.factsOf(line.service).status }
    if (typeof reached === 'string') this.#whyNoServer = reached
    else this.#real = reached
  }

  async serve(): Promise<void> {
    for (let packet = await this.#client.next(); packet; packet = await this.#client.next()) {
      // It could be a round of a login, and must not be taken for SQL.
      if (packet.sequence !== 0) throw new Error('The client sent a packet out of order.')
      const command = this.#session.read(packet)
      if (command.kind === 'quit') return
      const answer = await this.#answer(command, packet)
      if (answer) await this.#client.send(answer, sequenceAfter(packet))
    }
  }

  async #answer(command: Command, packet: Packet): Promise<Answer> {
    const { terms } = this.#session
    const { payload } = packet
    const passedOn = (reading = nextReply()) => this.#withServer((real) => real.ask(payload, reading, packet))
    if ('statement' in command && command.kind !== 'fetch') this.#cursors.delete(command.statement)
    switch (command.kind) {
      case 'query':
      case 'execute':
        return this.#call(command, packet)
      case 'prepare':
        return this.#prepare(command.request, payload)
      case 'fetch': {
        const { statement, rowCount } = command
        const cursor = this.#cursors.get(statement)
        if (cursor) return this.#playing(cursor.entry, () => cursor.fetch(rowCount))
        const asked = await this.#withServer((real) =>
          real.ask(real.addressed(payload, statement), skipList(), packet),
        )
        return asked ? undefined : [errorPayload(NO_CURSOR)]
      }
      case 'close':
        return this.#real?.release(command.statement)
      case 'resetStatement':
        await this.#withServer((real) => real.ask(real.addressed(payload, command.statement), nextReply()))
        return [okPayload(this.#state, terms)]
      case 'changeUser':
        if (this.#real && !(await this.#real.logIn(packet))) return
        this.#session.restart(command.login)
        this.#state = this.#freshState
        return this.#real ? undefined : welcome(command.login, this.#state)
      case 'reset':
        this.#session.restart()
        this.#state = this.#freshState
        return (await passedOn()) ? undefined : [okPayload(this.#state, terms)]
      case 'ping':
        return (await passedOn()) ? undefined : [okPayload(this.#state, terms)]
      case 'setOption':
        return (await passedOn()) ? undefined : [endPayload(this.#state, terms)]
      // Only an interactive client asks, to complete names.
      case 'fieldList':
        return [endPayload(this.#state, terms)]
      case 'unknownStatement':
        return [errorPayload(UNKNOWN_STATEMENT)]
      case 'administration':
      case 'unknown':
        if (command.kind === 'administration' && (await passedOn())) return
        return [this.#refuse(`A mock cannot answer MySQL's command number ${payload[0]}.`)]
      case 'quit':
      case 'unanswered':
        return
    }
  }

  /** Gives nothing if there is no real server, or no longer one. */
  async #withServer<Outcome>(
    act: (real: Fallback) => Promise<Outcome>,
  ): Promise<{ outcome: Outcome } | undefined> {
    try {
      return this.#real && { outcome: await act(this.#real) }
    } catch (error) {
      if (!(error instanceof ServerGone)) throw error
      this.#real = undefined
      this.#whyNoServer = error.message
      this.#line.tap.warn(`mysql: ${error.message}`)
      return undefined
    }
  }

  #exchangeOf(request: MysqlRequest): Entry {
    return withoutPasswords({ protocol: 'mysql', target: this.#line.target, request })
  }

  #refuse(words: string): Buffer {
    this.#line.tap.warn(`mysql: ${words}`)
    return refusal(`Sluice: ${words}`)
  }

  #playing(entry: Entry, play: () => Buffer[]): Buffer[] {
    try {
      return play()
    } catch (error) {
      return [refusal(this.#mocks.reject(entry, messageOf(error)))]
    }
  }

  /** For a miss that no real server has answered. */
  #failed(call: Entry, words: string): Buffer[] {
    const why = this.#whyNoServer
    if (why === undefined) return [refusal(words)]
    this.#line.tap.warn(`mysql: ${why}`)
    this.#mocks.strand(call, why)
    return [refusal(`${words} ${why}`)]
  }

  async #call(command: Call, packet: Packet): Promise<Answer> {
    const call = this.#exchangeOf(command.request)
    const entry = this.#index.take(call)
    if (entry) {
      await this.#withServer((real) => this.#share(real, command, entry, packet))
      return this.#replay(entry, command)
    }
    const words = this.#mocks.miss(call)
    const sent = await this.#withServer((real) => this.#send(real, command, packet.payload, packet))
    return sent ? sent.outcome && [sent.outcome] : this.#failed(call, words)
  }

  /** A later miss must find the real session as the program believes it to be, above all in its transaction. */
  async #share(real: Fallback, command: Call, { response }: Entry, { payload }: Packet): Promise<void> {
    if (!response) return
    const { isWhole, statements } = sharedOf(command.request.sql, response)
    if (isWhole) await this.#send(real, command, payload)
    const { terms } = this.#session
    const noAttributes = terms.can & CAN.queryAttributes ? [0, 1] : []
    for (const sql of isWhole ? [] : statements)
      await real.ask(
        joined(COMMAND.query, ...noAttributes, bytesOf(sql)),
        new ResponseReader(terms, 0).read(),
      )
  }

  /** Gives the error for the client, if the real server could not even prepare it. */
  async #send(real: Fallback, command: Call, payload: Buffer, packet?: Packet): Promise<Buffer | undefined> {
    const { terms } = this.#session
    if (command.kind === 'execute') {
      const { statement, execution } = command
      return real.execute(statement, this.#sources.get(statement) ?? payload, execution, terms, packet)
    }
    const reader = new ResponseReader(terms, 0)
    await real.ask(payload, reader.read(), packet)
    if (!reader.response.error) this.#session.succeeded(command.request)
    return undefined
  }

  #replay(entry: Entry, command: Call): Buffer[] {
    const { terms } = this.#session
    const { response } = entry
    if (!response) throw new RecordedFailure()
    return this.#playing(entry, () => {
      const isExecution = command.kind === 'execute'
      const cursor = isExecution && command.execution.wantsCursor ? cursorOver(entry, terms) : undefined
      const payloads = cursor?.opening ?? responsePayloads(entry, terms, isExecution)
      if (isExecution && cursor) this.#cursors.set(command.statement, cursor)
      const { results, error } = response
      const last = results?.at(-1)
      if (last) this.#state = stateAfter(last)
      if (!error) this.#session.succeeded(command.request)
      return payloads
    })
  }

  /** One that the mock lacks is prepared all the same, so that its miss is reported with its parameters. */
  async #prepare(request: MysqlRequest, payload: Buffer): Promise<Buffer[]> {
    const { terms } = this.#session
    const { sql } = request
    const call = this.#exchangeOf(request)
    const entries = isCut(call) ? [] : this.#index.upcoming(call)
    const refused = entries[0]?.response?.atPrepare && this.#index.take(call)
    if (refused) return this.#replay(refused, { kind: 'prepare', request })
    const asked =
      entries.length > 0 ? undefined : await this.#withServer((real) => real.prepare(payload, terms))
    const prepared = asked?.outcome
    if (Buffer.isBuffer(prepared)) {
      this.#mocks.miss(call)
      return [prepared]
    }
    if (!prepared && isCut(call)) return this.#failed(call, this.#mocks.miss(call))
    const { parameterCount, fields } = prepared ?? this.#describe(sql, entries)
    if (parameterCount > 0xffff) return [refusal('Sluice: The statement has too many placeholders.')]
    const statement = this.#session.prepared(++this.#lastStatementId, request, parameterCount, fields)
    this.#sources.set(statement, payload)
    if (prepared) this.#real?.adopt(statement, prepared)
    return preparedPayloads(statement, this.#state, terms)
  }

  #describe(sql: string, entries: Entry[]): Pick<Statement, 'parameterCount' | 'fields'> {
    const { parameters, batchRows } = entries.find(({ request }) => request.parameters)?.request ?? {}
    const parameterCount = parameters ? Math.ceil(parameters.length / (batchRows || 1)) : placeholdersIn(sql)
    const entry = isCall(sql) ? undefined : entries.find(({ response }) => response?.results?.length)
    const result = entry?.response?.results?.[0]
    try {
      return { parameterCount, fields: entry && result ? fieldsOf(entry, result, this.#session.terms) : [] }
    } catch {
      // Executing it says what is wrong with the entry.
      return { parameterCount, fields: [] }
    }
  }
}
