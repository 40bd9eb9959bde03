// Headers as they travel, in order and with their spelling, and as an exchange keeps them.
import type { HttpHeaders } from '../../../shared/outgoing/http.ts'
import { headerWithoutCredentials } from './secrets.ts'

export type Pairs = [name: string, value: string][]

export const MOST_HEADER_BYTES = 256_000
/** How long a connection stays open is for the program and its service to say. */
export const SERVER_LIMITS = { maxHeaderSize: MOST_HEADER_BYTES, requestTimeout: 0, keepAliveTimeout: 0 }

const ONLY_HTTP1 = /^(?:connection|keep-alive|proxy-connection|transfer-encoding|upgrade|http2-settings)$/i
const SINGLE =
  /^(?:access-control-.*|content-.*|if-.*|age|authorization|date|etag|expires|last-modified|location|range|referer|retry-after|user-agent|x-content-type-options|dnt|from|host|max-forwards|proxy-authorization|tk|upgrade-insecure-requests)$/

/** From Node's flat list, without HTTP/2's pseudo-headers. */
export const pairsOf = (raw: readonly string[]): Pairs =>
  raw.flatMap((name, at): Pairs => (at % 2 === 0 && !name.startsWith(':') ? [[name, raw[at + 1] ?? '']] : []))

export const without = (pairs: Pairs, names: RegExp): Pairs => pairs.filter(([name]) => !names.test(name))

export const valueOf = (pairs: Pairs, name: string): string | undefined =>
  pairs.find(([each]) => each.toLowerCase() === name)?.[1]

function grouped(pairs: Pairs): HttpHeaders {
  const groups = new Map<string, string | string[]>()
  for (const [spelt, value] of pairs) {
    const earlier = groups.get(spelt.toLowerCase())
    groups.set(spelt.toLowerCase(), earlier === undefined ? value : [earlier, value].flat())
  }
  return Object.fromEntries(groups)
}

const suitsHttp2 = ([name, value]: Pairs[number]) =>
  /^te$/i.test(name) ? value === 'trailers' : !ONLY_HTTP1.test(name)

/** Node refuses to repeat most standard headers, and joined they mean the same. */
export const forHttp2 = (pairs: Pairs): HttpHeaders =>
  Object.fromEntries(
    Object.entries(grouped(pairs.filter(suitsHttp2))).map(([name, value]) => [
      name,
      Array.isArray(value) && SINGLE.test(name) ? [...new Set(value)].join(', ') : value,
    ]),
  )

export const keptHeaders = (pairs: Pairs): HttpHeaders | undefined =>
  pairs.length > 0
    ? grouped(pairs.map(([name, value]) => [name, headerWithoutCredentials(name, value)]))
    : undefined

export function spellingOf(pairs: Pairs): string[] | undefined {
  const names = new Set(pairs.map(([name]) => name).filter((name) => name !== name.toLowerCase()))
  return names.size > 0 ? [...names] : undefined
}

export function sentHeaders(headers: HttpHeaders = {}, spelling: string[] = []): Pairs {
  const spelt = new Map(spelling.map((name) => [name.toLowerCase(), name]))
  return Object.entries(headers).flatMap(([name, values]) =>
    [values].flat().map((value): Pairs[number] => [spelt.get(name) ?? name, value]),
  )
}
