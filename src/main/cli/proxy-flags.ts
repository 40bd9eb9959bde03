// The proxy's flags, declared once for both parsing and help. Commander is too slow to load on this path.
import { parseArgs } from 'node:util'
import { UserError } from '../../shared/errors.ts'
import { LOG_LEVELS } from '../system/log.ts'

interface Flag {
  type: 'string' | 'boolean'
  multiple?: boolean
  short?: string
  /** What the help calls its value. */
  value?: string
  choices?: readonly string[]
  help: string
}

export const PROXY_FLAGS = {
  name: { type: 'string', value: 'NAME', help: "the server's name in the app (default: from the command)" },
  'filter-stdout': {
    type: 'boolean',
    help: "send a server's non-protocol output to stderr instead of the client",
  },
  redact: { type: 'boolean', help: 'remove likely secrets before recording' },
  'log-level': {
    type: 'string',
    value: 'LEVEL',
    choices: LOG_LEVELS,
    help: `${LOG_LEVELS.join(', ')} (default: info)`,
  },
} as const satisfies Record<string, Flag>

type ValueOf<F extends Flag> = F extends { choices: readonly (infer Choice)[] }
  ? Choice
  : F extends { type: 'boolean' }
    ? boolean
    : F extends { multiple: true }
      ? string[]
      : string
export type ProxyFlags = { [Name in keyof typeof PROXY_FLAGS]?: ValueOf<(typeof PROXY_FLAGS)[Name]> }

export const proxyFlagList = (): [string, Flag][] => Object.entries(PROXY_FLAGS)

export const usageError = (problem: string): UserError =>
  new UserError(`${problem} See "sluice --help".`, 'usage')

export function parseProxyCall(args: string[]): { flags: ProxyFlags; command: string[] } {
  const split = args.includes('--') ? args.indexOf('--') : args.length
  const command = args.slice(split + 1)
  if (split === 0) return { flags: {}, command }
  // Lenient, so that the messages are ours and never repeat a value, which may be a secret.
  const { values, tokens } = parseArgs({
    args: args.slice(0, split),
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
  return { flags: values as ProxyFlags, command }
}
