// Replaces a wrapped server's process while its client stays connected. It reads every line, so a session gets one
// only with `--watch` or its first restart.
import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf, UserError } from '../../shared/errors.ts'
import { formatState, plural } from '../../shared/format.ts'
import type { Side } from '../../shared/model.ts'
import { asLine, setAt } from '../protocol/edit.ts'
import { cancellation, CANCELLED_ID, cancelledBy, messagesIn, requestsAmong } from '../protocol/envelope.ts'
import type { Message } from '../protocol/message.ts'
import type { Session } from '../proxy/context.ts'
import type { Keeper, ServerSlot } from '../proxy/server-slot.ts'
import { lastWords, withStderr } from '../proxy/last-words.ts'
import type { ProcessEnding } from '../proxy/spawn.ts'
import { Lines } from './lines.ts'
import { LISTEN, Standing } from './standing.ts'
import { endsSubscription, privateId, Succession } from './succession.ts'
import type { Recalled } from './wire.ts'

const HANDSHAKE_MS = 60_000
const BOUNDARY_MS = 2000
/** With more than this queued, the client's input is paused. */
const QUEUE_BYTES = 8_000_000
const SUPERSEDED = 'A newer restart took over.'
const RESTARTED = 'The server was restarted before it answered. The call may have run in part.'
const NEVER_RAN = 'The session was ended during a restart. The call has not run.'

export class Supervisor implements Keeper {
  readonly #session: Session
  readonly #slot: ServerSlot
  /** Under `--watch`, no exit of the server's ends the session. */
  readonly #isWatching: boolean
  readonly #lines: Record<Side, Lines>
  #state: 'serving' | 'stopping' | 'starting' | 'down' = 'serving'
  #standing = new Standing()
  /** What has passed since this began, until the recording has told what came before. */
  #sinceStart: [Side, Message][] | undefined
  #succession: Succession | undefined
  #queue: Buffer[] = []
  #queuedBytes = 0
  /** The ids of earlier processes' requests, which the client may still answer. */
  readonly #stale = new Set<string>()
  #stderrTail = ''
  /** Of the process in the slot, once it has ended. */
  #ending: ProcessEnding | undefined
  #onEnded = (_cause: string) => {}
  #cause = ''
  #isFull = false
  #turn: Promise<unknown> = Promise.resolve()

