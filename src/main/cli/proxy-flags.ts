// The proxy's flags, declared once for both parsing and help. Commander is too slow to load on this path.
import { parseArgs } from 'node:util'
import { UserError } from '../../shared/errors.ts'
import { parseDuration } from '../../shared/format.ts'
import { LOG_LEVELS } from '../system/log.ts'

const NEEDED = {
  upstream: '--upstream',
  listener: '--transport http or --transport sse',
  admin: '--enable-admin-api',
  hook: '--hook',
  command: "a command: a remote server's calls do not pass this machine",
  wrapper: 'a command and a stdio client',
}

interface Flag {
  type: 'string' | 'boolean'
  multiple?: boolean
  short?: string
  /** What the help calls its value. */
  value?: string
  choices?: readonly string[]
  /** It means nothing without another flag. */
  needs?: keyof typeof NEEDED
  help: string
}

const PROXY_FLAGS = {
  name: { type: 'string', value: 'NAME', help: "the server's name in the app (default: from the command)" },
  'filter-stdout': {
    type: 'boolean',
    help: "send a server's non-protocol output to stderr instead of the client",
  },
  redact: { type: 'boolean', help: 'remove likely secrets before recording' },
  watch: {
    type: 'string',
    multiple: true,
    value: 'PATH',
    needs: 'wrapper',
    help: 'restart the server when this file or folder changes; repeatable',
  },
  outgoing: { type: 'boolean', needs: 'command', help: "record the server's own HTTP and gRPC calls" },
  tcp: {
    type: 'string',
    multiple: true,
    value: 'SPEC',
    needs: 'command',
    help: "and a database's: PROTOCOL:LISTEN_PORT:HOST:PORT; repeatable",
  },
  'log-level': {
    type: 'string',
    value: 'LEVEL',
    choices: LOG_LEVELS,
    help: `${LOG_LEVELS.join(', ')} (default: info)`,
  },
  verbose: { type: 'boolean', help: 'print each message readably on stderr' },
  'log-file': { type: 'string', value: 'FILE', help: 'append each request and response as JSON Lines' },
  hook: {
    type: 'string',
    multiple: true,
    value: 'FILE',
    help: 'a JavaScript module called for each request and response; repeatable',
  },
  'hook-timeout': {
    type: 'string',
    value: 'TIME',
    needs: 'hook',
    help: 'how long a hook may take (default: 5s)',
  },
  transport: {
    type: 'string',
    value: 'KIND',
    choices: ['stdio', 'http', 'sse'],
    help: 'what the client speaks: stdio (default), http or sse',
  },
  upstream: { type: 'string', value: 'URL', help: 'a remote server, in place of a command' },
  'upstream-env': { type: 'string', value: 'VARIABLE', help: 'the same, with the URL from a variable' },
  'upstream-sse': { type: 'boolean', needs: 'upstream', help: 'it speaks HTTP+SSE, so try nothing else' },
  header: {
    type: 'string',
    multiple: true,
    value: '"NAME: VALUE"',
    needs: 'upstream',
    help: 'a header for the upstream; repeatable',
  },
  'header-env': {
    type: 'string',
    multiple: true,
    value: 'NAME=VARIABLE',
    needs: 'upstream',
    help: 'the same, with the value from a variable',
  },
  'bearer-env': {
    type: 'string',
    value: 'VARIABLE',
    needs: 'upstream',
    help: 'a bearer token for the upstream, from a variable',
  },
  'ca-file': {
    type: 'string',
    value: 'FILE',
    needs: 'upstream',
    help: 'a PEM file of further authorities to trust',
  },
  insecure: { type: 'boolean', needs: 'upstream', help: "do not check this upstream's certificate" },
  'client-id': {
    type: 'string',
    value: 'ID',
    needs: 'upstream',
    help: 'the OAuth client, where the server registers none',
  },
  scope: {
    type: 'string',
    value: 'SCOPE',
    needs: 'upstream',
    help: 'OAuth scopes to ask for, beside those that the server names',
  },
  'callback-port': {
    type: 'string',
    value: 'PORT',
    needs: 'upstream',
    help: 'the port that the browser returns to after signing in',
  },
  'no-open': {
    type: 'boolean',
    needs: 'upstream',
    help: 'print the sign-in address without opening a browser',
  },
  bind: {
    type: 'string',
    value: 'ADDRESS',
    needs: 'listener',
    help: 'the address to listen on (default: 127.0.0.1)',
  },
  port: {
    type: 'string',
    value: 'PORT',
    needs: 'listener',
    help: 'the port to listen on (default: a free one)',
  },
  token: {
    type: 'string',
    value: 'TOKEN',
    needs: 'listener',
    help: 'a bearer token that clients must send; required off loopback',
  },
  'idle-timeout': {
    type: 'string',
    value: 'TIME',
    needs: 'listener',
    help: 'end a session that has nothing open for this long (default: 30m)',
  },
  config: { type: 'string', short: 'c', value: 'FILE', help: "a policy, in place of the data folder's" },
  'state-dir': {
    type: 'string',
    value: 'FOLDER',
    help: 'where counters and holds are kept (default: state in the data folder)',
  },
  'state-dsn': { type: 'string', value: 'URL', help: 'keep them in this Redis instead' },
  'state-prefix': { type: 'string', value: 'PREFIX', help: 'goes in front of every key' },
  'state-fail-mode': {
    type: 'string',
    value: 'MODE',
    choices: ['closed', 'open'],
    help: 'open counts unreachable counters as zero (default: closed)',
  },
  'enable-admin-api': { type: 'boolean', help: 'serve an HTTP API for approving calls' },
  'admin-addr': {
    type: 'string',
    value: 'HOST:PORT',
    needs: 'admin',
    help: 'its address (default: 127.0.0.1:9111)',
  },
  'admin-no-token': { type: 'boolean', needs: 'admin', help: 'let it answer without a token' },
} as const satisfies Record<string, Flag>

