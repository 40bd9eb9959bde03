// Passes a connection to the real server unchanged, and tells the witness what is said on it.
import { messageOf } from '../../../shared/errors.ts'
import { errorIn } from '../../../shared/outgoing/labels.ts'
import type { RedisRequest, Reply } from '../../../shared/outgoing/redis.ts'
import { reachServer, relay, type Follower, type Side } from '../relay.ts'
import type { Line } from '../tap.ts'
import { factsIn, isRecorded } from './chatter.ts'
import type { Call } from './cleaning.ts'
import { Pairing, type Asked } from './pairing.ts'
import { withoutPasswords } from './passwords.ts'
import { Reader, SpeaksTls, type Frame } from './reader.ts'
import { changesSubscriptions } from './session.ts'
import { ABANDONED, clientWantsTls, DROPPED, serverWantsTls } from './troubles.ts'
import { isBytes, itemsIn, responseOf, verbOf } from './values.ts'

/** After these the server sends what is no RESP. */
const REPLICATES = /^P?SYNC$/
/** A Redis without TLS takes a handshake for the start of a line, and waits for its end. */
const HANDSHAKE_WAIT_MS = 3000

class Watcher implements Follower {
  readonly #hasSpoken = { client: false, server: false }
  readonly #line: Line
  readonly #pairing = new Pairing()
  readonly #readers = { client: new Reader('commands'), server: new Reader('replies') }
  readonly #unanswered = new WeakMap<Asked, (failure: string) => void>()
  /** As the commands so far will leave it, whereas the session follows the replies. */
  #sendsTransaction = false
  #hasEnded = false

  constructor(line: Line) {
    this.#line = line
  }

  see(side: Side, chunk: Buffer): void {
    this.#hasSpoken[side] = true
    if (this.#hasEnded) return
    const line = this.#line
    try {
      for (const frame of this.#readers[side].read(chunk))
        if (side === 'client') this.#ask(frame)
        else this.#hear(frame)
    } catch (error) {
      const isTls = error instanceof SpeaksTls
      const tls = side === 'client' ? clientWantsTls(line) : `redis: ${serverWantsTls(line)}`
      const lost = `Sluice cannot read the ${side === 'client' ? 'commands' : 'replies'} of a connection to ${line.target}: ${messageOf(error)}.`
      line.tap.warn(isTls ? tls : `redis: ${lost} The rest of it is passed on unrecorded.`)
      if (isTls) setTimeout(() => this.#hasSpoken.server || line.client.destroy(), HANDSHAKE_WAIT_MS).unref()
      this.#end(lost)
    }
  }

  closed(side: Side): void {
    const { client, server } = this.#hasSpoken
    if (side === 'server' && !this.#hasEnded && client && !server)
      this.#line.tap.warn(`redis: ${serverWantsTls(this.#line)}`)
    this.#end(side === 'client' ? ABANDONED : DROPPED)
  }

  #end(failure: string): void {
    this.#hasEnded = true
    for (const asked of this.#pairing.end()) this.#unanswered.get(asked)?.(failure)
  }

  #begin(request: RedisRequest): (whole: Omit<Call, 'protocol' | 'target'>) => void {
    const { target, tap } = this.#line
    const finish = tap.witness?.begin(withoutPasswords({ protocol: 'redis', target, request }))
    return (whole) => finish?.(withoutPasswords({ protocol: 'redis', target, ...whole }))
  }

  #ask({ value, cutFromBytes }: Frame): void {
    const command = itemsIn(value).filter(isBytes)
    if (command.length === 0) return
    const { session } = this.#pairing
    const verb = verbOf(command)
    if (REPLICATES.test(verb)) throw new Error('it replicates the server')
    if (/^(?:MULTI|EXEC|DISCARD|RESET)$/.test(verb)) this.#sendsTransaction = verb === 'MULTI'
    const request = () => session.requestFor(command, cutFromBytes)
    const isCall = isRecorded(command)
    // A queued command is a part of its `EXEC`, unless Redis turns out not to queue it.
    let finish = isCall && !this.#sendsTransaction ? this.#begin(request()) : undefined
    const asked: Asked = {
      command,
      cutFromBytes,
      answered: (frame) => {
        const failed = errorIn(frame?.value) !== undefined
        if (verb === 'HELLO' && frame)
          this.#line.tap.witness?.learn?.(this.#line.service, factsIn(frame.value))
        if (isCall && (failed || !session.queues(command))) finish ??= this.#begin(request())
        const count = changesSubscriptions(command) ? itemsIn(frame?.value)[2] : undefined
        const response = count === undefined ? (frame ? responseOf(frame) : {}) : { reply: count }
        finish?.({ request: request(), response })
      },
    }
    this.#unanswered.set(asked, (failure) => finish?.({ request: request(), failure }))
    this.#pairing.send(asked)
  }

  #hear(frame: Frame): void {
    const items: Reply[] = this.#pairing.receive(frame) ?? []
    const command = items.slice(0, -1)
    if (command.length === 0 || !command.every(isBytes)) return
    const request = { command, pushed: true }
    this.#begin(request)({ request, response: responseOf({ ...frame, value: items.at(-1) ?? null }) })
  }
}

export async function watch(line: Line): Promise<void> {
  const server = await reachServer(line)
  if (server) relay(line, server, new Watcher(line))
}
