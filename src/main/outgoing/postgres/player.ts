// Answers a client's steps from a mock, as a server would, and gives misses to the real one if there is one.
import { serialize } from 'pg-protocol'
import { messageOf } from '../../../shared/errors.ts'
import type { Exchange } from '../../../shared/outgoing/exchange.ts'
import type {
  PostgresReport,
  PostgresRequest,
  PostgresResponse,
  PostgresResult,
} from '../../../shared/outgoing/postgres.ts'
import type { Line, Mocks } from '../tap.ts'
import { columnsMessage, reportMessage } from './answers.ts'
import { asSent, drained, flushed, withItsStatement, type Fallback, type Question } from './fallback.ts'
import * as playback from './playback.ts'
import { afterError, effectOf, type Status } from './session.ts'
import { cursorRequest, isEmpty, requestOf, type Step, type StepOf } from './steps.ts'
import { message } from './wire.ts'

/** `internal_error`, which no client takes as a reason to prepare again and retry. */
const MISS_CODE = 'XX000'
/** Fails the real server's transaction, so that it keeps nothing that the client believes to be undone. */
const FAILING_SQL = "SELECT 'Sluice replayed an error'::int"
const EMPTY: PostgresResponse = { results: [] }

type Entry = Exchange<'postgres'>

interface Portal {
  sql: string
  response: PostgresResponse
  formats: number[]
  /** How many rows the client has had. */
  fetched: number
  hasRun: boolean
  entry?: Entry
}

/** Ends a step with an error for the client. */
class Refusal extends Error {
  readonly report: PostgresReport

  constructor(report: PostgresReport) {
    super(report.message)
    this.report = report
  }
}

export interface Seat {
  line: Line
  mocks: Mocks
  processId: number
  steps: AsyncIterator<Step, void>
  fallback?: Fallback
  /** Why there is no fallback, though one was asked for. */
  whyNoServer?: string
  /** The first entry that ran this SQL, with any parameters. */
  runOf(sql: string): Entry | undefined
}

export class Player {
  readonly #seat: Seat
  readonly #portals = new Map<string, Portal | 'real'>()
  #status: Status = 'I'
  #isSkipping = false
  /** The real server has had steps since the last Sync. */
  #owesSync = false
  #unread: Step | undefined
  /** The one being played, to name if it is faulty. */
  #entry: Entry | undefined

  constructor(seat: Seat) {
    this.#seat = seat
  }

  /** Until either side ends the connection. */
  async play(): Promise<void> {
    const { client } = this.#seat.line
    for (
      let step = await this.#next();
      step && step.kind !== 'end' && client.writable;
      step = await this.#next()
    ) {
      if (this.#isSkipping && step.kind !== 'sync') continue
      if (step.kind === 'login') await this.#real?.send(asSent(step.source))
      else {
        await this.#real?.answer()
        await this.#answer(step).catch((error: unknown) => this.#refuse(step, error))
      }
      await drained(client)
    }
  }

  get #real(): Fallback | undefined {
    return this.#seat.fallback?.isGone ? undefined : this.#seat.fallback
  }

