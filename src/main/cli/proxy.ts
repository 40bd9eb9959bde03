import { Control } from '../control/control.ts'
import { Guard, type GuardOptions } from '../guard/guard.ts'
import type { Observers } from '../hooks/observers.ts'
import { capturerFor } from '../outgoing/capturer.ts'
import type { ProxyContext } from '../proxy/context.ts'
import { StderrCopy } from '../proxy/own-stdio.ts'
import { nameFromCommand } from '../proxy/server-name.ts'
import { runStdioWrapper } from '../proxy/stdio-wrapper.ts'
import { stateOptionsOf } from '../state/options.ts'
import { dataFolder } from '../system/home.ts'
import type { Installation } from '../system/installation.ts'
import { createLog } from '../system/log.ts'
import { durationOf, parseProxyCall, type ProxyFlags } from './proxy-flags.ts'

const NOT_PROXYING = new Set(['-h', '--help', '-v', '--version'])

export function isProxyCall(args: string[]): boolean {
  const own = args.includes('--') ? args.slice(0, args.indexOf('--')) : args
  return args[0]?.startsWith('-') === true && !own.some((arg) => NOT_PROXYING.has(arg))
}

function nameOf({ name, upstream }: ProxyFlags, command: string[]): string {
  return (
    name ??
    (upstream !== undefined && URL.canParse(upstream) ? new URL(upstream).host : nameFromCommand(command))
  )
}

function guardFor(
  flags: ProxyFlags,
  shared: Pick<GuardOptions, 'home' | 'server' | 'redact' | 'log' | 'installation'>,
): Guard {
  const { 'state-dir': dir, 'state-dsn': dsn, 'state-prefix': prefix } = flags
  const admin = { address: flags['admin-addr'] ?? '127.0.0.1:9111', needsToken: !flags['admin-no-token'] }
  return new Guard({
    ...shared,
    config: flags.config,
    state: stateOptionsOf(shared.home, { dir, dsn, prefix }),
    failsOpen: flags['state-fail-mode'] === 'open',
    admin: flags['enable-admin-api'] ? admin : undefined,
  })
}

async function observersFor(
  flags: ProxyFlags,
  context: ProxyContext,
  { hookWorker }: Installation,
): Promise<Observers> {
  const { verbose: isVerbose = false, 'log-file': logFile, hook: hooks = [] } = flags
  const limitMs = durationOf(flags, 'hook-timeout')
  const { Observers } = await import('../hooks/observers.ts')
  return new Observers(context, { isVerbose, logFile, hooks, limitMs, hookWorker })
}

/** Gives the exit code. */
export async function runProxy(args: string[], installation: Installation): Promise<number> {
  const { flags, command } = parseProxyCall(args)
  const tcp = flags.tcp ?? (flags.outgoing ? [] : undefined)
  if (flags.tcp) (await import('../outgoing/intercept.ts')).servicesFrom(flags.tcp)
  const stderr = new StderrCopy()
  const [home, name, redact] = [dataFolder(), nameOf(flags, command), flags.redact ?? false]
  const log = createLog(flags['log-level'] ?? 'info', (line) => stderr.write(line))
  const guard = guardFor(flags, { home, server: name, redact, log, installation })
  const filterStdout = flags['filter-stdout'] ?? false
  const control = new Control(home, log)
  const context: ProxyContext = {
    home,
    name,
    filterStdout,
    redact,
    log,
    guard,
    control,
    capture: capturerFor({ home, name, log }, tcp),
    stderr: (bytes) => stderr.write(bytes),
  }
  const isAllStdio = flags.upstream === undefined && (flags.transport ?? 'stdio') === 'stdio'
  let observers: Observers | undefined
  try {
    await guard.start()
    // A bare wrapper keeps too little for its heap to grow.
    if (!isAllStdio || guard.hasPolicy()) (await import('../system/heap.ts')).keepHeapSmall()
    if (flags.verbose || flags['log-file'] || flags.hook) {
      context.observer = observers = await observersFor(flags, context, installation)
      await observers.start()
    }
    if (flags.watch)
      control.onSession = (await import('../control/watch.ts')).restartOnChange(flags.watch, home, log)
    return await (isAllStdio
      ? runStdioWrapper(context, command)
      : (await import('./proxy-http.ts')).runHttpProxy(context, flags, command))
  } finally {
    observers?.close()
    control.close()
    await guard.close()
    await stderr.flush()
  }
}
