// A policy judges what it reads. A frame that the server's parser might read differently is therefore refused.
import { isUtf8 } from 'node:buffer'
import { isObject, membersOf, tokenEnd, tryParse } from '../../shared/json-text.ts'
import { lineEndingOf } from '../protocol/line-framer.ts'
import type { Message } from '../protocol/message.ts'
import { messagesOf, type Frame } from '../proxy/stage.ts'

const ENVELOPE_KEYS = new Set(['jsonrpc', 'id', 'method', 'params', 'result', 'error', '_meta'])
const CALL_KEYS = new Set(['name', 'arguments', '_meta'])

/** As Go's decoder matches keys, for which even "ſ" is an "s". */
const folded = (key: string) => key.toUpperCase().toLowerCase()

function misspeltKey(object: object, keys: Set<string>): string | undefined {
  return Object.keys(object).find((key) => !keys.has(key) && keys.has(folded(key)))
}

/** Parsers differ on which of a repeated key's values counts. Takes valid JSON. */
function repeatedKey(text: string): string | undefined {
  const open: Set<string>[] = []
  let lastString = ''
  for (let at = 0; at < text.length; at++) {
    const char = text[at]
    if (char === '"') {
      const end = tokenEnd(text, at)
      lastString = text.slice(at, end)
      at = end - 1
    } else if (char === '{') open.push(new Set())
    else if (char === '}') open.pop()
    else if (char === ':') {
      const key = lastString.includes('\\') ? String(tryParse(lastString)) : lastString.slice(1, -1)
      if (open.at(-1)?.has(key)) return key
      open.at(-1)?.add(key)
    }
  }
  return undefined
}

function flawIn(message: Message): string | undefined {
  const { value, text } = message
  const misspelt = misspeltKey(value, ENVELOPE_KEYS)
  if (misspelt) return `the key "${misspelt}" differs from one of the envelope's only in case`
  if (message.kind === 'response' && 'method' in value) return 'its method is not a string'
  const repeated = repeatedKey(text)
  if (repeated !== undefined) return `the key "${repeated.slice(0, 100)}" is repeated`
  if (message.kind === 'response') return undefined
  // A server written in C may stop reading a name at its first NUL.
  if (/\p{Cc}/u.test(message.method)) return 'its method holds a control character'
  if (message.method !== 'tools/call')
    return folded(message.method.trim()) === 'tools/call'
      ? 'its method is another spelling of tools/call'
      : undefined
  const { name, arguments: input } = message.params
  const misspeltParam = misspeltKey(message.params, CALL_KEYS)
  if (misspeltParam) return `the key "${misspeltParam}" differs from one of a call's only in case`
  if (typeof name !== 'string' || /\p{Cc}/u.test(name)) return "the tool's name is not a plain string"
  return input === undefined || input === null || isObject(input)
    ? undefined
    : 'its arguments are not an object'
}

/** Why a client's frame cannot be judged with certainty, if it cannot. */
export function ambiguityOf(frame: Frame): string | undefined {
  const { bytes, channel } = frame
  const messages = messagesOf(frame)
  const [first] = messages
  if (!first)
    return /^[ \t\r\n]*$/.test(bytes.toString('latin1')) ? undefined : 'it is not a valid JSON-RPC message'
  if (messages.some(({ text }) => text.includes('\uFFFD')) && !isUtf8(bytes)) return 'it is not valid UTF-8'
  // Some readers end a line at a lone carriage return, and would find a message of its own behind it.
  const carriageReturn = channel === undefined ? bytes.indexOf(0x0d) : -1
  if (carriageReturn >= 0 && carriageReturn < bytes.length - Math.max(1, lineEndingOf(bytes).length))
    return 'it has a carriage return inside the line'
  if (first.flags.includes('batched') && membersOf(bytes.toString()).length !== messages.length)
    return 'its batch holds something that is no message'
  for (const message of messages) {
    const flaw = flawIn(message)
    if (flaw) return flaw
  }
  return undefined
}
