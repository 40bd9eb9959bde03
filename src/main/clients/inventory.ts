// A config as the app and the command line show it.
import { existsSync } from 'node:fs'
import { isAbsolute } from 'node:path'
import type { ConfigFile, FoundServer } from '../../shared/clients.ts'
import { keyOf, type Config } from './config.ts'
import { callOf, describe, gatewayCallOf, type Entry, type Launcher } from './entry.ts'

export function serverOf(config: Config, entry: Entry, launcher: Launcher): FoundServer {
  const described = describe(entry, launcher)
  const ofFile = config.isReadOnly ? 'The file is read-only.' : null
  return {
    key: keyOf(entry),
    name: entry.name,
    project: entry.path.length === 4 && entry.path[0] === 'projects' ? (entry.path[1] ?? null) : null,
    ...described,
    obstacle: (described.wrapped ? null : config.source.obstacle) ?? described.obstacle ?? ofFile,
    isNew: false,
    session: null,
  }
}

export function fileWarnings({ source, hasBom }: Config): string[] {
  const isCommitted = source.scope === 'project' && !source.path.endsWith('.local.json')
  return [
    source.warning,
    isCommitted &&
      'This project file is usually committed. Wrapping puts a path of this machine in it, so unwrap before you commit.',
    hasBom && 'The file starts with a byte order mark, which some clients refuse. Sluice keeps it.',
  ].filter((warning) => typeof warning === 'string')
}

function lostLaunchers({ entries }: Config): string[] {
  return entries.flatMap((entry) => {
    const program = (callOf(entry) ?? gatewayCallOf(entry))?.program
    return program && isAbsolute(program) && !program.includes('$') && !existsSync(program)
      ? `"${entry.name}" starts ${program}, which does not exist. ${callOf(entry) ? 'Unwrap it and wrap it' : 'Disconnect it and connect it'} again.`
      : []
  })
}

export const fileOf = (config: Config, launcher: Launcher): ConfigFile => ({
  path: config.source.path,
  clients: config.source.clients,
  scope: config.source.scope,
  servers: config.entries.map((entry) => serverOf(config, entry, launcher)),
  problem: config.problem,
  warnings: [...fileWarnings(config), ...lostLaunchers(config)],
})