  get #whyGone(): string {
    const { fallback, whyNoServer = '' } = this.#seat
    return fallback?.whyGone ?? whyNoServer
  }

  async #next(): Promise<Step | undefined> {
    const step = this.#unread ?? (await this.#seat.steps.next()).value
    this.#unread = undefined
    return step ?? undefined
  }

  #send(...messages: Buffer[]): void {
    const { client } = this.#seat.line
    if (client.writable) client.write(Buffer.concat(messages))
  }

  #ready(): void {
    this.#setStatus(this.#status)
    this.#send(message('Z', Buffer.from(this.#status)))
  }

  #setStatus(status: Status): void {
    this.#status = status
    if (status === 'I') this.#portals.clear()
  }

  async #refuse({ kind }: Step, error: unknown): Promise<void> {
    const report = error instanceof Refusal ? error.report : this.#unplayable(error)
    this.#send(reportMessage('E', report))
    if (this.#status === 'T' || this.#owesSync) await this.#runUnseen(FAILING_SQL)
    this.#status = afterError(this.#status)
    if (report.severity === 'FATAL' || report.severity === 'PANIC') this.#seat.line.client.destroySoon()
    else if (kind === 'query' || kind === 'function') this.#ready()
    else this.#isSkipping = true
  }

  #unplayable(error: unknown): PostgresReport {
    const why = messageOf(error)
    return {
      code: MISS_CODE,
      message: this.#entry ? this.#seat.mocks.reject(this.#entry, why) : `Sluice: ${why}.`,
    }
  }

  async #answer(step: Step): Promise<void> {
    if (step.kind === 'query') await this.#query(step)
    else if (step.kind === 'prepare') await this.#prepare(step)
    else if (step.kind === 'bind') await this.#bind(step)
    else if (step.kind === 'describe') await this.#describe(step)
    else if (step.kind === 'execute') await this.#execute(step)
    else if (step.kind === 'function')
      await this.#miss({ sql: '(a fast-path call)' }, { bytes: [asSent(step.source)], until: 'Z' })
    else if (step.kind === 'close') {
      const isReal = step.portal !== undefined && this.#portals.get(step.portal) === 'real'
      if (step.portal !== undefined) this.#portals.delete(step.portal)
      if (isReal && this.#real) await this.#ask(flushed(step.source, '3'))
      else this.#send(message('3'))
    } else if (step.kind === 'sync') {
      this.#isSkipping = false
      if (this.#owesSync && this.#real) await this.#ask({ bytes: [serialize.sync()], until: 'Z' })
      else this.#ready()
    }
  }

  #call(request: PostgresRequest): Entry {
    return { protocol: 'postgres', target: this.#seat.line.target, request }
  }

  #take(request: PostgresRequest): PostgresResponse | undefined {
    const { mocks, line } = this.#seat
    const entry = (this.#entry = mocks.take<'postgres'>(this.#call(request)))
    // A client rolls back after a miss, which the recording had no cause to do.
    if (!entry && this.#status === 'E' && !this.#real && /^\s*rollback\b/i.test(request.sql))
      return { results: [{ tag: 'ROLLBACK' }] }
    if (!entry) return undefined
    if (!entry.response) line.client.destroySoon()
    if (entry.response?.results?.some(({ tag }) => tag === 'LISTEN'))
      line.tap.warn('postgres: LISTEN is replayed, but notifications that came between statements are not.')
    return entry.response ?? EMPTY
  }

  async #miss(request: PostgresRequest, question: Question): Promise<void> {
    const words = this.#seat.mocks.miss(this.#call(request))
    if (this.#real) return this.#ask(question)
    if (!this.#seat.mocks.fallsBack) throw new Refusal({ code: MISS_CODE, message: words })
    const gone = `A miss was not sent on. ${this.#whyGone}`
    this.#seat.line.tap.warn(`postgres: ${gone}`)
    this.#seat.mocks.strand(this.#call(request), gone)
    throw new Refusal({ code: MISS_CODE, message: `${words} ${gone}` })
  }

  async #ask(question: Question): Promise<void> {
    const real = this.#real
    if (!real) throw new Refusal({ code: '08006', message: `Sluice: ${this.#whyGone}` })
    real.ask(question)
    let ending = await real.answer()
    while (real.isCopyingIn) {
      const step = await this.#next()
      if (!step) return
      if (!real.isCopyingIn) this.#unread = step
      else if (step.kind === 'copyData') await real.send(asSent(step.source))
      else if (step.kind !== 'sync' && step.kind !== 'flush') {
        real.isCopyingIn = false
        await real.send(Buffer.concat([asSent(step.source), serialize.flush()]))
      }
      ending = await real.answer()
    }
    this.#owesSync = ending?.type !== 'Z'
    if (ending?.type === 'Z') this.#setStatus(ending.body.toString() as Status)
    else if (ending?.type === 'E') this.#isSkipping = true
  }

  async #runUnseen(sql: string): Promise<void> {
    this.#real?.ask({ bytes: [serialize.query(sql)], until: 'Z', hidden: 'CENSZ' })
    await this.#real?.answer()
  }

  /** Runs it on the real server too. Before a Sync, a simple query would commit what the client may yet fail. */
  async #share(sql: string): Promise<void> {
    if (!this.#owesSync || !this.#real) return this.#runUnseen(sql)
    const { parse, bind, execute, flush } = serialize
    if (!this.#isSkipping)
      await this.#ask({
        bytes: [parse({ text: sql }), bind(), execute(), flush()],
        until: 'CE',
        hidden: '12CNS',
      })
  }

  /** All that follows a call's results. */
  async #conclude(sql: string, response: PostgresResponse): Promise<void> {
    // The entry ended the connection, so it must not commit anything.
    if (!this.#seat.line.client.writable) return
    const { status, shared } = effectOf(sql, response, this.#status)
    this.#status = status
    for (const statement of shared) await this.#share(statement)
    this.#send(playback.newsMessages(response, this.#seat.processId))
    if (response.error) throw new Refusal(response.error)
  }

  /** The data is not compared, since the entry was chosen before it came. */
  async #swallowCopy(): Promise<void> {
    for (let step = await this.#next(); step; step = await this.#next()) {
      if (step.kind === 'copyData' || step.kind === 'sync' || step.kind === 'flush') continue
      const failure = step.kind === 'copyEnd' ? step.failure : 'the client sent something else than data'
      if (failure === undefined) return
      throw new Refusal({ code: '57014', message: `COPY from stdin failed: ${failure}` })
    }
  }

  /** Sends a result's rows from one on, and its end. */
  async #finish(
    result: PostgresResult,
    { sql, response, formats, fetched }: Omit<Portal, 'hasRun'>,
  ): Promise<void> {
    const { copy, rows = [], unfinished } = result
    this.#send(copy ? playback.copyMessages(copy) : playback.rowMessages(result, formats, fetched))
    if (copy?.direction === 'in') await this.#swallowCopy()
    if (unfinished && !response.error)
      throw new Error('the client wants more rows than it fetched when recorded')
    if (unfinished) return
    if (copy?.direction === 'out') this.#send(message('c'))
    this.#send(playback.completeMessage(result, sql, rows.length - fetched))
  }

  async #query(step: StepOf<'query'>): Promise<void> {
    const { sql } = step.statement
    const response = isEmpty(step.statement) ? EMPTY : this.#take(requestOf(step))
    if (!response) return this.#miss(requestOf(step), { bytes: [asSent(step.source)], until: 'Z' })
    this.#send(response === EMPTY ? message('I') : playback.noticeMessages(response))
    for (const result of response.results ?? (response.error ? [] : [{}])) {
      // Only a binary cursor gives binary values here.
      const formats = result.columns?.map(({ binary }) => Number(binary ?? false)) ?? []
      if (result.columns) this.#send(columnsMessage(result.columns, formats))
      await this.#finish(result, { sql, response, formats, fetched: 0 })
    }
    await this.#conclude(sql, response)
    this.#ready()
  }

  async #prepare(step: StepOf<'prepare'>): Promise<void> {
    const { statement, parses, describes } = step
    const own = isEmpty(statement) ? EMPTY : this.#take(requestOf(step))
    if (own?.error) throw new Refusal(own.error)
    // Which statements a client prepares may depend on how its pool shared them out.
    const run = own?.parameterTypes ? undefined : this.#seat.runOf(statement.sql)
    if (!own && !run) return this.#miss(requestOf(step), withItsStatement(step))
    this.#entry ??= run
    if (parses) this.#send(playback.noticeMessages(own ?? EMPTY), message('1'))
    if (!describes) return
    const types = own?.parameterTypes ?? playback.likelyParameterTypes(statement)
    statement.parameterTypes = types
    const columns = (run?.response ?? own)?.results?.[0]?.columns
    this.#send(playback.parameterTypesMessage(types), columnsMessage(columns))
  }

  async #bind(step: StepOf<'bind'>): Promise<void> {
    const { sql } = step.statement
    const response = isEmpty(step.statement) ? EMPTY : this.#take(requestOf(step))
    if (!response) {
      if (this.#real) this.#portals.set(step.portal, 'real')
      return this.#miss(requestOf(step), withItsStatement(step))
    }
    if (step.parses) this.#send(message('1'))
    if (response.error && !response.results?.length) {
      this.#send(playback.noticeMessages(response))
      return this.#conclude(sql, response)
    }
    const formats = step.resultFormats
    this.#portals.set(step.portal, { sql, response, formats, fetched: 0, hasRun: false, entry: this.#entry })
    this.#send(message('2'))
  }

  async #describe({ portal: name, source }: StepOf<'describe'>): Promise<void> {
    const portal = this.#portals.get(name)
    if (portal === 'real') return this.#ask(flushed(source, 'Tn'))
    const response = portal?.response ?? this.#take(cursorRequest(name))
    if (!response) return this.#miss(cursorRequest(name), flushed(source, 'Tn'))
    if (!portal && response.error) throw new Refusal(response.error)
    this.#send(columnsMessage(response.results?.[0]?.columns, portal?.formats))
  }

  async #execute({ portal: name, limit, source }: StepOf<'execute'>): Promise<void> {
    const portal = this.#portals.get(name)
    if (portal === 'real' || (!portal && this.#real)) return this.#ask(flushed(source, 'CIs'))
    if (!portal) throw new Refusal({ code: '34000', message: `portal "${name}" does not exist` })
    const { sql, response, formats, fetched, hasRun } = portal
    this.#entry = portal.entry
    if (response === EMPTY) return this.#send(message('I'))
    const result = response.results?.[0] ?? {}
    const count = result.rows?.length ?? 0
    if (!hasRun) this.#send(playback.noticeMessages(response))
    portal.hasRun = true
    if (limit > 0 && fetched + limit <= count) {
      portal.fetched += limit
      return this.#send(playback.rowMessages(result, formats, fetched, portal.fetched), message('s'))
    }
    await this.#finish(result, portal)
    portal.fetched = count
    await this.#conclude(sql, response)
  }
}
