import type { HeaderList } from '../../shared/model.ts'
import { isSecretName, maskSecrets, REDACTED } from '../../shared/secrets.ts'
import type { SseFields } from '../protocol/sse.ts'
import type { Recorder } from './recorder.ts'
import { redactUrl, redactUrlsIn } from './redact.ts'

type Headers = Record<string, string | string[] | number | undefined>

/** Never secret, and so common that they are not worth searching. */
const PLAIN = new Set(
  'accept accept-encoding cache-control connection content-length content-type date host keep-alive mcp-method mcp-protocol-version transfer-encoding'.split(
    ' ',
  ),
)
const SECRET = /session-id|signature|assertion/
const URLS = new Set(['location', 'content-location', 'referer'])
/** Stands for a session id with characters that none may have, so that diagnosis can tell without the id. */
export const MALFORMED_SESSION_ID = `${REDACTED} (not visible ASCII)`
/** A stream's further events are only counted. */
const LISTED_EVENTS = 200

export function storableHeader(name: string, value: string, isRedacting: boolean): string {
  if (PLAIN.has(name)) return value
  if (name === 'mcp-session-id' && /[^!-~]/.test(value)) return MALFORMED_SESSION_ID
  if (SECRET.test(name) || isSecretName(name)) return REDACTED
  // These repeat arguments, perhaps in Base64, where no secret could be recognised.
  if (isRedacting && (name.startsWith('mcp-param-') || value.startsWith('=?base64?'))) return REDACTED
  // A challenge or a link may repeat the address that was asked for, query and all.
  return URLS.has(name) ? redactUrl(value) : maskSecrets(redactUrlsIn(value), REDACTED)
}

/** A session's requests mostly go to one address, and searching it costs more than the rest of their record. */
let lastUrl = { given: '', storable: '' }

function storableUrl(given: string): string {
  if (given !== lastUrl.given) lastUrl = { given, storable: redactUrl(given) }
  return lastUrl.storable
}

/** The calls that an HTTP exchange is about, and where to record it. */
export interface Trace {
  recorder: Recorder
  /** The JSON-RPC ids of the requests that it carries or resumes. */
  ids: string[]
  channel?: number
}

/** Records one HTTP request and its response, without their credentials. Bodies are recorded as messages. */
export class ExchangeLog {
  readonly #recorder: Recorder
  readonly #exchange: number
  readonly #secretNames: ReadonlySet<string> | undefined
  #events = 0
  #isOver = false

  /** `secretNames` are headers whose values are secret whatever they are called. */
  constructor(
    { recorder, ids, channel }: Trace,
    method: string,
    url: string,
    headers: Headers,
    secretNames?: ReadonlySet<string>,
  ) {
    this.#recorder = recorder
    this.#exchange = recorder.nextNumber()
    this.#secretNames = secretNames
    const exchange = this.#exchange
    recorder.eventSoon(
      () => ({
        type: 'http-request',
        exchange,
        ids,
        channel,
        method,
        url: storableUrl(url),
        headers: this.#list(headers),
      }),
      true,
    )
  }

  response(status: number, headers: Headers): void {
    this.#recorder.eventSoon(() => ({
      type: 'http-response',
      exchange: this.#exchange,
      status,
      headers: this.#list(headers),
    }))
  }

  event({ name, id, retry, data }: SseFields): void {
    const isComment = name === undefined && id === undefined && retry === undefined && data === undefined
    if (isComment || ++this.#events > LISTED_EVENTS) return
    const fields = { name: name?.slice(0, 200), id: id?.slice(0, 200), retry, bytes: data?.length ?? 0 }
    this.#recorder.eventSoon(() => ({ type: 'http-event', exchange: this.#exchange, ...fields }))
  }

  end(error?: string): void {
    if (!this.#isOver)
      this.#recorder.eventSoon(() => ({
        type: 'http-end',
        exchange: this.#exchange,
        events: this.#events,
        error,
      }))
    this.#isOver = true
  }

  #list(headers: Headers): HeaderList {
    const list: HeaderList = []
    for (const name in headers) {
      const given = headers[name] ?? []
      for (const value of Array.isArray(given) ? given : [given])
        list.push([name, this.#shown(name, String(value))])
    }
    return list
  }

  #shown(name: string, value: string): string {
    return this.#secretNames?.has(name) ? REDACTED : storableHeader(name, value, this.#recorder.isRedacting)
  }
}
