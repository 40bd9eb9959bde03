// From one entry of a config, in the gateway's spelling or a client's, to a server.
import { existsSync } from 'node:fs'
import { dirname } from 'node:path'
import { messageOf } from '../../../shared/errors.ts'
import type { GatewayServer } from '../../../shared/gateway-config.ts'
import { isObject, type JsonObject } from '../../../shared/json-text.ts'
import { callOf, extraFlags, holdsArguments, sessionNameOf, type Entry } from '../../clients/entry.ts'
import { startsGateway } from '../../clients/gateway-entry.ts'
import { wordsOf } from '../../clients/launch.ts'
import { placeOf, recipeOf, UNKNOWN } from '../../clients/recipe.ts'
import { urlKeyOf } from '../../clients/remote.ts'
import { workspaceOf } from '../../clients/variables.ts'
import { checkedHeaders } from '../../proxy/http/headers.ts'
import type { Field } from './field.ts'
import { ALLOWING, allowedToolsOf, checkKeys, COMMAND_KEYS, lostLimit, REMOTE_KEYS } from './server-keys.ts'
import { entryOf, sourceOf, secretsIn, textOf, whyUnknown, type Context } from './values.ts'

type Server = GatewayServer['server']

const KEPT_FLAGS = /^--(?:ca-file|insecure|client-id)$/
const BAD_URL = 'The URL must start with http:// or https://, and name a host.'

const isHttpUrl = (url: string) => /^https?:\/\/\S+$/i.test(url) && URL.canParse(url)

function pathOf(field: Field | undefined, context: Context): string | undefined {
  const { file, machine } = context
  const path = textOf(field, context)
  return path && placeOf(path, workspaceOf(sourceOf(file), entryOf('', {})) ?? dirname(file), machine)
}

/** Clients take a number or a boolean for text, and a null for nothing. */
function mapOf(field: Field | undefined, context: Context): Record<string, string> {
  const members = (field?.members() ?? []).filter(([, { value }]) => value !== null)
  return Object.fromEntries(
    members.map(([name, member]) => [
      name,
      ['number', 'boolean'].includes(typeof member.value)
        ? String(member.value)
        : (textOf(member, context) ?? ''),
    ]),
  )
}

function remoteOf(body: Field, urlField: Field, context: Context): Server {
  const url = textOf(urlField, context)?.trim()
  if (url !== undefined && !isHttpUrl(url)) urlField.fail(BAD_URL)
  const headers = mapOf(body.get('headers'), context)
  for (const [name, value] of Object.entries(headers)) {
    const field = body.get('headers')?.get(name)
    if (value.trim().includes('\u00a0'))
      field?.warn('It has a no-break space, which a server will not take for a space. Type a plain one.')
    try {
      checkedHeaders([[name, value]])
    } catch (error) {
      field?.fail(messageOf(error))
    }
  }
  return {
    kind: 'remote',
    url: url ?? '',
    headers,
    caFile: pathOf(body.get('caFile'), context),
    insecure: body.get('insecure')?.flag(),
    clientId: textOf(body.get('clientId'), context),
    scope: textOf(body.get('scope'), context),
  }
}

/** As a client's entry, with its variables expanded. */
function commandOf(body: Field, command: Field, context: Context): JsonObject {
  const holder = command.get('path') ? command : body
  const env = mapOf(holder.get('env'), context)
  const program = textOf(command.get('path') ?? command, context)
  const args = (holder.get('args')?.items() ?? []).map((item) => textOf(item, context, env) ?? '')
  if (program?.trim() === '') command.fail('Give the command that starts the server.')
  else if (program && holdsArguments(program))
    command.fail('It has arguments in it. Move them to "args", one string each.')
  const envFile = pathOf(body.get('envFile'), context)
  if (envFile && !existsSync(envFile)) body.get('envFile')?.fail('There is no such file.')
  return { command: program, args, env, envFile, cwd: pathOf(body.get('cwd'), context) }
}

/** The flags of a wrapper that an entry of the gateway cannot say. */
export function lostFlags(entry: Entry): string[] {
  const call = callOf(entry)
  return call ? extraFlags(call).filter((flag) => !KEPT_FLAGS.test(flag)) : []
}

