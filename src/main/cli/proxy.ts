import { runStdioWrapper } from '../proxy/stdio-wrapper.ts'
import { dataFolder } from '../system/home.ts'
import { parseProxyCall, usageError } from './proxy-flags.ts'

const NOT_PROXYING = new Set(['-h', '--help', '-v', '--version'])

export function isProxyCall(args: string[]): boolean {
  const own = args.includes('--') ? args.slice(0, args.indexOf('--')) : args
  return args[0]?.startsWith('-') === true && !own.some((arg) => NOT_PROXYING.has(arg))
}

/** Gives the exit code. */
export function runProxy(args: string[]): Promise<number> {
  const { flags, command } = parseProxyCall(args)
  if (!command[0]) throw usageError(`Give the server's command after "--", as in: sluice -- npx my-server.`)
  return runStdioWrapper({
    home: dataFolder(),
    command,
    name: flags.name,
    filterStdout: flags['filter-stdout'] ?? false,
    redact: flags.redact ?? false,
    logLevel: flags['log-level'] ?? 'info',
  })
}
