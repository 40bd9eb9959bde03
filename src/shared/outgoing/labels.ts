// An outgoing call in a few words. Nothing here hides secrets.
import type { Bytes } from './bytes.ts'
import type { Exchange } from './exchange.ts'
import { fieldsIn } from './protobuf.ts'
import type { Reply } from './redis.ts'
import { firstBytes } from './strings.ts'

const LONGEST = 200
const LONGEST_DECODED = 4000

export const shownBytes = (bytes: Bytes | null): string =>
  bytes === null ? 'NULL' : typeof bytes === 'string' ? bytes : `base64:${bytes.base64}`

const oneLine = (text: string) => {
  const line = text
    .slice(0, 10 * LONGEST)
    .replaceAll(/\s+/g, ' ')
    .trim()
  return line.length > LONGEST ? `${line.slice(0, LONGEST - 1)}…` : line
}

function shownMessage(message: Bytes): Bytes {
  const bytes = firstBytes(message, LONGEST_DECODED)
  const fields = bytes.length < LONGEST_DECODED ? fieldsIn(bytes) : undefined
  return fields === undefined ? message : `{ ${fields} }`
}

/** What calls of one kind share, such as `GET api.example.com/users`, a statement, or `HSET`. */
export function nameOf(exchange: Exchange): string {
  if (exchange.protocol === 'redis')
    return oneLine(shownBytes(exchange.request.command[0] ?? '')).toUpperCase()
  if (exchange.protocol === 'postgres' || exchange.protocol === 'mysql') return oneLine(exchange.request.sql)
  const place = exchange.request.url.replace(/^\w+:\/\/(?:[^/?#]*@)?/, '').replace(/[?#].*/s, '')
  return oneLine(
    exchange.protocol === 'grpc' ? place.replace(/^[^/]*\//, '') : `${exchange.request.method} ${place}`,
  )
}

/** What sets this call apart from others of its name: the query and the body, the parameters or the arguments. */
export function inputOf(exchange: Exchange): string {
  const listed = (values: (Bytes | null)[], gap: string) => values.slice(0, LONGEST).map(shownBytes).join(gap)
  if (exchange.protocol === 'redis') {
    const { command, queued = [command.slice(1)] } = exchange.request
    const commands = queued.slice(0, LONGEST).map((words) => listed(words, ' '))
    return oneLine(commands.join('; '))
  }
  if (exchange.protocol === 'postgres' && exchange.request.prepare) return 'prepare only'
  if (exchange.protocol === 'postgres' || exchange.protocol === 'mysql')
    return oneLine(listed(exchange.request.parameters ?? [], ', '))
  const { url, body = '', messages = [] } = exchange.request
  return oneLine(
    listed([/\?.*/s.exec(url)?.[0] ?? '', body, ...messages.slice(0, LONGEST).map(shownMessage)], ' '),
  )
}

export function labelOf(exchange: Exchange): string {
  const input = inputOf(exchange)
  const isSql = exchange.protocol === 'postgres' || exchange.protocol === 'mysql'
  return nameOf(exchange) + (input && (isSql ? ` [${input}]` : input.startsWith('?') ? input : ` ${input}`))
}

/** A `grpc-message` is percent-encoded, unless a server got that wrong. */
export function grpcWords(message: string): string {
  try {
    return decodeURIComponent(message)
  } catch {
    return message
  }
}

export function errorIn(reply: Reply | undefined): string | undefined {
  if (reply === null || typeof reply !== 'object') return undefined
  return 'error' in reply ? reply.error : 'blobError' in reply ? reply.blobError : undefined
}

/** Null if it succeeded, or has not been answered. */
export function problemOf(exchange: Exchange): string | null {
  if (exchange.failure !== undefined) return exchange.failure
  if (!exchange.response) return null
  if (exchange.protocol === 'redis') {
    const { error, reply } = exchange.response
    const ofQueued = exchange.request.queued && Array.isArray(reply) ? reply.map(errorIn) : []
    return error ?? ofQueued.find((each) => each !== undefined) ?? null
  }
  if (exchange.protocol === 'postgres' || exchange.protocol === 'mysql')
    return exchange.response.error?.message ?? null
  const { status, headers, trailers } = exchange.response
  const { 'grpc-status': code = '0', 'grpc-message': message } = { ...headers, ...trailers }
  if (code !== '0') return `gRPC status ${String(code)}${message ? `: ${grpcWords(String(message))}` : ''}`
  return status >= 400 ? `HTTP ${status}` : null
}
