import type { IncomingMessage } from 'node:http'
import { messageOf, UserError } from '../../../shared/errors.ts'
import { isSecretName, REDACTED } from '../../../shared/secrets.ts'
import { ExchangeLog, type Trace } from '../../journal/exchange-log.ts'
import type { Recorder } from '../../journal/recorder.ts'
import { redactUrl } from '../../journal/redact.ts'
import { connectorFor, hostnameOf, readAuthorities, type Connector, type TlsOptions } from './agents.ts'
import { Cancellation } from './cancellation.ts'
import { networkError, statusText, UpstreamError, WORDS } from './causes.ts'
import { UpstreamReply } from './upstream-reply.ts'

export type HeaderMap = Record<string, string | string[]>

export interface UpstreamOptions extends TlsOptions {
  url: URL
  /** Sent to the upstream's own origin only, and never recorded. Names are in lower case. */
  headers: Record<string, string>
  /** It is known to speak HTTP+SSE. */
  isSse?: boolean
}

export interface UpstreamRequest {
  method: string
  /** The upstream's own if absent. */
  url?: URL
  /** Names are in lower case. */
  headers: HeaderMap
  body?: Buffer
  cancellation?: Cancellation
  /** Its body holds credentials, so no redirect may take it elsewhere. */
  staysOnOrigin?: boolean
  /** The client can do without it, so it is not worth opening a browser for. */
  isOptional?: boolean
}

/** Where one attempt at a request goes, and with which headers. */
interface Hop {
  url: URL
  origin: string
  headers: HeaderMap
}

export interface Refusal {
  status: number
  challenge: string | undefined
  /** The `Authorization` that was refused. */
  sent: string | undefined
  /** How often this request has been refused before. */
  attempt: number
  isOptional: boolean | undefined
}

/** Gets credentials for an upstream. */
export interface Authorizer {
  /** The `Authorization` header to send, if there is one. */
  authorization(recorder: Recorder): string | undefined | Promise<string | undefined>
  /** Resolves to whether the request is worth sending again. Rejects with why signing in failed. */
  recover(refusal: Refusal, recorder: Recorder): Promise<boolean>
}

const MOST_REDIRECTS = 5
/** A refresh, a sign-in and a wider scope may each be needed once. */
const MOST_RECOVERIES = 3
const CONNECT_MS = 30_000
/** A 302 or 303 may mean that a POST has been carried out, so it is not sent again for those. */
const REDIRECTS = { any: [301, 307, 308], get: [302, 303] }

export function parseUpstreamUrl(text: string): URL {
  const url = URL.canParse(text.trim()) ? new URL(text.trim()) : undefined
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url
  throw new UserError(`"${redactUrl(text)}" is no http:// or https:// URL.`, 'usage')
}

/** A remote server: its address, credentials, redirects and connections. */
export class Upstream {
  /** Without its user part, which has become a header. */
  readonly url: URL
  readonly isSse: boolean
  authorizer: Authorizer | undefined
  /** Further headers for its own origin. These are no secrets, and are recorded. */
  labels: Record<string, string> = {}
  readonly #headers: Record<string, string>
  readonly #secretNames: Set<string>
  readonly #authorities: string | undefined
  readonly #insecure: boolean
  readonly #password: string
  readonly #connectors = new Map<string, Promise<Connector>>()

  constructor({ url, headers, caFile, insecure = false, isSse = false }: UpstreamOptions) {
    this.isSse = isSse
    this.url = new URL(url)
    this.#headers = { ...headers }
    if (url.username || url.password) {
      const user = Buffer.from(unescape(`${url.username}:${url.password}`), 'latin1')
      this.#headers.authorization ??= `Basic ${user.toString('base64')}`
      this.url.username = this.url.password = ''
    }
    this.#secretNames = new Set(Object.keys(this.#headers))
    this.#authorities = caFile === undefined ? undefined : readAuthorities(caFile)
    this.#insecure = insecure
    this.#password = unescape(url.password)
  }

  /**
   * Sends a request, signing in if that is what it takes. It is sent again only after a redirect or a refusal
   * of its credentials, where the server has said that it did not act, and each attempt is recorded.
   */
  async send(request: UpstreamRequest, trace: Trace): Promise<UpstreamReply> {
    const hasOwn = request.headers.authorization ?? this.#headers.authorization
    const authorizer = hasOwn ? undefined : this.authorizer
    if (!authorizer) return this.sendAsIs(request, trace)
    for (let recoveries = 0; ; recoveries++) {
      const sent = await authorizer.authorization(trace.recorder)
      const reply = await this.sendAsIs(
        sent ? { ...request, headers: { ...request.headers, authorization: sent } } : request,
        trace,
      )
      const isRefused = (reply.status === 401 || reply.status === 403) && reply.url.origin === this.url.origin
      if (!isRefused || recoveries === MOST_RECOVERIES) return reply
      const refusal = {
        status: reply.status,
        challenge: reply.headers['www-authenticate'],
        sent,
        attempt: recoveries,
        isOptional: request.isOptional,
      }
      const cancellation = request.cancellation ?? new Cancellation()
      try {
        if (!(await cancellation.race(authorizer.recover(refusal, trace.recorder)))) return reply
      } catch (error) {
        reply.signInProblem = messageOf(error)
        return reply
      }
      reply.discard()
    }
  }

