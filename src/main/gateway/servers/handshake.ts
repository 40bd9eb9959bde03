// Finds out which era a server speaks, and what it says of itself.
import { messageOf } from '../../../shared/errors.ts'
import { fieldsOf, itemsOf, objectOf, stringAt } from '../../../shared/json-fields.ts'
import { textAt } from '../../../shared/json-text.ts'
import { initializeParams, MODERN_REVISION, modernMeta } from '../../protocol/eras.ts'
import { META_KEYS } from '../../protocol/message.ts'
import { timeLimit } from '../../system/time-limit.ts'
import type { About, Outcome } from './backend.ts'
import type { Sender, Wire } from './wire.ts'

/** For a server that has answered one greeting, and may ignore the other. */
const SECOND_GREETING_MS = 5000

export type Era = 'legacy' | 'modern'

export interface Greeting {
  era: Era
  about: About
}

export interface Introduction {
  info: string
  capabilities: string
}

/** Only what the gateway can pass on. */
export function passable(capabilities: string): string {
  const fields = fieldsOf(capabilities)
  return objectOf(
    Object.fromEntries(['sampling', 'elicitation', 'roots'].map((key) => [key, fields.get(key)])),
  )
}

/** Throws the server's words if it refused. */
export function resultOf(method: string, outcome: Outcome): string {
  if ('result' in outcome) return outcome.result
  throw new Error(`The server refused ${method}: ${stringAt(outcome.error, 'message') ?? outcome.error}`)
}

const aboutOf = (result: string, serverInfo: string | undefined): About => ({
  instructions: stringAt(result, 'instructions'),
  capabilities: textAt(result, ['capabilities']) ?? '{}',
  serverInfo,
})

async function initialize(
  wire: Wire,
  { info, capabilities }: Introduction,
  sender: Sender,
): Promise<Greeting> {
  const params = initializeParams(info, capabilities)
  const result = resultOf('initialize', await wire.request('initialize', params, {}, sender))
  if (!stringAt(result, 'protocolVersion')) throw new Error('The answer to initialize names no revision.')
  wire.notify('notifications/initialized')
  return { era: 'legacy', about: aboutOf(result, textAt(result, ['serverInfo'])) }
}

async function discover(wire: Wire, { info, capabilities }: Introduction, sender: Sender): Promise<Greeting> {
  let serverInfo: string | undefined
  const onResponse = (text: string) => (serverInfo = textAt(text, ['result', '_meta', META_KEYS.serverInfo]))
  const meta = modernMeta(info, capabilities)
  const outcome = await wire.request('server/discover', '{}', meta, { ...sender, onResponse })
  const result = resultOf('server/discover', outcome)
  if (!itemsOf(textAt(result, ['supportedVersions'])).includes(`"${MODERN_REVISION}"`))
    throw new Error(`The server does not offer the revision ${MODERN_REVISION}.`)
  return { era: 'modern', about: aboutOf(result, serverInfo) }
}

/**
 * `initialize` comes first unless the server is known to be modern. A modern server must answer it, if only to
 * refuse, whereas an older one may ignore `server/discover` or exit on it.
 */
export async function greet(
  wire: Wire,
  introduction: Introduction,
  known: Era | undefined,
  sender: Sender,
): Promise<Greeting> {
  const [first, second] = known === 'modern' ? [discover, initialize] : [initialize, discover]
  const trySecond = () => {
    const { signal, onClock, end } = timeLimit(SECOND_GREETING_MS, 'No answer came.', sender.signal)
    const onWaiting = (isWaiting: boolean) => (onClock(!isWaiting), sender.onWaiting?.(isWaiting))
    onClock(true)
    return second(wire, introduction, { signal, onWaiting }).finally(end)
  }
  let greeting: Greeting
  try {
    greeting = await first(wire, introduction, sender)
  } catch (refusal) {
    return trySecond().catch(() => {
      throw new Error(messageOf(refusal))
    })
  }
  if (known || wire.isRemembered) return greeting
  // Without a session, only the modern revision lets a server ask questions and tell of changes.
  return trySecond().catch(() => greeting)
}