type ValueOf<F extends Flag> = F extends { choices: readonly (infer Choice)[] }
  ? Choice
  : F extends { type: 'boolean' }
    ? boolean
    : F extends { multiple: true }
      ? string[]
      : string
export type ProxyFlags = {
  -readonly [Name in keyof typeof PROXY_FLAGS]?: ValueOf<(typeof PROXY_FLAGS)[Name]>
}

export const proxyFlagList = (): [string, Flag][] => Object.entries(PROXY_FLAGS)

export const usageError = (problem: string): UserError =>
  new UserError(`${problem} See "sluice --help".`, 'usage')

export function parseProxyCall(args: string[]): { flags: ProxyFlags; command: string[] } {
  const split = args.includes('--') ? args.indexOf('--') : args.length
  const command = args.slice(split + 1)
  const flags: ProxyFlags = split === 0 ? {} : parseFlags(args.slice(0, split))
  if (flags['upstream-env'] !== undefined) {
    if (flags.upstream !== undefined) throw usageError('Give either --upstream or --upstream-env, not both.')
    flags.upstream = variableOf('--upstream-env', flags['upstream-env'])
  }
  checkMode(flags, command)
  return { flags, command }
}

/** The message leaves out the name, in case a secret was given in its place. */
export function variableOf(flag: string, name: string): string {
  const value = process.env[name]
  if (!value) throw usageError(`${flag} names a variable that is not set.`)
  return value
}

function parseFlags(args: string[]): ProxyFlags {
  // Lenient, so that the messages are ours and never repeat a value, which may be a secret.
  const { values, tokens } = parseArgs({
    args,
    options: PROXY_FLAGS,
    strict: false,
    tokens: true,
  })
  for (const token of tokens) {
    if (token.kind !== 'option')
      throw usageError(`The server's command goes after "--", as in: sluice -- npx my-server.`)
    const flag = proxyFlagList().find(([name]) => name === token.name)?.[1]
    if (!flag) throw usageError(`There is no flag ${token.rawName}.`)
    if (flag.type === 'boolean' && token.value !== undefined)
      throw usageError(`${token.rawName} takes no value.`)
    if (flag.type === 'string' && (!token.value || (!token.inlineValue && token.value.startsWith('--'))))
      throw usageError(`${token.rawName} needs a value.`)
    if (flag.choices && !flag.choices.includes(token.value ?? ''))
      throw usageError(`${token.rawName} must be one of ${flag.choices.join(', ')}, not "${token.value}".`)
  }
  return values as ProxyFlags
}

export function checkMode(flags: ProxyFlags, command: string[]): void {
  const has = {
    upstream: flags.upstream !== undefined,
    listener: (flags.transport ?? 'stdio') !== 'stdio',
    admin: flags['enable-admin-api'],
    hook: flags.hook !== undefined,
    command: flags.upstream === undefined,
    wrapper: flags.upstream === undefined && (flags.transport ?? 'stdio') === 'stdio',
  }
  if (has.upstream && command.length > 0) throw usageError('Give either --upstream or a command, not both.')
  if (!has.upstream && !command[0])
    throw usageError(
      `Give the server's command after "--", as in: sluice -- npx my-server, or its URL with --upstream.`,
    )
  if (has.listener && flags['upstream-sse'])
    throw usageError(
      '--upstream-sse is for a stdio client. A listener speaks to the upstream as its client does.',
    )
  for (const [name, { needs }] of proxyFlagList()) {
    if (needs && name in flags && !has[needs]) throw usageError(`--${name} needs ${NEEDED[needs]}.`)
  }
}

export function portOf(flags: ProxyFlags, name: 'port' | 'callback-port'): number | undefined {
  const text = flags[name]
  if (text === undefined) return undefined
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text)
  throw usageError(`--${name} must be a number from 0 to 65535, not "${text}".`)
}

export function durationOf(flags: ProxyFlags, name: 'idle-timeout' | 'hook-timeout'): number | undefined {
  const text = flags[name]
  const ms = text === undefined ? undefined : parseDuration(text)
  if (text !== undefined && !ms)
    throw usageError(`--${name} must be a time such as 90s or 10m, not "${text}".`)
  return ms
}
