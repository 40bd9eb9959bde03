// What a HAR entry says of an outgoing HTTP or gRPC call.
import type { CallRow, HeaderList } from '../../shared/model.ts'
import type { Exchange } from '../../shared/outgoing/exchange.ts'
import type { HttpRequest, HttpResponse } from '../../shared/outgoing/http.ts'
import { bufferFrom } from '../outgoing/bytes.ts'
import { framed } from '../outgoing/http/content.ts'

export interface Content {
  text: string
  encoding?: 'base64'
}

const listOf = (headers: HttpRequest['headers']): HeaderList =>
  Object.entries(headers ?? {}).flatMap(([name, values]) =>
    [values].flat().map((value): [string, string] => [name, value]),
  )

function contentOf({ body, messages }: Partial<HttpRequest | HttpResponse> = {}): Content | undefined {
  if (typeof body === 'string') return { text: body }
  const base64 = messages
    ? Buffer.concat(messages.map(bufferFrom).map(framed)).toString('base64')
    : body?.base64
  return base64 === undefined ? undefined : { text: base64, encoding: 'base64' }
}

export const outgoingEntryOf = (
  { request, response, failure }: Exchange<'http' | 'grpc'>,
  call: CallRow,
) => ({
  exchange: {
    startedAt: call.startedAt,
    method: request.method,
    url: request.url,
    requestHeaders: listOf(request.headers),
    status: response?.status ?? null,
    responseHeaders: [...listOf(response?.headers), ...listOf(response?.trailers)],
    firstByteMs: null,
    durationMs: call.durationMs,
    error: failure ?? (response ? null : call.status),
  },
  sent: contentOf(request),
  received: contentOf(response),
})