  /** Follows redirects, and never signs in. */
  async sendAsIs(request: UpstreamRequest, trace: Trace): Promise<UpstreamReply> {
    const first = request.url ?? this.url
    for (let url = first, hops = 0; ; hops++) {
      const { origin } = url
      const own =
        hops === 0 || origin === first.origin ? request.headers : withoutCredentials(request.headers)
      const isHome = url === this.url || origin === this.url.origin
      const headers = Object.assign({}, own, isHome && this.labels, isHome && this.#headers)
      if (request.body) headers['content-length'] = String(request.body.length)
      const reply = await this.#exchange(request, { url, origin, headers }, trace)
      const { location } = reply.headers
      if (reply.status < 300 || reply.status > 399 || location === undefined) return reply
      reply.discard()
      const next = URL.canParse(location, url.href) ? new URL(location, url) : undefined
      const isFollowed =
        REDIRECTS.any.includes(reply.status) ||
        (request.method === 'GET' && REDIRECTS.get.includes(reply.status))
      const isSafe = request.staysOnOrigin
        ? next?.origin === url.origin
        : next?.protocol === 'https:' || next?.protocol === url.protocol
      if (hops === MOST_REDIRECTS) throw reply.complaint(`${WORDS.manyRedirects} ${MOST_REDIRECTS} times`)
      if (!next || !isFollowed || !isSafe)
        throw reply.complaint(
          `answered ${statusText(reply.status)} to ${redactUrl(next?.href ?? location)}, which ${WORDS.unsafeRedirect}`,
        )
      url = next
    }
  }

  close(): void {
    for (const connector of this.#connectors.values())
      connector.then(
        ({ options }) => typeof options.agent === 'object' && options.agent.destroy(),
        () => {},
      )
  }

  #connectorFor({ url, origin }: Hop): Promise<Connector> {
    let connector = this.#connectors.get(origin)
    if (!connector) {
      connector = connectorFor(url, this.#authorities, this.#insecure && origin === this.url.origin)
      this.#connectors.set(origin, connector)
    }
    return connector
  }

  async #exchange(request: UpstreamRequest, hop: Hop, trace: Trace): Promise<UpstreamReply> {
    const { method, cancellation } = request
    const { url, headers } = hop
    const log = new ExchangeLog(trace, method, url.href, headers, this.#secretNames)
    let subject = `The upstream ${hop.origin}`
    try {
      const connector = await this.#connectorFor(hop)
      if (connector.via) subject += `, through the proxy ${connector.via},`
      if (cancellation?.isCancelled) throw new UpstreamError('The request was cancelled before it was sent.')
      const message = await transmit(connector, request, hop)
      log.response(message.statusCode ?? 0, message.headers)
      return new UpstreamReply(message, {
        url,
        subject,
        log,
        cancellation,
        scrub: (text) => this.#scrub(text, url, headers),
      })
    } catch (error) {
      const failure = networkError(subject, error)
      log.end(cancellation?.isCancelled ? undefined : failure.message)
      throw failure
    }
  }

  #scrub(text: string, url: URL, headers: HeaderMap): string {
    const credentials = Object.entries(headers).filter(
      ([name]) => this.#secretNames.has(name) || isSecretName(name),
    )
    const values = [
      ...credentials.map(([, value]) => String(value).replace(/^\w+ /, '')),
      ...url.searchParams.values(),
      ...url.search.split('&').map((pair) => pair.slice(pair.indexOf('=') + 1)),
      this.#password,
    ]
    return values
      .filter((value) => value.length >= 4)
      .reduce((rest, value) => rest.replaceAll(value, REDACTED), text)
  }
}

const withoutCredentials = (headers: HeaderMap): HeaderMap =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => !isSecretName(name)))

function transmit(
  { request, options }: Connector,
  { method, body, cancellation }: UpstreamRequest,
  { url, headers }: Hop,
) {
  return new Promise<IncomingMessage>((resolve, reject) => {
    const hostname = hostnameOf(url)
    const outgoing = request(
      { ...options, method, hostname, port: url.port, path: url.pathname + url.search, headers },
      resolve,
    )
    outgoing.on('error', reject)
    if (!outgoing.reusedSocket) {
      const timeOut = () => {
        if (outgoing.socket && !outgoing.socket.connecting) return
        const error = Object.assign(new Error('timed out'), { code: 'ETIMEDOUT' })
        outgoing.destroy(error)
        reject(error)
      }
      const timer = setTimeout(timeOut, CONNECT_MS).unref()
      outgoing.once('close', () => clearTimeout(timer))
    }
    cancellation?.onCancel(() => outgoing.destroy())
    outgoing.end(body)
  })
}
