import { formatState } from '../../../shared/format.ts'
import { ExchangeLog } from '../../journal/exchange-log.ts'
import { excerpt } from '../../protocol/describe.ts'
import { asLine } from '../../protocol/edit.ts'
import {
  cancellation,
  ERROR_CODES,
  errorCodeOf,
  messagesIn,
  methodOf,
  requestsAmong,
} from '../../protocol/envelope.ts'
import { LineFramer, lineEndingOf, MAX_FRAME_BYTES } from '../../protocol/line-framer.ts'
import { idAt, readFrame, type Message } from '../../protocol/message.ts'
import { MirroredHeaders } from '../../protocol/mirrored-headers.ts'
import { startSession, type ProxyContext, type Session } from '../context.ts'
import { ServerProcess } from '../server-process.ts'
import { factsOf, type ProcessEnding, type ServerCommand } from '../spawn.ts'
import { messagesOf, type Frame } from '../stage.ts'
import { ClientReply } from './client-reply.ts'
import type { Conversation } from './conversations.ts'
import type { Incoming } from './listener.ts'
import { OpenCalls } from './open-calls.ts'

/** `session` and `sse` serve one client each. `stateless` serves 2026-07-28 requests, which may be several clients'. */
export type SessionKind = 'session' | 'sse' | 'stateless'

const STATELESS_STATUSES = new Map<unknown, number>([
  [ERROR_CODES.headerMismatch, 400],
  [ERROR_CODES.missingCapability, 400],
  [ERROR_CODES.unsupportedVersion, 400],
  [ERROR_CODES.unknownMethod, 404],
])
/** What a server says while the client has no stream open waits for one, up to this many messages. */
const MOST_WAITING = 1000
const STDERR_TAIL = 2000

interface Line {
  reply: ClientReply
  /** It may carry more than its answer. */
  canStream: boolean
  /** It ends when its requests are answered. */
  isPost: boolean
}

/** One child process behind an HTTP listener, and the responses that its messages go to. */
export class CommandSession implements Conversation {
  readonly ended: Promise<void>
  readonly mirrors = new MirroredHeaders()
  idleSince: number | undefined
  /** Asks for this session to be closed. */
  onUseless: (reason: string) => void = () => {}
  readonly #kind: SessionKind
  readonly #context: ProxyContext
  readonly #listener: string
  readonly #session: Session
  readonly #server: ServerProcess
  readonly #calls = new OpenCalls()
  readonly #framer = new LineFramer()
  readonly #lines = new Map<number | undefined, Line>()
  /** The channel of the client's standing event stream. */
  #standing: number | undefined
  #undelivered: Frame[] = []
  #stderrTail = ''
  #hasServed = false
  #closeReason: string | undefined

