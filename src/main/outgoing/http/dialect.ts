// How HTTP and gRPC calls are compared and cleaned.
import { canonical, tryParse } from '../../../shared/json-text.ts'
import type { Bytes } from '../../../shared/outgoing/bytes.ts'
import type { Exchange } from '../../../shared/outgoing/exchange.ts'
import type { HttpHeaders, HttpRequest, HttpResponse } from '../../../shared/outgoing/http.ts'
import { shownBytes } from '../../../shared/outgoing/labels.ts'
import { maskSecrets, REDACTED } from '../../../shared/secrets.ts'
import { bufferFrom, bytesFrom, bytesWithoutSecrets } from '../bytes.ts'
import type { Dialect } from '../tap.ts'
import { keptHeaders, sentHeaders, valueOf } from './headers.ts'
import { messageWithoutSecrets } from './protobuf.ts'
import { fieldsOf, formWithoutSecrets, isSecretField, urlWithoutSecrets } from './secrets.ts'

type Content = HttpRequest | HttpResponse

const PART_HEAD = /^content-disposition:[^\r\n]{0,200}?\bname="([^"\r\n]{0,200})"[^]{0,1000}?\r\n\r\n/im

/** Told by its shape, since a written entry may have no headers, and curl calls every body a form. */
const isForm = (text: string) => /^[\w.%[\]+*~-]+=\S*$/.test(text)

/** The line that parts a multipart body. */
const delimiterOf = (body: Bytes): string | undefined =>
  /^--[^\r\n]{1,70}(?=\r\n[\w-]+:)/.exec(
    typeof body === 'string' ? body : Buffer.from(body.base64.slice(0, 200), 'base64').toString('latin1'),
  )?.[0]

const partsOf = (body: Bytes, delimiter: string) => bufferFrom(body).toString('latin1').split(delimiter)

/** Values of one name keep their order, which may mean something. */
const sortedFields = (text: string) =>
  fieldsOf(text)
    .toSorted(([a = ''], [b = '']) => Number(a > b) - Number(a < b))
    .map((field) => field.map((each) => each.replaceAll(/[%&=\s]/g, encodeURIComponent)).join('='))
    .join('&')

export function urlKey(url: string): string {
  const [place = '', query] = url.split(/\?(.*)/s, 2)
  const whole = (URL.canParse(place) ? new URL(place).href : place).replaceAll(encodeURI(REDACTED), REDACTED)
  return query ? `${whole}?${sortedFields(query)}` : whole
}

function bodyKey(body: Bytes): string {
  const delimiter = delimiterOf(body)
  if (delimiter) return partsOf(body, delimiter).join('--')
  if (typeof body !== 'string') return shownBytes(body)
  if (isForm(body)) return sortedFields(body)
  return tryParse(body) === undefined ? body : canonical(body)
}

function partWithoutSecrets(part: string): string {
  const head = PART_HEAD.exec(part.slice(0, 2000))
  const start = head ? head.index + head[0].length : 0
  if (head && isSecretField(head[1] ?? '', part.slice(start, -2)))
    return `${part.slice(0, start)}${REDACTED}\r\n`
  return typeof bytesFrom(Buffer.from(part, 'latin1')) === 'string' ? maskSecrets(part, REDACTED) : part
}

function bodyWithoutSecrets(body: Bytes): Bytes {
  const delimiter = delimiterOf(body)
  if (delimiter)
    return bytesFrom(Buffer.from(partsOf(body, delimiter).map(partWithoutSecrets).join(delimiter), 'latin1'))
  return typeof body === 'string' && isForm(body) ? formWithoutSecrets(body) : bytesWithoutSecrets(body)
}

const cleanMessage = (message: Bytes): Bytes => bytesFrom(messageWithoutSecrets(bufferFrom(message)))

const cleanHeaders = (headers: HttpHeaders | undefined) => keptHeaders(sentHeaders(headers))

const cleaned = <Part extends Content>(part: Part): Part => ({
  ...part,
  ...(part.headers && { headers: cleanHeaders(part.headers) }),
  ...(part.body && { body: bodyWithoutSecrets(part.body) }),
  ...(part.messages && { messages: part.messages.map(cleanMessage) }),
  ...('trailers' in part && part.trailers && { trailers: cleanHeaders(part.trailers) }),
})

export const httpDialect: Dialect<Exchange<'http' | 'grpc'>> = {
  keyOf({ request: { method, url, headers, body = '', messages = [], cutFromBytes } }) {
    // The one header that counts: without it, the parts of a download would answer for each other.
    const range = valueOf(sentHeaders(headers), 'range')
    return [
      method.toUpperCase(),
      urlKey(url),
      range,
      bodyKey(body),
      messages.length > 0 && JSON.stringify(messages.map(shownBytes)),
      cutFromBytes && '(cut)',
    ]
      .filter(Boolean)
      .join(' ')
  },
  withoutSecrets: (exchange) => ({
    ...exchange,
    request: { ...cleaned(exchange.request), url: urlWithoutSecrets(exchange.request.url) },
    ...(exchange.response && { response: cleaned(exchange.response) }),
  }),
}
