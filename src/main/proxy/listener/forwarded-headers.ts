// Which headers cross the reverse proxy, and how they change.
import type { IncomingHttpHeaders } from 'node:http'
import { messagesIn, statelessVersionOf } from '../../protocol/envelope.ts'
import type { MirroredHeaders } from '../../protocol/mirrored-headers.ts'
import { ENCODINGS } from '../http/body.ts'
import type { HeaderMap } from '../http/upstream.ts'

/** These describe one connection or one encoding of a body, and are set afresh for the next. */
const NOT_FORWARDED = new Set(
  'connection keep-alive proxy-authenticate proxy-authorization proxy-connection te trailer transfer-encoding upgrade host expect content-length content-encoding alt-svc'.split(
    ' ',
  ),
)

const itemsOf = (list: string) => list.toLowerCase().split(/\s*,\s*/)

export function forwardable(headers: IncomingHttpHeaders): HeaderMap {
  const { connection = 'keep-alive' } = headers
  const named = connection === 'keep-alive' ? [] : itemsOf(connection)
  const kept: HeaderMap = {}
  for (const name in headers) {
    const value = headers[name]
    if (value !== undefined && !NOT_FORWARDED.has(name) && !named.includes(name)) kept[name] = value
  }
  return kept
}

/** The upstream may use only the encodings that can be recorded. */
export function requestHeaders(given: IncomingHttpHeaders): HeaderMap {
  const headers = forwardable(given)
  const accepted = headers['accept-encoding']
  if (typeof accepted === 'string')
    headers['accept-encoding'] =
      itemsOf(accepted)
        .filter((item) => ENCODINGS.includes(item.split(';')[0] ?? ''))
        .join(', ') || 'identity'
  return headers
}

/** Makes the `Mcp-*` headers of a body that was edited repeat what it says now. */
export function mirrorEdit(
  headers: HeaderMap,
  mirrors: MirroredHeaders,
  before: Buffer,
  after: Buffer,
): void {
  const headersOf = (body: Buffer) => {
    const [first] = messagesIn(body)
    return first?.kind === 'request' && statelessVersionOf(first) ? mirrors.headersFor(first) : {}
  }
  for (const name in headersOf(before)) delete headers[name]
  Object.assign(headers, headersOf(after))
}
