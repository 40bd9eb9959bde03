// Reads a frame leniently: whatever could be meant as JSON-RPC is taken as such, and flagged if odd.
import { isObject, membersOf, textAt, tryParse, valueEnd, type JsonObject } from '../../shared/json-text.ts'
import type { Flag } from '../../shared/model.ts'

interface Common {
  /** The message's own JSON text. Read numbers from here: `value` rounds large ones. */
  text: string
  value: JsonObject
  flags: Flag[]
}
/** An id is held as JSON text, so that `1` and `"1"` differ and 64-bit ids stay whole. */
export interface Request extends Common {
  kind: 'request'
  id: string
  method: string
  params: JsonObject
}
export interface Notification extends Common {
  kind: 'notification'
  method: string
  params: JsonObject
}
export interface Response extends Common {
  kind: 'response'
  id: string
}
export type Message = Request | Notification | Response

export type Reading =
  | Message
  | { kind: 'batch'; messages: Message[] }
  /** `glued` is an answer found behind other text. It may only be a log's copy of one. */
  | { kind: 'noise'; glued?: Response }

const META = 'io.modelcontextprotocol/'
export const META_KEYS = {
  protocolVersion: `${META}protocolVersion`,
  clientCapabilities: `${META}clientCapabilities`,
  logLevel: `${META}logLevel`,
  clientInfo: `${META}clientInfo`,
  serverInfo: `${META}serverInfo`,
  subscriptionId: `${META}subscriptionId`,
  tasks: `${META}tasks`,
} as const

/** What a client says of itself in each request, where there is no handshake. */
export const CLIENT_META_KEYS: readonly string[] = [
  META_KEYS.protocolVersion,
  META_KEYS.clientCapabilities,
  META_KEYS.clientInfo,
]

const NOTHING: JsonObject = Object.freeze({})
export const objectOr = (value: unknown): JsonObject => (isObject(value) ? value : NOTHING)
export const stringOr = (value: unknown): string | null => (typeof value === 'string' ? value : null)
export const metaOf = (holder: unknown): JsonObject => objectOr(objectOr(holder)._meta)

/** The id or token at a path in a message, as JSON text. */
export function idAt(message: Pick<Common, 'text' | 'value'>, ...path: string[]): string | undefined {
  let id: unknown = message.value
  for (const key of path) id = objectOr(id)[key]
  if (id === undefined) return undefined
  return typeof id === 'string' || Number.isSafeInteger(id) ? JSON.stringify(id) : textAt(message.text, path)
}

function toMessage(text: string, value: unknown): Message | undefined {
  if (!isObject(value)) return undefined
  const id = idAt({ text, value }, 'id')
  const declared = value.jsonrpc === '2.0'
  // A structured log line may well have a "method" or an "error"; without an id it is no message.
  if (!declared && id === undefined) return undefined
  const flags: Flag[] = declared ? [] : ['not-json-rpc']
  const { method } = value
  if (typeof method === 'string') {
    const params = objectOr(value.params)
    if (id === undefined) return { kind: 'notification', text, value, flags, method, params }
    if (typeof value.id !== 'string' && !/^-?\d+$/.test(id)) flags.push('odd-id')
    return { kind: 'request', text, value, flags, id, method, params }
  }
  const outcomes = Number('result' in value) + Number('error' in value)
  if (outcomes === 0 && (!declared || id === undefined)) return undefined
  if (outcomes !== 1) flags.push('odd-response')
  return { kind: 'response', text, value, flags, id: id ?? 'null' }
}

const MESSAGE_START = /\{\s{0,8}"(?:jsonrpc|id|method|params|result|error)"/g
const GLUE_ATTEMPTS = 4

function findGlued(text: string): Response | undefined {
  if (!text.includes('"jsonrpc"')) return undefined
  let attempts = 0
  for (const { index } of text.matchAll(MESSAGE_START)) {
    const rest = text.slice(index, text.lastIndexOf('}') + 1)
    const message = toMessage(rest, tryParse(rest))
    if (message)
      return message.kind === 'response' ? { ...message, flags: [...message.flags, 'glued'] } : undefined
    if (++attempts === GLUE_ATTEMPTS) break
  }
  return undefined
}

/** Each attempt may read to the end of the line. */
const MOST_MISSES = 32

/** The messages that stand anywhere in a line of other text, in order. */
export function* messagesWithin(line: string): Generator<{ message: Message; start: number; end: number }> {
  let [from, misses] = [0, 0]
  for (const { index: start } of line.matchAll(MESSAGE_START)) {
    if (start < from) continue
    const end = valueEnd(line, start)
    const text = line.slice(start, end)
    const message = toMessage(text, tryParse(text))
    if (message) yield { message, start, end: (from = end) }
    else if (++misses === MOST_MISSES) return
  }
}

export function readFrame(text: string): Reading {
  const value = /^\s*(?:\[\s*)?\{/.test(text) ? tryParse(text) : undefined
  if (value === undefined) return { kind: 'noise', glued: findGlued(text) }
  if (!Array.isArray(value)) return toMessage(text, value) ?? { kind: 'noise' }
  const messages = membersOf(text).flatMap(({ start, end }, index) => {
    const message = toMessage(text.slice(start, end), value[index])
    message?.flags.push('batched')
    return message ?? []
  })
  return messages.length > 0 ? { kind: 'batch', messages } : { kind: 'noise' }
}
