import type { IncomingHttpHeaders, IncomingMessage } from 'node:http'
import type { Readable } from 'node:stream'
import type { ExchangeLog } from '../../journal/exchange-log.ts'
import { MAX_FRAME_BYTES } from '../../protocol/line-framer.ts'
import { SseParser, type SseEvent } from '../../protocol/sse.ts'
import { decoded, mediaTypeOf, readChunks, readWhole, TooLargeError } from './body.ts'
import type { Cancellation } from './cancellation.ts'
import { gistOf, networkError, statusText, UpstreamError } from './causes.ts'

interface Origin {
  url: URL
  /** Who sent it, for messages. */
  subject: string
  log: ExchangeLog
  cancellation: Cancellation | undefined
  /** Removes the request's own credentials from a text that may repeat them. */
  scrub(text: string): string
}

/** An upstream's response whose head has come. Exactly one of its reading methods must be called. */
export class UpstreamReply {
  readonly status: number
  readonly headers: IncomingHttpHeaders
  readonly mediaType: string
  /** Why signing in did not get past this refusal, if it was tried. */
  signInProblem: string | undefined
  readonly #message: IncomingMessage
  readonly #origin: Origin
  #body: Readable | undefined

  constructor(message: IncomingMessage, origin: Origin) {
    this.status = message.statusCode ?? 0
    this.headers = message.headers
    this.mediaType = mediaTypeOf(message.headers['content-type'])
    this.#message = message
    this.#origin = origin
    // It may break before anything reads it; the reader then finds it destroyed.
    message.on('error', () => {})
  }

  /** After any redirects. */
  get url(): URL {
    return this.#origin.url
  }

  get isOk(): boolean {
    return this.status >= 200 && this.status < 300
  }

  get isEventStream(): boolean {
    return this.isOk && this.mediaType === 'text/event-stream'
  }

  /** The whole body, decompressed. `onRawChunk` sees it as it came. */
  whole(onRawChunk?: (chunk: Buffer) => void): Promise<Buffer> {
    if (onRawChunk) this.#message.on('data', onRawChunk)
    return this.#read((body) => readWhole(body, MAX_FRAME_BYTES))
  }

  /** The decompressed body as it comes. */
  chunks(onChunk: (chunk: Buffer) => void): Promise<void> {
    return this.#read((body) => readChunks(body, onChunk))
  }

  events(onEvent: (event: SseEvent) => void): Promise<void> {
    const parser = new SseParser()
    return this.chunks((chunk) => {
      for (const event of parser.push(chunk)) {
        this.#origin.log.event(event)
        onEvent(event)
      }
      if (parser.pendingBytes > MAX_FRAME_BYTES)
        throw new TooLargeError(`an event is over the limit of ${MAX_FRAME_BYTES / 1e6} MB`)
    })
  }

  /** For a body that nobody needs. One that has not all come is cut off. */
  discard(): void {
    this.#origin.log.end()
    this.#message.resume()
    setImmediate(() => this.#message.complete || this.#message.destroy())
  }

  pause(): void {
    this.#body?.pause()
  }

  resume(): void {
    this.#body?.resume()
  }

  /** Says that the upstream did something, as in `complaint('sent no answer')`. */
  complaint(what: string): UpstreamError {
    return new UpstreamError(`${this.#origin.subject} ${what}.`)
  }

  /** Says that this response, with this body, is no answer. */
  refusal(body: Buffer): UpstreamError {
    const gist = gistOf(this.#origin.scrub(body.toString('utf8', 0, 16_000)))
    const { message } = this.complaint(`answered ${statusText(this.status)} with ${gist}`)
    return new UpstreamError(this.signInProblem ? `${message} ${this.signInProblem}` : message)
  }

  async #read<Result>(reader: (body: Readable) => Promise<Result>): Promise<Result> {
    const { log, subject, cancellation } = this.#origin
    try {
      const isEmpty = this.headers['content-length'] === '0' || this.status === 204
      this.#body = decoded(this.#message, isEmpty ? undefined : this.headers['content-encoding'])
      const result = await reader(this.#body)
      log.end()
      return result
    } catch (error) {
      const failure = networkError(subject, error)
      log.end(cancellation?.isCancelled ? undefined : failure.message)
      this.#message.destroy()
      throw failure
    }
  }
}
