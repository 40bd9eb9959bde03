// One server's entry as a value: what it is, what stands in the way, and what it becomes.
import { existsSync, statSync } from 'node:fs'
import type { FoundServer } from '../../shared/clients.ts'
import { messageOf } from '../../shared/errors.ts'
import { isObject, scalarText, type JsonObject } from '../../shared/json-text.ts'
import { MASK, REDACTED } from '../../shared/secrets.ts'
import { checkedHeaders } from '../proxy/http/headers.ts'
import { nameFromCommand } from '../proxy/server-name.ts'
import type { Dialect } from './catalog.ts'
import {
  bodyOf,
  flagValues,
  gatewayCallIn,
  hasArgs,
  sluiceCallIn,
  withBody,
  withWords,
  wordsOf,
  type SluiceCall,
} from './launch.ts'
import {
  commandWithoutKeys,
  fromBridge,
  objectAt,
  toBridge,
  typeOf,
  unsetVariable,
  upstreamOf,
  urlKeyOf,
  withoutKeys,
} from './remote.ts'

export interface Entry {
  path: string[]
  name: string
  value: JsonObject
  dialect: Dialect
}

export interface Launcher {
  file: string
  platform: NodeJS.Platform
}

const OWN_SIGN_IN = ['oauth', 'auth', 'oauth_resource', 'authProviderType', 'headersHelper', 'bearer_token']
const HTTP_TYPES = /^(?:http|sse|streamable[-_]?http)$/i
/** The flags that an entry can say by itself. */
const TRANSLATED = /^(?:name|upstream(?:-env|-sse)?|header(?:-env)?|bearer-env|scope)$/

export const callOf = ({ value }: Entry): SluiceCall | undefined => sluiceCallIn(wordsOf(bodyOf(value)) ?? [])

export const gatewayCallOf = ({ value }: Entry): SluiceCall | undefined =>
  gatewayCallIn(wordsOf(bodyOf(value)) ?? [])

const isRemote = (body: JsonObject) => urlKeyOf(body) !== undefined && body.command === undefined

function remoteObstacle({ value, dialect }: Entry): string | undefined {
  const body = bodyOf(value)
  const [url, type] = [body[urlKeyOf(body) ?? ''], typeOf(body) ?? 'http']
  if (dialect.isStdioOnly) return 'This client ignores a URL in its config file.'
  if (typeof url !== 'string' || !/^(?:https?:\/\/|\$)/i.test(url))
    return 'Its URL is not http:// or https://.'
  if (typeof type !== 'string' || !HTTP_TYPES.test(type))
    return 'Its type is neither Streamable HTTP nor SSE.'
  if ('args' in body) return 'It has both a URL and arguments.'
  const signIn = OWN_SIGN_IN.find((key) => value[key] ?? body[key])
  if (signIn)
    return `It signs in through the client's own "${signIn}" setting, which Sluice cannot take over.`
  for (const key of [dialect.headersKey, 'env_http_headers', 'env']) {
    const map = body[key] ?? {}
    if (!isObject(map) || Object.values(map).some((item) => typeof item !== 'string'))
      return `Its "${key}" must map names to strings.`
  }
  if (Object.values(objectAt(body, 'env_http_headers')).some((name) => !/^\w+$/.test(scalarText(name))))
    return 'Its "env_http_headers" must name variables.'
  try {
    checkedHeaders(Object.keys(objectAt(body, dialect.headersKey)).map((name) => [name, '']))
  } catch (error) {
    return messageOf(error)
  }
  return undefined
}

/** Some clients split a command at its spaces, but a path may have spaces too. */
export function holdsArguments(program: string): boolean {
  if (/\s(?:[-/~$]\S|[a-z]:[\\/])|^[^\s\\/$]+\s/i.test(program)) return !existsSync(program)
  const [first = ''] = program.split(/\s/)
  return first !== program && !existsSync(program) && existsSync(first) && statSync(first).isFile()
}

function stdioObstacle({ value }: Entry): string | undefined {
  const body = bodyOf(value)
  if (body.command === undefined)
    return 'settings' in body || body.source === 'extension'
      ? 'An extension provides it, so it has no command to wrap.'
      : 'It has neither a command nor a URL.'
  if (urlKeyOf(body) && typeOf(body) !== 'stdio') return 'It has both a command and a URL.'
  const [program] = wordsOf(body) ?? []
  if (program === undefined) return 'Its command must be a string, and its arguments a list of strings.'
  if (holdsArguments(program)) return 'Its command has arguments in it. Move them to "args", one string each.'
  if (value.sandboxEnabled === true) return "It runs in the client's sandbox, where Sluice could not record."
  if (value.remote === true) return 'It runs on a remote machine, where Sluice is not installed.'
  return undefined
}

