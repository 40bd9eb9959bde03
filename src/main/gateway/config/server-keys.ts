// The keys of one server's entry: the gateway's own, and those that a client's entry brings along.
import type { JsonObject } from '../../../shared/json-text.ts'
import { isStrings } from '../../clients/launch.ts'
import { nearestKey, type Field } from './field.ts'

export const COMMAND_KEYS = ['command', 'args', 'env', 'envFile', 'cwd']
export const REMOTE_KEYS = ['url', 'headers', 'caFile', 'insecure', 'clientId', 'scope']
const OWN_KEYS = ['type', ...COMMAND_KEYS, ...REMOTE_KEYS, 'allowedTools', 'disabled']

export const ALLOWING = ['allowedTools', 'includeTools', 'enabled_tools', 'tools']
const EXCLUDING = ['excludeTools', 'disabledTools', 'disabled_tools']
const SPELLINGS = [
  'serverUrl',
  'httpUrl',
  'transport',
  'transportType',
  'enabled',
  'sandboxEnabled',
  ...ALLOWING,
  ...EXCLUDING,
]
export const REMARK_KEY = /^(?:\$schema|\$?_?comment|\/\/.*|description)$/
/** They tell a client how to show or trust a server, and say nothing of how it is reached. */
const CLIENTS_OWN = /^(?:name|timeout|trust|autoApprove|alwaysAllow|metadata|source|dev|gallery|version)$/

const UNUSED = 'The gateway does not use this key.'

/** In a client's block, a key that resembles none of the gateway's is only a warning. */
export function checkKeys(field: Field, isOwnFormat: boolean): void {
  for (const [key, member] of field.members()) {
    if (OWN_KEYS.includes(key) || SPELLINGS.includes(key) || REMARK_KEY.test(key)) continue
    if (CLIENTS_OWN.test(key)) {
      if (isOwnFormat) member.warn(UNUSED)
    } else if (/^allow|tools$/i.test(key)) member.fail('Unknown key. Did you mean "allowedTools"?')
    else if (isOwnFormat || nearestKey(key, OWN_KEYS)) member.failAsUnknown(key, OWN_KEYS)
    else member.warn(UNUSED)
  }
}

/** Null allows all. */
export function allowedToolsOf(value: JsonObject): string[] | null {
  const lists = ALLOWING.map((key) => value[key])
    .filter(isStrings)
    .filter((list) => !list.includes('*'))
  const excluded = EXCLUDING.map((key) => value[key])
    .filter(isStrings)
    .flat()
  return (
    lists[0]?.filter((tool) => lists.every((list) => list.includes(tool)) && !excluded.includes(tool)) ?? null
  )
}

/** A limit that the client puts on the server, and that would be lost behind the gateway. */
export function lostLimit(value: JsonObject): { key: string; reason: string } | undefined {
  if (value.sandboxEnabled === true)
    return { key: 'sandboxEnabled', reason: "The gateway would run it outside its client's sandbox." }
  const key = EXCLUDING.find((each) => Array.isArray(value[each]) && value[each].length > 0)
  return key && allowedToolsOf(value) === null
    ? {
        key,
        reason: `The gateway would offer the tools in its "${key}". It takes only a list of those to allow, as "allowedTools".`,
      }
    : undefined
}
