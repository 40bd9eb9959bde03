// The event streams that the bridge reads: a call's own, the session's optional one, and that of HTTP+SSE.
import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf } from '../../../shared/errors.ts'
import { messageIn, type SseEvent } from '../../protocol/sse.ts'
import type { Cancellation } from '../http/cancellation.ts'
import { statusText, UpstreamError, WORDS } from '../http/causes.ts'
import { endpointOf } from '../http/endpoint.ts'
import type { UpstreamReply } from '../http/upstream-reply.ts'
import type { Post } from './post.ts'

const FIRST_RETRY_MS = 200
const LONGEST_RETRY_MS = 60_000
/** Attempts in a row that bring nothing, after which a stream is given up. */
const MOST_FAILURES = 4
/** A stream that lasted this long was no failure, even if it was silent. */
const HEALTHY_MS = 10_000
const ENDPOINT_MS = 10_000
/** How long a call's stream may stay open after its answer. One that ends by itself leaves a connection to reuse. */
const LINGER_MS = 2000

/** A POST was answered with the opening of an HTTP+SSE connection. */
export class SpeaksSse extends UpstreamError {}

/** Where a stream had got to, for resuming it. */
interface Position {
  lastEventId?: string
  retryMs?: number
}

export interface StreamPorts {
  /** Sends a GET for an event stream. `ids` are the requests that it is about. */
  get(
    lastEventId: string | undefined,
    cancellation: Cancellation,
    ids: string[],
    isOptional?: boolean,
  ): Promise<UpstreamReply>
  receive(bytes: Buffer, carrier: Post | undefined): void
}

const delayFor = ({ retryMs }: Position, failures: number) =>
  Math.min(LONGEST_RETRY_MS, Math.max(retryMs ?? 0, FIRST_RETRY_MS * 2 ** failures))

export class Streams {
  readonly #ports: StreamPorts
  readonly #reading = new Set<UpstreamReply>()

  constructor(ports: StreamPorts) {
    this.#ports = ports
  }

  pause(): void {
    for (const stream of this.#reading) stream.pause()
  }

  resume(): void {
    for (const stream of this.#reading) stream.resume()
  }

  /** Reads a call's stream to its answer, resuming it where the server gave event ids. The call is never sent again. */
  async follow(post: Post, first: UpstreamReply, onEvent?: (event: SseEvent) => void): Promise<void> {
    const position: Position = {}
    const ended = () => first.complaint(WORDS.noAnswer)
    let failure = await this.#read(first, position, post, onEvent).then(ended, (error: unknown) => error)
    for (let failures = 0; post.waiting.size > 0; failures++) {
      const from = position.lastEventId
      if (!from || post.isStateless || failure instanceof SpeaksSse) throw failure
      if (failures === MOST_FAILURES)
        throw new UpstreamError(`${messageOf(failure)} Resuming the stream failed.`)
      await post.cancellation.race(sleep(delayFor(position, failures)))
      const stream = await this.#ports
        .get(from, post.cancellation, [...post.waiting])
        .catch((error: unknown) => void (failure = error))
      if (!stream) continue
      if (!stream.isEventStream) {
        stream.discard()
        if (stream.status >= 500) continue
        throw new UpstreamError(
          `${messageOf(failure)} Resuming the stream was refused with ${statusText(stream.status)}.`,
        )
      }
      const startedAt = performance.now()
      await this.#read(stream, position, post).catch(() => {})
      if (position.lastEventId !== from || performance.now() - startedAt > HEALTHY_MS) failures = -1
    }
  }

  /** Keeps the session's optional stream open. Resolves to whether it is worth trying again later. */
  async listen(cancellation: Cancellation, onAnswered: () => void): Promise<boolean> {
    const position: Position = {}
    for (let failures = 0; failures < MOST_FAILURES && !cancellation.isCancelled; failures++) {
      const [from, startedAt] = [position.lastEventId, performance.now()]
      const stream = await this.#ports.get(from, cancellation, [], true).catch(() => undefined)
      onAnswered()
      if (stream?.isEventStream) await this.#read(stream, position).catch(() => {})
      else stream?.discard()
      // A conflict may be our own earlier stream, whose end the server has not yet noticed.
      if (stream && !stream.isEventStream && stream.status < 500 && stream.status !== 409) return false
      if (position.lastEventId !== from || (stream && performance.now() - startedAt > HEALTHY_MS))
        failures = 0
      await sleep(delayFor(position, failures), undefined, { ref: false })
    }
    return true
  }

  /** Opens an HTTP+SSE connection and gives its endpoint. `onEnd` is called if it ends after that. */
  async connect(cancellation: Cancellation, onEnd: (cause: unknown) => void): Promise<URL> {
    let isLate = false
    const timer = setTimeout(() => ((isLate = true), cancellation.cancel()), ENDPOINT_MS)
    try {
      const stream = await this.#ports.get(undefined, cancellation, [])
      if (!stream.isEventStream) throw stream.refusal(await stream.whole())
      return await new Promise<URL>((resolve, reject) => {
        let end = reject
        const onEvent = (event: SseEvent) => {
          if (event.name !== 'endpoint') return
          resolve(endpointOf(event, stream))
          end = onEnd
        }
        this.#read(stream, {}, undefined, onEvent).then(
          () => end(stream.complaint(WORDS.streamClosed)),
          (error: unknown) => end(error),
        )
      })
    } catch (error) {
      throw isLate ? new UpstreamError(`The upstream ${WORDS.noEndpoint} in ${ENDPOINT_MS / 1000} s.`) : error
    } finally {
      clearTimeout(timer)
    }
  }

  async #read(
    stream: UpstreamReply,
    position: Position,
    post?: Post,
    onEvent?: (event: SseEvent) => void,
  ): Promise<void> {
    let linger: NodeJS.Timeout | undefined
    this.#reading.add(stream)
    try {
      await stream.events((event) => {
        position.lastEventId = event.id ?? position.lastEventId
        position.retryMs = event.retry ?? position.retryMs
        onEvent?.(event)
        const bytes = messageIn(event)
        if (bytes) this.#ports.receive(bytes, post)
        if (post?.waiting.size === 0) linger ??= setTimeout(() => post.cancellation.cancel(), LINGER_MS)
      })
    } finally {
      clearTimeout(linger)
      this.#reading.delete(stream)
    }
  }
}
