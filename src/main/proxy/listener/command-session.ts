import { formatState } from '../../../shared/format.ts'
import { asLine, setAt } from '../../protocol/edit.ts'
import {
  bytesOf,
  cancellation,
  CANCELLED_ID,
  cancelledBy,
  errorCodeOf,
  requestsAmong,
} from '../../protocol/envelope.ts'
import { MAX_FRAME_BYTES } from '../../protocol/line-framer.ts'
import { readFrame, type Message, type Request } from '../../protocol/message.ts'
import { MirroredHeaders } from '../../protocol/mirrored-headers.ts'
import { startSession, type ProxyContext, type Session } from '../context.ts'
import { lastWords, withStderr } from '../last-words.ts'
import { startServer, type RunningServer } from '../server-process.ts'
import { factsOf, type ProcessEnding, type ServerCommand } from '../spawn.ts'
import { messagesOf, type Frame } from '../stage.ts'
import { ClientExchanges, type SessionKind } from './client-exchanges.ts'
import type { Conversation } from './conversations.ts'
import type { Incoming } from './listener.ts'
import { OpenCalls, type Call } from './open-calls.ts'
import { ServerOutput } from './server-output.ts'

/** On stdio, silence after `server/discover` means an earlier revision. An HTTP client would take it for an outage. */
const PROBE_MS = 20_000

/** One child process behind an HTTP listener. Everything between the two goes through the session's relay. */
export class CommandSession implements Conversation {
  readonly ended: Promise<void>
  readonly mirrors = new MirroredHeaders()
  /** Asks for this session to be closed. */
  onUseless: (reason: string) => void = () => {}
  readonly #kind: SessionKind
  readonly #context: ProxyContext
  readonly #session: Session
  readonly #server: RunningServer
  readonly #calls: OpenCalls
  readonly #exchanges: ClientExchanges
  #stderrTail = ''
  #hasServed = false
  #closeReason: string | undefined

