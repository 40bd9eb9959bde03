// Answers one connection from a mock.
import { createHash } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf } from '../../../shared/errors.ts'
import type { Bytes } from '../../../shared/outgoing/bytes.ts'
import { errorIn } from '../../../shared/outgoing/labels.ts'
import type { Reply } from '../../../shared/outgoing/redis.ts'
import { bufferFrom } from '../bytes.ts'
import { Queue } from '../queue.ts'
import { perService, type Line, type Mocks } from '../tap.ts'
import { isRecorded, usualAnswer } from './chatter.ts'
import type { Call } from './cleaning.ts'
import { Pushes } from './pushes.ts'
import { Reader, SpeaksTls, type Frame } from './reader.ts'
import { Real, sentAs, type Sent } from './real.ts'
import { changesSubscriptions, Muting, Session } from './session.ts'
import { ABANDONED, clientWantsTls } from './troubles.ts'
import { isBytes, isObject, itemsIn, keyword, verbOf, type Command } from './values.ts'
import { encoded } from './writer.ts'

const LONGEST_TIMER_MS = 2 ** 31 - 1
const NOTHING: Reply = { nullArray: true }

/** What the connections to one service have in common during a run. */
interface Shared {
  pushes: Pushes
  /** By SHA-1. The mock may have answered for a script that the real server has never seen. */
  scripts: Map<string, Bytes>
  replayed: WeakSet<Call>
}

interface Answer {
  value: Reply
  /** As the real server sent it. */
  raw?: Buffer[]
  entry?: Call
}

const sharedBy = perService<Shared>((mocks, target) => ({
  pushes: new Pushes(mocks, target),
  scripts: new Map(),
  replayed: new WeakSet(),
}))

/** How long Redis would let it wait for data, if it is a command that waits. */
function patienceMs(command: Command): number | undefined {
  const verb = verbOf(command)
  const time = (at: number, unitMs: number) =>
    Math.min(Math.abs(Number(keyword(command.at(at)))) * unitMs || Infinity, LONGEST_TIMER_MS)
  if (/^B(?:[LR]POP|RPOPLPUSH|LMOVE|ZPOPM(?:IN|AX))$/.test(verb)) return time(-1, 1000)
  if (/^B[LZ]MPOP$/.test(verb)) return time(1, 1000)
  const block = verb.startsWith('XREAD') ? command.map(keyword).indexOf('BLOCK') : -1
  return block < 0 ? undefined : time(block + 1, 1)
}

const failing = (words: string): Answer => ({ value: { error: `ERR ${words}` } })

export class StandIn {
  readonly session = new Session()
  readonly #line: Line
  readonly #mocks: Mocks
  readonly #shared: Shared
  readonly #real: Real | undefined
  readonly #muting = new Muting()
  /** The client's commands, and then what ends the connection. */
  readonly #inbox = new Queue<Frame | (() => void)>()
  readonly #left = new AbortController()
  #transaction: Sent[] = []
  #isBusy = false