/** What is different for a wrapped server once the gateway has taken its wrapper's place. */
function unwrappingWarnings(entry: Entry): string[] {
  if (!callOf(entry)) return []
  const [lost, name] = [lostFlags(entry), sessionNameOf(entry)]
  return [
    lost.length > 0 && `The gateway takes the place of its Sluice wrapper, so it loses ${lost.join(', ')}.`,
    name !== entry.name && `Its wrapper calls it "${name}". The policy of that name does not apply here.`,
  ].filter((warning) => warning !== false)
}

function startedBy(entry: Entry, field: Field, { file, machine }: Context): Server | undefined {
  const cwd = typeof entry.value.cwd === 'string' ? entry.value.cwd : undefined
  const {
    command = [],
    env,
    remote,
    config,
  } = recipeOf(sourceOf(file), entry, machine, cwd ?? null, (text) => text)
  if (startsGateway(command, file, machine, cwd))
    return field.warn('It is this gateway itself, so it is skipped.')
  if (config) {
    field.warn(
      'It keeps its Sluice wrapper, which has a policy file of its own. Its calls are recorded and judged by both.',
    )
    return { kind: 'command', command: wordsOf(entry.value) ?? [], cwd, env }
  }
  for (const warning of unwrappingWarnings(entry)) field.warn(warning)
  if (!remote) return { kind: 'command', command, cwd, env }
  const [, unset] = Object.values(remote.headers).join('').split(UNKNOWN)
  if (unset) return field.fail(whyUnknown(unset))
  return isHttpUrl(remote.url) ? remote : field.fail(BAD_URL)
}

function declaredKind(body: Field): Server['kind'] | undefined {
  const transport = body.get('transport')
  const type =
    body.get('type') ?? body.get('transportType') ?? (isObject(transport?.value) ? undefined : transport)
  const text = type?.text()?.trim()
  if (text === undefined) return undefined
  if (/^(?:stdio|local)$/i.test(text)) return 'command'
  if (/^(?:http|sse|remote|streamable[-_]?http)$/i.test(text)) return 'remote'
  return type?.fail('It must be "stdio" or "http".')
}

function serverOf(name: string, body: Field, context: Context): Server | undefined {
  const before = body.problemCount
  const [command, url] = [body.get('command'), body.get(urlKeyOf(body.value as JsonObject) ?? 'url')]
  const kind = declaredKind(body) ?? (command && url ? undefined : url ? 'remote' : command && 'command')
  if (!kind)
    return body.fail(
      command ? 'It has both a "command" and a "url". Keep one.' : 'Give it a "command" or a "url".',
    )
  for (const key of kind === 'remote' ? COMMAND_KEYS : REMOTE_KEYS)
    body.get(key)?.warn(`It is not used for a server with a ${kind === 'remote' ? 'URL' : 'command'}.`)
  if (kind === 'remote') return url ? remoteOf(body, url, context) : body.fail('Its type needs a "url".')
  if (!command) return body.fail('Its type needs a "command".')
  const entry = entryOf(name, commandOf(body, command, context))
  return body.problemCount === before ? startedBy(entry, body, context) : undefined
}

/** Undefined for one that is off, skipped or faulty. */
export function readServer(
  name: string,
  field: Field,
  context: Context,
  isOwnFormat: boolean,
): GatewayServer | undefined {
  checkKeys(field, isOwnFormat)
  const { value } = field
  if (!isObject(value)) return undefined
  if (field.get('disabled')?.flag() === true || field.get('enabled')?.flag() === false) return undefined
  if (!isOwnFormat && 'settings' in value && !value.command && !value.url)
    return field.warn('An extension of its client provides it, so it is skipped.')
  if (!/^\P{Cc}{1,100}$/u.test(name) || name.trim() === '')
    field.fail('A name must have 1 to 100 characters, and no control characters.')
  for (const key of ALLOWING)
    for (const item of field.get(key)?.items() ?? [])
      if (/.\*|\*./.test(item.text() ?? '')) item.fail('The list takes no patterns. Name each tool.')
  const lost = lostLimit(value)
  if (lost) field.get(lost.key)?.fail(lost.reason)

  const nested = isObject(value.transport) ? field.get('transport') : undefined
  if (nested) checkKeys(nested, isOwnFormat)
  const server = serverOf(name, nested ?? field, context)
  const allowedTools = allowedToolsOf({ ...(nested?.value as JsonObject | undefined), ...value })
  const secrets = secretsIn(JSON.stringify((nested ?? field).get('args')?.value ?? []), context)
  return server && { name, server, allowedTools, ...(secrets.length > 0 && { secrets }) }
}
