import { fstatSync } from 'node:fs'
import type { GatewayConfig } from '../../shared/gateway-config.ts'
import { readGatewayConfig } from '../gateway/config/read.ts'
import { openGateway } from '../gateway/gateway.ts'
import { StderrCopy } from '../proxy/own-stdio.ts'
import { chosenState } from '../state/chosen.ts'
import { dataFolder, gatewayFile } from '../system/home.ts'
import type { Installation } from '../system/installation.ts'
import { createLog, type LogLevel } from '../system/log.ts'
import { durationOf, usageError } from './proxy-flags.ts'
import { signalled } from './signalled.ts'

const HTTP_FLAGS = {
  port: '--port',
  bind: '--bind',
  token: '--token',
  idleTimeout: '--idle-timeout',
} as const

export interface GatewayFlags {
  config?: string
  policy?: string
  transport?: 'stdio' | 'http'
  port?: number
  bind?: string
  token?: string
  idleTimeout?: string
  direct?: boolean
  name?: string
  redact?: boolean
  logLevel: LogLevel
  stateFailMode?: 'closed' | 'open'
}

/** Where nothing says, it is stdio if a client seems to have started this process: its input is no terminal. */
function transportOf(flags: GatewayFlags, config: GatewayConfig): 'stdio' | 'http' {
  const httpFlag = Object.entries(HTTP_FLAGS).find(([key]) => key in flags)?.[1]
  if (httpFlag && flags.transport === 'stdio') throw usageError(`${httpFlag} needs --transport http.`)
  const chosen = flags.transport ?? (httpFlag ? 'http' : config.transport)
  return chosen ?? (fstatSync(0).isCharacterDevice() ? 'http' : 'stdio')
}

/** Gives the exit code. */
export async function serveGateway(flags: GatewayFlags, installation: Installation): Promise<number> {
  const home = dataFolder()
  const stderr = new StderrCopy()
  const log = createLog(flags.logLevel, (line) => stderr.write(line))
  const idleMs = durationOf({ 'idle-timeout': flags.idleTimeout }, 'idle-timeout')
  const { config, warnings } = readGatewayConfig(flags.config ?? gatewayFile(home))
  const transport = transportOf(flags, config)
  for (const warning of warnings) log.warn(warning)
  const gateway = await openGateway(
    {
      ...config,
      host: (flags.bind ?? config.host).replace(/^\[(.*)\]$/, '$1'),
      port: flags.port ?? config.port,
      token: flags.token ?? config.token,
      tools: flags.direct ? 'direct' : config.tools,
    },
    {
      home,
      installation,
      log,
      idleMs,
      command: [
        'sluice',
        'gateway',
        ...(flags.config === undefined ? [] : ['--config', flags.config]),
        ...(flags.policy === undefined ? [] : ['--policy', flags.policy]),
        ...(flags.direct ? ['--direct'] : []),
        ...(flags.redact ? ['--redact'] : []),
      ],
      name: flags.name,
      policy: flags.policy,
      state: chosenState(home),
      failsOpen: flags.stateFailMode === 'open',
      redact: flags.redact ?? false,
      stderr: (_server, bytes) => stderr.write(bytes),
    },
  )
  try {
    if (transport === 'stdio') return await gateway.serveStdio()
    const stopped = signalled()
    stderr.write(`Sluice listening on ${await gateway.listen()}\n`)
    await stopped
    return 0
  } finally {
    await gateway.close()
    await stderr.flush()
  }
}