  constructor(session: Session, slot: ServerSlot, isWatching: boolean) {
    this.#session = session
    this.#slot = slot
    this.#isWatching = isWatching
    this.#sinceStart = isWatching ? undefined : []
    const { client, server } = slot.isMidLine
    this.#lines = {
      client: new Lines(
        client,
        (line) => this.#fromClient(line),
        (bytes) => this.#toProcess(bytes),
      ),
      server: new Lines(
        server,
        (line) => this.#fromServer(line),
        (bytes) => slot.session.stdout(bytes),
      ),
    }
    slot.keeper = this
  }

  /** Learns what came before it began to read. If that fails, it steps aside with nothing changed. */
  async catchUp(recall: () => Promise<Recalled[]>): Promise<void> {
    if (!this.#sinceStart) return
    try {
      const { client, server } = this.#lines
      for (let waited = 0; (client.isPassing || server.isPassing) && waited < BOUNDARY_MS; waited += 20)
        await sleep(20)
      if (client.isPassing)
        throw new UserError('The client is in the middle of a message. Try again.', 'unavailable')
      const { relay } = this.#session
      const [held, past] = [relay.heldIds(), await recall()]
      if (!this.#sinceStart) return
      this.#standing = new Standing()
      for (const { from, text } of past)
        for (const message of messagesIn(Buffer.from(text), false)) this.#standing.see(from, message)
      // The process has not had these, so they must not be failed: they would run all the same.
      for (const id of [...held, ...relay.heldIds()]) this.#standing.open.delete(id)
      for (const [from, message] of this.#sinceStart) this.#standing.see(from, message)
      this.#sinceStart = undefined
    } catch (error) {
      if (this.#sinceStart && this.#slot.keeper === this) {
        this.#slot.keeper = undefined
        for (const lines of Object.values(this.#lines)) lines.release()
      }
      throw error
    }
  }

  /** Gives how many open calls were failed. One that is still starting is given up for the newer. */
  restart(reason: string): Promise<number> {
    if (this.#state === 'starting') this.#onEnded(SUPERSEDED)
    const done = this.#turn.then(() => this.#replace(reason))
    this.#turn = done.catch(() => {})
    return done
  }

  write(bytes: Buffer): boolean {
    this.#isFull = false
    this.#lines.client.push(bytes)
    return !this.#isFull && this.#queuedBytes < QUEUE_BYTES
  }

  get backlog(): Promise<unknown> | undefined {
    const hasInput = this.#queue.length > 0 || this.#lines.client.hasUnfinished
    return hasInput && this.#isRestarting ? this.#turn : undefined
  }

  leave(): void {
    if (this.#state === 'serving') this.#lines.client.release()
    else if (this.#ending) this.#slot.session.ended(this.#ending)
  }

  stdout(chunk: Buffer): void {
    this.#lines.server.push(chunk)
  }

  stdoutEnded(): void {
    if (this.#endsSession) {
      this.#lines.server.release()
      this.#slot.session.stdoutEnded()
    } else this.#slot.process.stop()
  }

  stderr(chunk: Buffer): void {
    this.#stderrTail = withStderr(this.#stderrTail, chunk)
    this.#slot.session.stderr(chunk)
  }

  drained(): void {
    this.#slot.session.drained()
  }

  ended(ending: ProcessEnding): void {
    this.#ending = ending
    const exit = `The server ended (${formatState({ ending })}).${lastWords(this.#stderrTail)}`
    const cause = ending.reason === 'spawn-failed' ? ending.message : exit
    if (this.#endsSession) {
      if (this.#isRestarting) this.#giveUp()
      this.#lines.server.release()
      this.#slot.session.ended(ending)
    } else {
      this.#lines.server.cut()
      if (this.#state === 'serving') this.#goDown(cause)
    }
    this.#onEnded(cause)
  }

  get #isRestarting(): boolean {
    return this.#state === 'stopping' || this.#state === 'starting'
  }

  get #endsSession(): boolean {
    return this.#slot.isLeaving || (this.#state === 'serving' && !this.#isWatching)
  }

  async #replace(reason: string): Promise<number> {
    const { recorder } = this.#session
    const checkWanted = () => {
      if (this.#slot.isLeaving || (this.#ending && this.#endsSession))
        throw new UserError('This session is ending.', 'unavailable')
    }
    checkWanted()
    recorder.note(`Restarting the server, because ${reason}.`)
    this.#state = 'stopping'
    if (!this.#ending) await new Promise((resolve) => this.#end(resolve))
    checkWanted()
    // A client that is still waiting for its first handshake gets it from the new process.
    for (const [id, request] of this.#standing.open)
      if (request?.method === 'initialize' && this.#standing.open.delete(id))
        this.#queue.unshift(asLine(Buffer.from(request.text)))
    const failed = this.#failOpen(RESTARTED)
    ;[this.#state, this.#ending, this.#stderrTail] = ['starting', undefined, '']
    this.#slot.start()
    const succession = new Succession(this.#session, this.#standing, (line) => this.#toProcess(line))
    this.#succession = succession
    const silence = setTimeout(
      () => this.#onEnded('The server did not answer the handshake in 60 s.'),
      HANDSHAKE_MS,
    )
    const lost = new Promise<string>((resolve) => (this.#onEnded = resolve))
    const cause = await Promise.race([lost, succession.run().then(() => undefined, messageOf)])
    clearTimeout(silence)
    if (cause !== undefined) {
      succession.abandon(cause)
      if (cause === SUPERSEDED) this.#state = 'stopping'
      else if (!this.#slot.isLeaving) this.#goDown(cause)
      if (!this.#ending) this.#end(() => {})
      throw new UserError(`The server did not start again. ${cause}`)
    }
    this.#state = 'serving'
    recorder.note(`The server was restarted.${failed > 0 ? ` ${plural(failed, 'open call')} failed.` : ''}`)
    succession.announce()
    this.#flush()
    return failed
  }

  #end(onEnded: (cause: string) => void): void {
    this.#onEnded = onEnded
    this.#slot.process.stop()
    this.#slot.process.signal('SIGTERM')
  }

  #goDown(cause: string): void {
    this.#state = 'down'
    const until = this.#isWatching
      ? 'It starts again when a watched file changes.'
      : 'Restart it from Sluice.'
    this.#cause = `${cause.replace(/\.?$/, '.')} ${until}`
    this.#session.recorder.note(this.#cause)
    this.#failOpen(this.#cause)
    this.#flush()
  }

  #giveUp(): void {
    this.#lines.server.cut()
    ;[this.#state, this.#cause] = ['down', NEVER_RAN]
    this.#failOpen(RESTARTED)
    this.#flush()
  }

  #failOpen(cause: string): number {
    const { relay, recorder } = this.#session
    const { open, asked } = this.#standing
    const lost = [...open].filter(([, request]) => request?.method !== LISTEN)
    for (const [id] of lost) {
      open.delete(id)
      relay.fail(id, cause)
    }
    for (const id of asked.keys()) {
      this.#stale.add(id)
      recorder.event({ type: 'withdrawn', id })
      const bytes = asLine(cancellation(id, 'The server that asked has ended.'))
      relay.pass({ from: 'server', bytes, isOwn: true })
    }
    asked.clear()
    return lost.length
  }

  #flush(): void {
    this.#queuedBytes = 0
    for (const line of this.#queue.splice(0)) this.#fromClient(line)
    this.drained()
  }

  #toProcess(bytes: Buffer): void {
    if (!this.#slot.process.write(bytes)) this.#isFull = true
  }

  #see(from: Side, messages: Message[]): void {
    for (const message of messages) {
      this.#standing.see(from, message)
      this.#sinceStart?.push([from, message])
    }
  }

  #fromClient(line: Buffer): void {
    const messages = messagesIn(line, false)
    const [answer] = messages.length === 1 && messages[0]?.kind === 'response' ? [messages[0]] : []
    if (answer) {
      if (this.#stale.delete(answer.id)) return
      const ownId = this.#standing.asked.get(answer.id) ?? answer.id
      this.#see('client', messages)
      return this.#toProcess(ownId === answer.id ? line : setAt(line, ['id'], ownId))
    }
    if (this.#state === 'serving') {
      this.#see('client', messages)
      return this.#toProcess(line)
    }
    if (this.#state !== 'down') {
      // The recording showed it as open, but the old process never had it.
      for (const { id } of requestsAmong(messages)) this.#standing.open.delete(id)
      this.#queuedBytes += line.length
      return void this.#queue.push(line)
    }
    for (const message of messages) {
      if (message.kind !== 'request') this.#standing.see('client', message)
      // A client may hang up on a failed ping.
      else if (message.method === 'ping')
        this.#session.relay.answer(Buffer.from(`{"jsonrpc":"2.0","id":${message.id},"result":{}}`))
      else this.#session.relay.fail(message.id, this.#cause)
    }
  }

  #fromServer(line: Buffer): void {
    const messages = messagesIn(line, this.#state === 'serving')
    const [message] = messages.length === 1 ? messages : []
    if (message && this.#succession?.takes(message, line)) return
    if (message && this.#state === 'stopping' && endsSubscription(message, this.#standing)) return
    const { asked } = this.#standing
    const cancelled = message && cancelledBy(message)
    const [alias] = [...asked].find(([known, own]) => own === cancelled && known !== own) ?? []
    if (alias && asked.delete(alias)) return this.#slot.session.stdout(setAt(line, CANCELLED_ID, alias))
    // A new process counts its requests from the start, and a late answer must not be taken for this one's.
    if (message?.kind === 'request' && this.#stale.has(message.id)) {
      const id = privateId()
      asked.set(id, message.id)
      return this.#slot.session.stdout(setAt(line, ['id'], id))
    }
    this.#see('server', messages)
    this.#slot.session.stdout(line)
  }
}