  constructor(kind: SessionKind, context: ProxyContext, server: ServerCommand, listener: string) {
    this.#kind = kind
    this.#context = context
    this.#listener = listener
    let onEnded = () => {}
    this.ended = new Promise((resolve) => (onEnded = resolve))
    this.#server = new ServerProcess(server, {
      stdout: (chunk) => this.#read(chunk),
      stdoutEnded: () => {
        this.#fromServer(this.#framer.flush())
        this.#server.stop()
      },
      stderr: (chunk) => {
        this.#session.recorder.chunk('stderr', chunk)
        this.#stderrTail = (
          this.#stderrTail + chunk.toString('utf8', Math.max(0, chunk.length - STDERR_TAIL))
        ).slice(-STDERR_TAIL)
        context.stderr(chunk)
      },
      drained() {},
      ended: (ending) => {
        this.#end(ending)
        onEnded()
      },
    })
    this.#session = startSession(
      context,
      { ...factsOf(server), transport: kind === 'sse' ? 'sse' : 'http', listener },
      { client: (frame) => this.#toClient(frame), server: (frame) => this.#toServer(frame) },
    )
  }

  post(incoming: Incoming, frame: Frame, sessionId?: string): void {
    const ids = requestsAmong(messagesOf(frame)).map(({ id }) => id)
    const isAnsweredHere = ids.length > 0 && this.#kind !== 'sse'
    const channel = (frame.channel = this.#session.recorder.nextNumber())
    this.#session.recorder.message('client', frame.bytes, channel)
    const { reply, canStream } = this.#openLine(incoming, channel, ids, isAnsweredHere)
    if (sessionId) reply.headers['mcp-session-id'] = sessionId
    this.#session.relay.pass(frame)
    if (!isAnsweredHere) return reply.whole(202, Buffer.alloc(0), {})
    if (!canStream) return
    reply.keepAlive()
    this.#deliverWaiting(channel)
  }

  /** Opens the standing stream, in place of any earlier one. */
  listen(incoming: Incoming, endpoint?: string): void {
    this.#lines.get(this.#standing)?.reply.end()
    const channel = (this.#standing = this.#session.recorder.nextNumber())
    const { reply } = this.#openLine(incoming, channel, [], false)
    reply.startStream()
    if (endpoint) reply.event({ name: 'endpoint', data: Buffer.from(endpoint) })
    this.#deliverWaiting(channel)
  }

  close(reason: string): void {
    this.#closeReason = reason
    this.#session.recorder.note(`${reason} The server is being stopped.`)
    this.#lines.get(this.#standing)?.reply.end()
    this.#server.resume()
    this.#server.stop()
  }

  #openLine({ request, response }: Incoming, channel: number, ids: string[], isPost: boolean): Line {
    const reply = new ClientReply(response, isPost ? ids : [], (hungUp) => {
      this.#lines.delete(channel)
      if (this.#lines.size === 0) this.idleSince = performance.now()
      if (hungUp && this.#kind === 'stateless') this.#cancel(channel)
      if (channel === this.#standing && this.#kind === 'sse')
        this.onUseless('The client closed its event stream.')
    })
    const url =
      new URL(this.#listener).origin +
      (this.#kind === 'sse' && request.method === 'POST' ? '/messages' : request.url)
    reply.log = new ExchangeLog(
      { recorder: this.#session.recorder, ids, channel },
      request.method ?? '',
      url,
      request.headers,
    )
    reply.source = this.#server
    const line = {
      reply,
      isPost,
      canStream: /text\/event-stream|\*\/\*/.test(request.headers.accept ?? '*/*'),
    }
    this.#lines.set(channel, line)
    this.idleSince = undefined
    return line
  }

  /** From 2026-07-28 on, hanging up is how an HTTP client cancels. A stdio server must be told. */
  #cancel(channel: number): void {
    const reason = 'The client closed the connection.'
    for (const call of this.#calls.wanted.filter((each) => each.channel === channel)) {
      this.#calls.abandon(call)
      this.#session.recorder.message('sluice', cancellation(call.request.id, reason), channel)
      this.#server.write(asLine(cancellation(call.wireId, reason)))
    }
  }

  #toServer(frame: Frame): void {
    const messages = messagesOf(frame)
    let { bytes } = frame
    for (const message of messages) {
      if (message.kind === 'request')
        bytes =
          this.#calls.open(message, frame.channel, this.#kind === 'stateless' ? bytes : undefined) ?? bytes
      else if (methodOf(message) === 'notifications/cancelled')
        this.#forget(idAt(message, 'params', 'requestId'))
    }
    this.#server.write(asLine(bytes))
  }

  /** A cancelled request gets no answer, so its response must not stay open for one. */
  #forget(id: string | undefined): void {
    const call = this.#calls.wanted.find(({ request }) => request.id === id)
    const line = call && this.#lines.get(call.channel)
    if (call) this.#calls.abandon(call)
    if (!line?.reply.waiting.delete(id ?? '') || line.reply.waiting.size > 0) return
    line.reply.startStream()
    line.reply.end()
  }

  #read(chunk: Buffer): void {
    for (const line of this.#framer.push(chunk)) this.#fromServer(line)
    if (this.#framer.pendingBytes <= MAX_FRAME_BYTES) return
    this.#fromServer(this.#framer.flush())
    this.#failAll(`The server sent a message of over ${MAX_FRAME_BYTES / 1e6} MB, which is the limit.`)
  }

  #fromServer(line: Buffer | undefined): void {
    if (!line) return
    const bytes = line.subarray(0, line.length - lineEndingOf(line).length)
    const messages = messagesIn(bytes).filter(({ flags }) => !flags.includes('not-json-rpc'))
    const [first] = messages
    if (first && !first.flags.includes('batched')) return this.#route(first, bytes)
    // The parts of a batch may be for different responses.
    if (first) return messages.forEach((message) => this.#route(message, Buffer.from(message.text)))
    const reading = readFrame(line.length > MAX_FRAME_BYTES ? '' : bytes.toString())
    const glued = reading.kind === 'noise' ? reading.glued : undefined
    const noise = glued ? Buffer.from(bytes.toString().replace(glued.text, '') + '\n') : line
    this.#session.recorder.chunk('server', noise)
    if (noise.length < MAX_FRAME_BYTES) this.#context.stderr(noise)
    if (glued) this.#route(glued, Buffer.from(glued.text))
  }

  #route(message: Message, original: Buffer): void {
    const { call, bytes } = this.#calls.claim(message, original) ?? { bytes: original }
    const isLog = this.#kind === 'stateless' && methodOf(message) === 'notifications/message'
    const owner = call ?? (isLog ? this.#calls.soleLogReader() : undefined)
    const frame: Frame = {
      from: 'server',
      bytes,
      channel: owner?.channel,
      messages: bytes === original ? [message] : undefined,
    }
    const isAnswer = message.kind === 'response'
    if (isAnswer && this.#kind === 'stateless' && call?.request.method === 'tools/list') {
      const whole = readFrame(bytes.toString())
      if (whole.kind === 'response') this.mirrors.learn(whole.value.result)
    }
    this.#session.relay.message(frame)
    const isOpening =
      call?.request.method === 'initialize' ||
      (call?.request.method === 'server/discover' && this.#calls.wanted.length === 0)
    const isRefused =
      isAnswer &&
      errorCodeOf(message) !== undefined &&
      errorCodeOf(message) !== ERROR_CODES.unsupportedVersion
    if (isOpening && isRefused && this.#kind !== 'sse' && this.#lines.size <= 1 && !this.#hasServed)
      this.onUseless(`The server refused ${call.request.method}.`)
    this.#hasServed ||= isAnswer && !isRefused
  }

  #toClient(frame: Frame): void {
    const [message] = messagesOf(frame)
    const isAnswer = message?.kind === 'response'
    const own = this.#lines.get(this.#kind === 'sse' ? this.#standing : frame.channel)
    const line =
      own?.reply.isOpen && (isAnswer || own.canStream) ? own : isAnswer ? undefined : this.#lineFor(message)
    if (!line) {
      if (this.#kind === 'session' && !isAnswer && this.#undelivered.push(frame) > MOST_WAITING)
        this.#undelivered.shift()
      return
    }
    const { reply, isPost } = line
    reply.noteAnswers(frame)
    const isLast = isPost && reply.waiting.size === 0
    const status = (this.#kind === 'stateless' && STATELESS_STATUSES.get(errorCodeOf(message))) || 200
    if (isLast && !reply.hasBegun) return reply.whole(status, frame.bytes)
    reply.event({ data: frame.bytes })
    if (isLast || (this.#kind === 'stateless' && methodOf(message) === 'notifications/cancelled')) reply.end()
  }

  /** For a message that names no request. Requests and logs most likely belong to the newest call. */
  #lineFor(message: Message | undefined): Line | undefined {
    if (this.#kind !== 'session') return undefined
    const open = [...this.#lines.values()].filter(({ reply, canStream }) => reply.isOpen && canStream)
    const newestPost = open.findLast(({ isPost }) => isPost)
    const standing = open.find((line) => line === this.#lines.get(this.#standing))
    const isAboutCall = message?.kind === 'request' || methodOf(message) === 'notifications/message'
    return isAboutCall ? (newestPost ?? standing) : (standing ?? newestPost)
  }

  #deliverWaiting(channel: number): void {
    for (const frame of this.#undelivered.splice(0)) this.#toClient({ ...frame, channel })
  }

  #failAll(cause: string): void {
    for (const call of this.#calls.wanted) {
      this.#calls.abandon(call)
      this.#session.relay.fail(call.request.id, cause, call.channel)
    }
  }

  #end(ending: ProcessEnding): void {
    const lastWords = excerpt(this.#stderrTail.trim().split('\n').slice(-3).join(' | ').slice(-240))
    const exit = `The server ended (${formatState({ ending })})${lastWords ? `. Its last stderr: ${lastWords}` : '.'}`
    const cause = ending.reason === 'spawn-failed' ? ending.message : (this.#closeReason ?? exit)
    if (this.#closeReason === undefined) this.#context.log.warn(cause)
    this.#failAll(cause)
    for (const { reply } of this.#lines.values()) {
      reply.startStream()
      reply.end()
      reply.log?.end()
    }
    this.#session.recorder.end(ending)
  }
}
