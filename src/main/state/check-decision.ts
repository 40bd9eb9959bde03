// What a person typed is checked before it is decided, while it can still be corrected.
import { messageOf, UserError } from '../../shared/errors.ts'
import type { Hold } from '../../shared/holds.ts'
import { canonical, isObject, textAt, type JsonObject } from '../../shared/json-text.ts'
import { MASK } from '../../shared/secrets.ts'
import { compileSchema } from '../system/json-schema.ts'

/** A schema comes from a server, and one of its patterns may never finish. */
const CHECK_MS = 2000

const refusal = (message: string) => new UserError(message, 'usage')

function parseObject(text: string, what: string, original: string): JsonObject {
  let value: unknown
  try {
    value = JSON.parse(text)
  } catch (error) {
    throw refusal(`${what} is not valid JSON: ${messageOf(error)}.`)
  }
  if (!isObject(value)) throw refusal(`${what} must be a JSON object.`)
  if (canonical(text).includes(MASK) && !canonical(original).includes(MASK))
    throw refusal(`${what} still holds ${MASK} in place of a secret. Reveal the secrets, then edit.`)
  return value
}

/** A schema that cannot be used, such as one that refers to another by URL, stops no edit. */
function checkArguments(edited: JsonObject, schemaText: string | null): void {
  const schema = compileSchema(schemaText ?? '')
  if (!('misfits' in schema)) return
  let misfits: string[]
  try {
    misfits = schema.misfits(edited, 'the arguments', CHECK_MS)
  } catch (error) {
    throw refusal(`The edit could not be checked against the tool's schema: ${messageOf(error)}.`)
  }
  if (misfits.length > 0) throw refusal(`The edit does not fit the tool's schema: ${misfits.join('; ')}.`)
}

function checkMessage(text: string, message: JsonObject, hold: Hold): void {
  const id = textAt(hold.arguments, ['id'])
  if (canonical(textAt(text, ['id']) ?? '') !== canonical(id ?? ''))
    throw refusal(id ? `The edit must keep the id ${id}.` : 'The edit must not add an id.')
  if (message.jsonrpc !== '2.0') throw refusal('The edit must have "jsonrpc": "2.0".')
  if (hold.on === 'request' && typeof message.method !== 'string')
    throw refusal('The edit must be a request, with a "method".')
  if (hold.on === 'response' && ('method' in message || 'result' in message === 'error' in message))
    throw refusal('The edit must be a response, with either "result" or "error" and no "method".')
}

export function checkEdit(hold: Hold, edited: string): void {
  const value = parseObject(edited, 'The edit', hold.arguments)
  if (hold.kind === 'breakpoint') checkMessage(edited, value, hold)
  else checkArguments(value, hold.inputSchema)
}

export function checkAnswer(hold: Hold, result: string): void {
  if (hold.kind !== 'breakpoint') throw refusal('Only a message at a breakpoint can be answered by hand.')
  parseObject(result, 'The answer', hold.arguments)
}
