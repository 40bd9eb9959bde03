// A remote entry as the stdio bridge, and back. Values go to `env`, where the client still expands their variables.
import { isObject, scalarText, type JsonObject } from '../../shared/json-text.ts'
import { findSecrets, REDACTED } from '../../shared/secrets.ts'
import { redactCommand, redactUrl } from '../journal/redact.ts'
import type { Dialect } from './catalog.ts'
import { flagValues, isStrings, without, type SluiceCall } from './launch.ts'

/** In the order in which they win. */
const URL_KEYS = ['httpUrl', 'serverUrl', 'url']
const TYPE_KEYS = ['type', 'transportType']
const URL_VARIABLE = 'SLUICE_UPSTREAM'
/** No user, query, variable, or part long enough to be a key. */
const PLAIN_URL = /^https?:\/\/[\w.:[\]-]+(?:\/[\w.-]{0,19})*$/i

/** Some services put the key in the path. */
export const withoutKeys = (url: string): string =>
  redactUrl(url).replaceAll(/(?<=[^/]\/)(?=[\w=-]*[\dA-Z])[\w=-]{20,}/g, REDACTED)

/** A command may be another bridge, with such a URL as an argument. */
export const commandWithoutKeys = (words: string[]): string[] =>
  redactCommand(words).map((word) => word.replace(/https?:\/\/\S+/i, withoutKeys))

export const urlKeyOf = (body: JsonObject): string | undefined => URL_KEYS.find((key) => key in body)
export const typeOf = (body: JsonObject): unknown => body.type ?? body.transportType
export const objectAt = (body: JsonObject, key: string): JsonObject => (isObject(body[key]) ? body[key] : {})

const unlessEmpty = (key: string, value: object) => (Object.keys(value).length > 0 ? { [key]: value } : {})
const typesIn = (body: JsonObject) => Object.entries(body).filter(([key]) => TYPE_KEYS.includes(key))

function usesSse(body: JsonObject, dialect: Dialect): boolean {
  if (urlKeyOf(body) === 'httpUrl') return false
  return typeOf(body) === undefined ? dialect.assumesSse === true : typeOf(body) === 'sse'
}

/** The bridge's flags, and the entry that they go into. */
export function toBridge(body: JsonObject, dialect: Dialect): { flags: string[]; body: JsonObject } {
  const env = { ...objectAt(body, 'env') }
  const put = (wanted: string, value: unknown) => {
    let name = wanted
    for (let count = 2; name in env; count++) name = `${wanted}_${count}`
    env[name] = value
    return name
  }
  const flags = usesSse(body, dialect) ? ['--upstream-sse'] : []
  for (const [name, value] of Object.entries(objectAt(body, dialect.headersKey)))
    flags.push(
      '--header-env',
      `${name}=${put(`SLUICE_HEADER_${name.toUpperCase().replaceAll(/\W/g, '_')}`, value)}`,
    )
  const url = scalarText(body[urlKeyOf(body) ?? ''])
  const isPlain = PLAIN_URL.test(url) && findSecrets(url).length === 0
  flags.unshift(...(isPlain ? ['--upstream', url] : ['--upstream-env', put(URL_VARIABLE, url)]))

  const passed = new Set<string>()
  const moved = [...URL_KEYS, dialect.headersKey]
  if (dialect.namesVariables) {
    for (const [name, variable] of Object.entries(objectAt(body, 'env_http_headers'))) {
      flags.push('--header-env', `${name}=${scalarText(variable)}?`)
      passed.add(scalarText(variable))
    }
    if (typeof body.bearer_token_env_var === 'string') {
      flags.push('--bearer-env', body.bearer_token_env_var)
      passed.add(body.bearer_token_env_var)
    }
    if (isStrings(body.scopes) && body.scopes.length > 0) flags.push('--scope', body.scopes.join(' '))
    moved.push('env_http_headers', 'bearer_token_env_var')
  }
  return {
    flags,
    body: {
      command: '',
      ...without(body, ...moved),
      ...Object.fromEntries(typesIn(body).map(([key]) => [key, 'stdio'])),
      ...unlessEmpty('env', env),
      ...unlessEmpty('env_vars', [...passed]),
    },
  }
}

export function upstreamOf(call: SluiceCall, body: JsonObject): unknown {
  const [variable] = flagValues(call, 'upstream-env')
  return variable === undefined ? flagValues(call, 'upstream')[0] : objectAt(body, 'env')[variable]
}

const splitAt = (text: string, mark: string): [string, string] => {
  const [name = '', ...rest] = text.split(mark)
  return [name.trim(), rest.join(mark).trim()]
}
const headerVariables = (call: SluiceCall) =>
  flagValues(call, 'header-env').map((text) => splitAt(text.replace(/\?$/, ''), '='))

/** A variable that the bridge reads, but whose value the client could not be told. */
export function unsetVariable(call: SluiceCall, body: JsonObject, dialect: Dialect): string | undefined {
  const env = objectAt(body, 'env')
  const forHeaders = [...headerVariables(call).map(([, name]) => name), ...flagValues(call, 'bearer-env')]
  return [...flagValues(call, 'upstream-env'), ...(dialect.namesVariables ? [] : forHeaders)].find(
    (name) => typeof env[name] !== 'string',
  )
}

/** `original` is the entry before it was wrapped, if that is known, and says which spelling the user chose. */
export function fromBridge(
  call: SluiceCall,
  body: JsonObject,
  dialect: Dialect,
  original?: JsonObject,
): JsonObject {
  const env = objectAt(body, 'env')
  const headers = Object.fromEntries<unknown>(flagValues(call, 'header').map((text) => splitAt(text, ':')))
  const named: JsonObject = {}
  for (const [name, variable] of headerVariables(call)) {
    if (variable in env) headers[name] = env[variable]
    else named[name] = variable
  }
  const [bearer] = flagValues(call, 'bearer-env')
  if (bearer && bearer in env) headers.Authorization = `Bearer ${scalarText(env[bearer])}`
  const used = [
    ...headerVariables(call).map(([, name]) => name),
    ...flagValues(call, 'upstream-env'),
    bearer ?? '',
  ]

  const isSse = flagValues(call, 'upstream-sse').length > 0
  const model = original && urlKeyOf(original) && usesSse(original, dialect) === isSse ? original : undefined
  const type = dialect.types[isSse ? 'sse' : 'http'] ?? (typeOf(body) ? (isSse ? 'sse' : 'http') : undefined)
  return {
    [(model && urlKeyOf(model)) ?? dialect.urlKey]: upstreamOf(call, body),
    ...(model ? Object.fromEntries(typesIn(model)) : type && { type }),
    ...without(body, 'command', 'args', 'env', 'env_vars', 'cwd', ...TYPE_KEYS),
    ...unlessEmpty(dialect.headersKey, headers),
    ...unlessEmpty('env_http_headers', named),
    ...(bearer && !(bearer in env) && { bearer_token_env_var: bearer }),
    // Codex refuses `env` beside a URL.
    ...(!dialect.namesVariables && unlessEmpty('env', without(env, ...used))),
  }
}