/** `entry` starts the launcher. */
export function windowsObstacle(entry: Entry, launcher: Launcher): string | undefined {
  if (launcher.platform !== 'win32') return undefined
  const unsafe = entry.dialect.needsCmd ? /[\r\n"%^&|<>]/ : /[\r\n]|".*[&|<>^]/
  // After an odd number of quotes, cmd.exe takes the rest of the launcher's line for arguments.
  const isUnsafe = (word: string) => unsafe.test(word) || word.split('"').length % 2 === 0
  return wordsOf(bodyOf(entry.value))?.some(isUnsafe)
    ? 'On Windows its command line would pass through cmd.exe, which would change a special character in it.'
    : undefined
}

/** Why Sluice cannot reach the server of an entry that is not wrapped. */
export const ownObstacle = (entry: Entry): string | undefined =>
  isRemote(bodyOf(entry.value)) ? remoteObstacle(entry) : stdioObstacle(entry)

function unwrapObstacle({ value, dialect }: Entry, call: SluiceCall): string | undefined {
  if (call.command.length > 0) return undefined
  if (dialect.isStdioOnly) return 'This client cannot reach a URL without the bridge.'
  const needed = call.flags.find(([name]) => /^(?:ca-file|insecure|client-id)$/.test(name))
  if (needed) return `It relies on --${needed[0]}, which the client has no setting for.`
  const variable = unsetVariable(call, bodyOf(value), dialect)
  return variable && `It reads ${variable}, which its "env" does not set.`
}

export function describe(
  entry: Entry,
  launcher: Launcher,
): Pick<FoundServer, 'kind' | 'target' | 'wrapped' | 'disabled' | 'obstacle'> {
  const [body, call] = [bodyOf(entry.value), callOf(entry)]
  const words = call ? call.command : (wordsOf(body) ?? [])
  const url = call ? upstreamOf(call, body) : body[urlKeyOf(body) ?? '']
  const target =
    words.length > 0
      ? commandWithoutKeys(words)
          .map((word) => (/\s|^$/.test(word) ? `"${word}"` : word))
          .join(' ')
      : typeof url === 'string'
        ? withoutKeys(url)
        : ''
  const isGateway = gatewayCallOf(entry) !== undefined
  const obstacle = call
    ? unwrapObstacle(entry, call)
    : isGateway
      ? undefined
      : (ownObstacle(entry) ?? windowsObstacle({ ...entry, value: wrapped(entry, launcher) }, launcher))
  return {
    kind: words.length > 0 ? 'stdio' : call || isRemote(body) ? 'remote' : 'other',
    target: target.replaceAll(REDACTED, MASK),
    wrapped: call !== undefined || isGateway,
    disabled: entry.value.disabled === true || entry.value.enabled === false,
    obstacle: obstacle ?? null,
  }
}

/** Without `call`, cmd.exe strips the quotes from a path with spaces. */
export const launcherWords = ({ needsCmd }: Dialect, { file, platform }: Launcher): string[] =>
  platform === 'win32' && needsCmd ? ['cmd', '/d', '/c', 'call', file] : [file]

export function wrapped({ name, value, dialect }: Entry, launcher: Launcher): JsonObject {
  const body = bodyOf(value)
  const start = launcherWords(dialect, launcher)
  if (name !== '') start.push(...(name.startsWith('-') ? [`--name=${name}`] : ['--name', name]))
  if (!isRemote(body)) return withBody(value, withWords(body, [...start, '--', ...(wordsOf(body) ?? [])]))
  const bridge = toBridge(body, dialect)
  return withBody(value, withWords(bridge.body, [...start, ...bridge.flags]))
}

export function unwrapped({ value, dialect }: Entry, call: SluiceCall, original?: JsonObject): JsonObject {
  const [body, model] = [bodyOf(value), original && bodyOf(original)]
  return withBody(
    value,
    call.command.length > 0
      ? withWords(body, call.command, model ? hasArgs(model) : dialect.needsArgs)
      : fromBridge(call, body, dialect, model),
  )
}

/** Flags of the user's own, which go when the entry is unwrapped. */
export const extraFlags = (call: SluiceCall): string[] =>
  call.flags
    .filter(([name]) => !TRANSLATED.test(name))
    .map(([name]) => (name.length > 1 ? `--${name}` : `-${name}`))

/** The name that its sessions have. */
export function sessionNameOf(entry: Entry): string {
  const call = callOf(entry)
  const gateway = gatewayCallOf(entry)
  if (gateway) return flagValues(gateway, 'name')[0] ?? 'gateway'
  if (!call) return entry.name
  return (
    flagValues(call, 'name')[0] ??
    defaultName(scalarText(upstreamOf(call, bodyOf(entry.value))), call.command)
  )
}

const defaultName = (url: string, command: string[]) =>
  URL.canParse(url) ? new URL(url).host : nameFromCommand(command)
