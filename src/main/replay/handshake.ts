// What opens a conversation, where the recording or the selection does not.
import { entriesOf } from '../../shared/json-fields.ts'
import { textAt } from '../../shared/json-text.ts'
import { CLIENT_META_KEYS, META_KEYS } from '../protocol/message.ts'
import { VERSION } from '../system/version.ts'
import type { Script } from './script.ts'
import { requestText, withValue } from './text.ts'

const LAST_WITH_HANDSHAKE = '2025-11-25'
const FIRST_WITHOUT = '2026-07-28'
const CLIENT_INFO = JSON.stringify({ name: 'sluice-replay', version: VERSION })

/** The client can do what it was seen to do. */
const capabilitiesOf = ({ questions }: Script) =>
  JSON.stringify(
    Object.fromEntries(
      questions
        .flatMap(({ method }) => /^(?:sampling|elicitation|roots)(?=\/)/.exec(method) ?? [])
        .map((name) => [name, {}]),
    ),
  )

function withDefaults(request: string, path: string[], defaults: [key: string, json: string][]): string {
  let text = request
  for (const depth of path.keys())
    if (!textAt(text, path.slice(0, depth + 1))?.startsWith('{'))
      text = withValue(text, path.slice(0, depth + 1), '{}')
  for (const [key, json] of defaults)
    if (textAt(text, [...path, key]) === undefined) text = withValue(text, [...path, key], json)
  return text
}

/** A log may name the handshake without its parameters. */
export function handshakeOf(script: Script, request = requestText('initialize', '{}')): string {
  const spoken = script.session.protocolVersion ?? FIRST_WITHOUT
  return withDefaults(
    request,
    ['params'],
    [
      ['protocolVersion', JSON.stringify(spoken < FIRST_WITHOUT ? spoken : LAST_WITH_HANDSHAKE)],
      ['capabilities', capabilitiesOf(script)],
      ['clientInfo', CLIENT_INFO],
    ],
  )
}

/** Adds what a request must say of its client where there is no handshake. */
export const introduced = (script: Script, request: string): string =>
  withDefaults(
    request,
    ['params', '_meta'],
    [
      ...entriesOf(script.meta).filter(([key]) => CLIENT_META_KEYS.includes(key)),
      [META_KEYS.protocolVersion, JSON.stringify(FIRST_WITHOUT)],
      [META_KEYS.clientCapabilities, capabilitiesOf(script)],
      [META_KEYS.clientInfo, CLIENT_INFO],
    ],
  )
