import type { ProxyContext } from '../proxy/context.ts'
import { StderrCopy } from '../proxy/own-stdio.ts'
import { nameFromCommand } from '../proxy/server-name.ts'
import { runStdioWrapper } from '../proxy/stdio-wrapper.ts'
import { dataFolder } from '../system/home.ts'
import { createLog } from '../system/log.ts'
import { parseProxyCall } from './proxy-flags.ts'

const NOT_PROXYING = new Set(['-h', '--help', '-v', '--version'])

export function isProxyCall(args: string[]): boolean {
  const own = args.includes('--') ? args.slice(0, args.indexOf('--')) : args
  return args[0]?.startsWith('-') === true && !own.some((arg) => NOT_PROXYING.has(arg))
}

/** Gives the exit code. */
export async function runProxy(args: string[]): Promise<number> {
  const { flags, command } = parseProxyCall(args)
  const stderr = new StderrCopy()
  const context: ProxyContext = {
    home: dataFolder(),
    name: flags.name ?? nameFromCommand(command),
    filterStdout: flags['filter-stdout'] ?? false,
    redact: flags.redact ?? false,
    log: createLog(flags['log-level'] ?? 'info', (line) => stderr.write(line)),
    stderr: (bytes) => stderr.write(bytes),
  }
  const isAllStdio = flags.upstream === undefined && (flags.transport ?? 'stdio') === 'stdio'
  const code = await (isAllStdio
    ? runStdioWrapper(context, command)
    : (await import('./proxy-http.ts')).runHttpProxy(context, flags, command))
  await stderr.flush()
  return code
}
