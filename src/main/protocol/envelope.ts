// What a transport needs to know of a message to route it, and the messages that Sluice writes itself.
import { membersOf, tryParse } from '../../shared/json-text.ts'
import { idAt, META_KEYS, metaOf, objectOr, readFrame, stringOr } from './message.ts'
import type { Message, Request, Response } from './message.ts'

const PARSED_BYTES = 256_000

const QUOTE = 0x22
const MOST_QUOTES = 10_000

/** Most of a large result is one long string. Cutting out its middle spares copying it, and keeps the structure. */
function withoutLongText(bytes: Buffer): Buffer {
  const kept: Buffer[] = []
  let [from, isInString] = [0, false]
  for (
    let at = bytes.indexOf(QUOTE), last = 0, count = 0;
    at >= 0;
    last = at, at = bytes.indexOf(QUOTE, at + 1)
  ) {
    if (++count > MOST_QUOTES) break
    let escapeStart = at
    while (bytes[escapeStart - 1] === 0x5c) escapeStart--
    if (isInString && escapeStart - last > PARSED_BYTES) {
      kept.push(bytes.subarray(from, last + 1))
      from = escapeStart
    }
    if ((at - escapeStart) % 2 === 0) isInString = !isInString
  }
  return from === 0 ? bytes : Buffer.concat([...kept, bytes.subarray(from)])
}

/** Of a large result only the id is read: its `value.result` is empty. */
function peekAtResult(whole: Buffer): Response | undefined {
  const bytes = withoutLongText(whole)
  const members = membersOf(bytes.toString('latin1'))
  const [id, result, method] = ['id', 'result', 'method'].map((name) =>
    members.findLast(({ key }) => key === name),
  )
  if (!id || !result || method || result.end >= bytes.length) return undefined
  const text = `{"jsonrpc":"2.0","id":${bytes.toString('utf8', id.start, id.end)},"result":{}}`
  const value = objectOr(tryParse(text))
  return { kind: 'response', id: idAt({ text, value }, 'id') ?? 'null', text, value, flags: [] }
}

/** The messages in a frame: several in a batch, none in noise. */
export function messagesIn(bytes: Buffer, mayPeek = true): Message[] {
  const reading =
    (mayPeek && bytes.length > PARSED_BYTES && peekAtResult(bytes)) || readFrame(bytes.toString())
  return reading.kind === 'batch' ? reading.messages : reading.kind === 'noise' ? [] : [reading]
}

/** The bytes of one of a frame's messages. */
export const bytesOf = (message: Message, frame: Buffer): Buffer =>
  message.flags.includes('batched') ? Buffer.from(message.text) : frame

export const requestsAmong = (messages: Message[]): Request[] =>
  messages.filter((message) => message.kind === 'request')

/** The revision that a message names for itself, as those from 2026-07-28 on do. */
export const statelessVersionOf = (message: Message | undefined): string | null =>
  message && message.kind !== 'response' ? stringOr(metaOf(message.params)[META_KEYS.protocolVersion]) : null

export const methodOf = (message: Message | undefined): string | undefined =>
  message?.kind === 'response' ? undefined : message?.method

export const CANCELLED_ID = ['params', 'requestId']

/** The id of the request that a message cancels. */
export const cancelledBy = (message: Message): string | undefined =>
  methodOf(message) === 'notifications/cancelled' ? idAt(message, ...CANCELLED_ID) : undefined

export const errorCodeOf = (message: Message | undefined): unknown => objectOr(message?.value.error).code

export const ERROR_CODES = {
  parse: -32_700,
  invalidRequest: -32_600,
  unknownMethod: -32_601,
  invalidParams: -32_602,
  headerMismatch: -32_020,
  missingCapability: -32_021,
  unsupportedVersion: -32_022,
  /** Sluice's own: the server could not be reached, or did not answer. */
  serverFailed: -31_002,
} as const

/** `id` is JSON text. */
export const errorResponse = (id: string, code: number, message: string): Buffer =>
  Buffer.from(`{"jsonrpc":"2.0","id":${id},"error":${JSON.stringify({ code, message })}}`)

export const ACKNOWLEDGED = 'notifications/subscriptions/acknowledged'
export const INITIALIZED = '{"jsonrpc":"2.0","method":"notifications/initialized"}'

export const cancellation = (id: string, reason: string): Buffer =>
  Buffer.from(
    `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":${id},"reason":${JSON.stringify(reason)}}}`,
  )