  constructor(kind: SessionKind, context: ProxyContext, command: ServerCommand, url: string) {
    this.#kind = kind
    this.#context = context
    this.#calls = new OpenCalls(kind === 'stateless')
    this.#session = startSession(
      context,
      { ...factsOf(command), transport: kind === 'sse' ? 'sse' : 'http', listener: url },
      { client: (frame) => this.#exchanges.deliver(frame), server: (frame) => this.#toServer(frame) },
    )
    let onEnded = () => {}
    this.ended = new Promise((resolve) => (onEnded = resolve))
    this.#server = this.#start(command, onEnded)
    this.#exchanges = new ClientExchanges(kind, {
      recorder: this.#session.recorder,
      url,
      server: {
        // A client that has stopped reading must not keep a closed session's server alive.
        pause: () => this.#closeReason === undefined && this.#server.pause(),
        resume: () => this.#server.resume(),
      },
      hungUp: (channel, ids) => this.#hungUp(channel, ids),
    })
  }

  get idleSince(): number | undefined {
    return this.#exchanges.idleSince
  }

  post(incoming: Incoming, frame: Frame, sessionId?: string): void {
    const { recorder, relay } = this.#session
    const messages = messagesOf(frame)
    const channel = recorder.nextNumber()
    recorder.message('client', frame.bytes, channel)
    this.#exchanges.post(incoming, channel, messages, sessionId)
    for (const id of messages.map(cancelledBy)) if (id !== undefined) this.#exchanges.withdraw(id)
    const [request] = requestsAmong(messages)
    if (request?.method === 'server/discover' && !this.#hasServed) this.#limitProbe(request, channel)
    relay.pass({ ...frame, channel })
  }

  listen(incoming: Incoming, endpoint?: string): void {
    this.#exchanges.listen(incoming, this.#session.recorder.nextNumber(), endpoint)
    if (endpoint) incoming.response.once('close', () => this.onUseless('The client closed its event stream.'))
  }

  close(reason: string): void {
    this.#closeReason = reason
    this.#session.recorder.note(`${reason} The server is being stopped.`)
    this.#server.resume()
    void this.#session.relay.drain().then(() => this.#server.stop())
  }

  #start(command: ServerCommand, onEnded: () => void): RunningServer {
    const { recorder } = this.#session
    const output = new ServerOutput({
      message: (message, bytes) => this.#fromServer(message, bytes),
      noise: (bytes) => {
        recorder.chunk('server', bytes)
        this.#context.stderr(bytes)
      },
      oversize: (bytes) => {
        recorder.chunk('server', bytes)
        this.#failAll(`The server sent a message of over ${MAX_FRAME_BYTES / 1e6} MB, which is the limit.`)
      },
    })
    const mark = (wireId: string, mark: string) => {
      const call = this.#calls.known(wireId)
      if (call) recorder.event({ type: 'marked', id: call.id, channel: call.channel, mark })
    }
    const host = { id: recorder.id, mark }
    return startServer(
      command,
      host,
      {
        stdout: (chunk) => output.push(chunk),
        stdoutEnded: () => {
          output.end()
          this.#server.stop()
        },
        stderr: (chunk) => {
          recorder.chunk('stderr', chunk)
          this.#stderrTail = withStderr(this.#stderrTail, chunk)
          this.#context.stderr(chunk)
        },
        drained() {},
        ended: (ending) =>
          void this.#session.relay
            .close()
            .then(() => this.#end(ending))
            .then(onEnded),
      },
      this.#context.capture?.(() => recorder),
    )
  }

  /** The child is left running: it may only be slow to start, and will then serve the next probe. */
  #limitProbe({ id }: Request, channel: number): void {
    const giveUp = () => {
      if (!this.#exchanges.isWaiting(channel)) return
      this.#session.relay.fail(
        id,
        `The server did not answer server/discover in ${PROBE_MS / 1000} s.`,
        channel,
      )
      this.#calls.cancel(id, channel)
    }
    setTimeout(giveUp, PROBE_MS).unref()
  }

  #hungUp(channel: number, ids: string[]): void {
    this.#session.relay.hangUp(channel)
    if (this.#kind !== 'stateless') return
    // From 2026-07-28 on, hanging up is how an HTTP client cancels. A stdio server must be told.
    for (const id of ids) {
      const bytes = cancellation(id, 'The client closed the connection.')
      this.#exchanges.withdraw(id, channel)
      this.#session.recorder.message('sluice', bytes, channel)
      this.#session.relay.pass({ from: 'client', bytes, channel })
    }
  }

  /** A batch is taken apart, since few stdio servers read one. */
  #toServer(frame: Frame): void {
    for (const message of messagesOf(frame)) {
      const bytes = this.#onWire(message, bytesOf(message, frame.bytes), frame)
      if (bytes) this.#server.write(asLine(bytes))
    }
  }

  /** A message as the server should get it, if it should. */
  #onWire(message: Message, bytes: Buffer, { channel, isOwn }: Frame): Buffer | undefined {
    // A request that a stage held back may have been cancelled or answered since.
    const isWanted = isOwn || channel === undefined || this.#exchanges.isWaiting(channel)
    if (message.kind === 'request') return isWanted ? this.#calls.open(message, bytes, channel) : undefined
    const id = cancelledBy(message)
    if (id === undefined) return bytes
    const call = this.#calls.cancel(id, channel)
    // On a shared server, the id could by now be another client's.
    if (!call) return this.#kind === 'stateless' ? undefined : bytes
    return call.wireId === id ? bytes : setAt(bytes, CANCELLED_ID, call.wireId)
  }

  #fromServer(message: Message, original: Buffer): void {
    const { call, bytes } = this.#calls.claim(message, original) ?? { bytes: original }
    const messages = bytes === original ? [message] : undefined
    this.#session.relay.message({ from: 'server', bytes, channel: call?.channel, messages })
    if (call && message.kind === 'response') this.#noteAnswer(call, errorCodeOf(message), bytes)
  }

  #noteAnswer({ method }: Call, errorCode: unknown, bytes: Buffer): void {
    const isStateless = this.#kind === 'stateless'
    if (isStateless && method === 'tools/list') {
      const whole = readFrame(bytes.toString())
      if (whole.kind === 'response') this.mirrors.learn(whole.value.result)
    }
    this.#hasServed ||= errorCode === undefined
    const isOpening = method === (isStateless ? 'server/discover' : 'initialize') && this.#kind !== 'sse'
    if (isOpening && !this.#hasServed && this.#exchanges.unanswered.length === 0)
      this.onUseless(`The server refused ${method}.`)
  }

  #failAll(cause: string): void {
    for (const { id, channel } of this.#exchanges.unanswered) {
      this.#calls.cancel(id, channel)
      this.#session.relay.fail(id, cause, channel)
    }
  }

  #end(ending: ProcessEnding): void {
    const exit = `The server ended (${formatState({ ending })}).${lastWords(this.#stderrTail)}`
    const cause = ending.reason === 'spawn-failed' ? ending.message : (this.#closeReason ?? exit)
    if (this.#closeReason === undefined) this.#context.log.warn(cause)
    this.#failAll(cause)
    this.#exchanges.endAll()
    this.#session.recorder.end(ending)
  }
}