  constructor(line: Line, mocks: Mocks) {
    this.#line = line
    this.#mocks = mocks
    this.#shared = sharedBy(mocks, line.target)
    // After the confirmation that came with it, which is given a moment later.
    const pushed = ({ raw }: Frame) => setImmediate(() => this.#write(raw))
    this.#real = mocks.fallsBack ? new Real(line, pushed) : undefined
  }

  serve(): void {
    const { client, tap } = this.#line
    const reader = new Reader('commands', { keepsBytes: this.#mocks.fallsBack })
    const read = (chunk: Buffer) => {
      try {
        for (const frame of reader.read(chunk)) this.#inbox.push(frame)
      } catch (error) {
        const problem = `Protocol error: ${messageOf(error)}`
        client.off('data', read).resume()
        tap.warn(error instanceof SpeaksTls ? clientWantsTls(this.#line) : `redis: ${problem}.`)
        this.#inbox.push(() => client.end(encoded({ error: `ERR ${problem}` }, 2)))
      }
      void this.#work()
    }
    const leave = this.#shared.pushes.join(this)
    client.on('data', read).once('close', () => {
      leave()
      this.#left.abort()
    })
    client.once('end', () => {
      leave()
      this.#left.abort()
      this.#inbox.push(() => client.end())
      void this.#work()
    })
  }

  push(items: Reply[]): void {
    this.#write([encoded({ push: items }, this.session.version)])
  }

  #write(parts: Buffer[]): void {
    const { client } = this.#line
    if (!client.writable) return
    // A pipeline's replies leave together.
    client.cork()
    for (const part of parts) client.write(part)
    process.nextTick(() => client.uncork())
  }

  async #work(): Promise<void> {
    if (this.#isBusy) return
    this.#isBusy = true
    const { client, tap } = this.#line
    try {
      for (let next = this.#inbox.shift(); next; next = this.#inbox.shift())
        if (typeof next === 'function') next()
        else if (!client.writableEnded) await this.#obey(next)
    } catch (error) {
      tap.warn(`redis: ${messageOf(error)}`)
      client.destroy()
    }
    this.#isBusy = false
  }

  async #obey({ value: words, raw, cutFromBytes }: Frame): Promise<void> {
    const command = itemsIn(words).filter(isBytes)
    if (command.length === 0) return
    const { session } = this
    const verb = verbOf(command)
    const isQueued = session.queues(command)
    const isAnswered = this.#muting.isAnswered(command)
    const request = session.requestFor(command, cutFromBytes)
    const call: Call = { protocol: 'redis', target: this.#line.target, request }
    if (this.#real) this.#keepForReal({ command, raw }, isQueued)
    const answer = await (isQueued ? this.#queue(call) : this.#answer(call, raw))
    if (!answer) return void this.#line.client.end()
    const { value, entry } = answer
    const failed = errorIn(value) !== undefined
    const subscribes = !failed && !isQueued && changesSubscriptions(command)
    session.follow(command, { failed, ran: Array.isArray(value), cutFromBytes })
    if (!isQueued && (!answer.raw || verb === 'EXEC')) this.#real?.note(command)
    if (subscribes) for (const confirmation of session.subscribe(command)) this.push(confirmation)
    else if (isAnswered) this.#write(answer.raw ?? [encoded(value, session.version)])
    if (verb === 'QUIT') this.#line.client.end()
    this.#shared.pushes.advance(entry, subscribes || verb === 'CLIENT TRACKING')
  }

  #keepForReal(sent: Sent, isQueued: boolean): void {
    const { command } = sent
    const verb = verbOf(command)
    if (isQueued) this.#transaction.push(sent)
    else if (!this.session.isInTransaction) this.#transaction = []
    const script = verb === 'SCRIPT LOAD' ? command[2] : /^EVAL(?:_RO)?$/.test(verb) ? command[1] : undefined
    if (script) this.#shared.scripts.set(createHash('sha1').update(bufferFrom(script)).digest('hex'), script)
  }

  /** The transaction is matched as a whole, at its `EXEC`. */
  #queue(call: Call): Answer {
    const entry = this.#mocks.take(call)
    const error = entry?.response?.error
    return { value: error === undefined ? { status: 'QUEUED' } : { error }, entry }
  }

  /** Undefined ends the connection. */
  async #answer(call: Call, raw: Buffer[]): Promise<Answer | undefined> {
    const { command } = call.request
    const entry = isRecorded(command) ? this.#mocks.take(call) : undefined
    const usual = verbOf(command).endsWith('UNSUBSCRIBE')
      ? null
      : usualAnswer(command, this.session, this.#mocks.factsOf(this.#line.service))
    // The shape of an answer to `PING` depends on the connection that asks.
    const recorded = verbOf(command) === 'PING' ? entry?.response?.error : entry?.response
    if (usual !== undefined && recorded === undefined) return { value: usual }
    if (entry) return this.#replay(entry, command)
    const missed = this.#mocks.miss(call)
    return this.#real ? this.#forward(this.#real, call, raw, missed) : failing(missed)
  }

  async #replay(entry: Call, command: Command): Promise<Answer | undefined> {
    const { response, failure } = entry
    const isRepeat = this.#shared.replayed.has(entry)
    this.#shared.replayed.add(entry)
    if (!response && failure !== ABANDONED) return undefined
    const { error, reply = error === undefined ? null : { error } } = response ?? { reply: NOTHING }
    const isEmpty = reply === null || (isObject(reply) && 'nullArray' in reply)
    const waitMs = patienceMs(command)
    if (waitMs === undefined && !response)
      return { ...failing(`Sluice: ${ABANDONED} So no reply was recorded.`), entry }
    // Once the recording has run out, a worker's loop waits as it would for an empty queue, and does not spin.
    if (waitMs !== undefined && isEmpty && (isRepeat || !response)) {
      this.#shared.pushes.advance(entry, false)
      if (!(await sleep(waitMs, true, { signal: this.#left.signal }).catch(() => false))) return undefined
    }
    return { value: reply, entry }
  }

  async #forward(real: Real, call: Call, raw: Buffer[], missed: string): Promise<Answer> {
    const sent = { command: call.request.command, raw }
    const isTransaction = verbOf(sent.command) === 'EXEC' && this.session.isInTransaction
    const commands = isTransaction ? [sentAs(['MULTI']), ...this.#transaction, sent] : [sent]
    const loads = commands.flatMap(({ command }) => {
      const script =
        verbOf(command).startsWith('EVALSHA') && this.#shared.scripts.get(keyword(command[1]).toLowerCase())
      return script ? sentAs(['SCRIPT', 'LOAD', script]) : []
    })
    // A command that waits must not take data for a client that has left.
    const { signal } = this.#left
    const waits = patienceMs(sent.command) !== undefined
    if (waits && signal.aborted) return failing(missed)
    const hangUp = () => waits && real.close()
    signal.addEventListener('abort', hangUp)
    try {
      return (await real.ask([...loads, ...commands], this.session)) ?? { value: null }
    } catch (error) {
      // A client that leaves a waiting command has ended it itself.
      if (!(waits && signal.aborted)) {
        this.#line.tap.warn(`redis: ${messageOf(error)}`)
        this.#mocks.strand(call, messageOf(error))
      }
      return failing(`${missed} (${messageOf(error)})`)
    } finally {
      signal.removeEventListener('abort', hangUp)
    }
  }
}
