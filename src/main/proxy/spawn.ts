import {
  spawn,
  type ChildProcess,
  type ChildProcessWithoutNullStreams,
  type StdioOptions,
} from 'node:child_process'
import { existsSync } from 'node:fs'
import { createRequire } from 'node:module'
import { codeOf, messageOf } from '../../shared/errors.ts'
import type { Ending } from '../../shared/model.ts'
import { redactCommand } from '../journal/redact.ts'
import { clientEnvironment } from '../system/client-environment.ts'

export const IS_WINDOWS = process.platform === 'win32'

export type ProcessEnding = Extract<Ending, { exitCode: number }>

export interface ServerCommand {
  command: readonly string[]
  /** This process's own if absent. */
  cwd?: string
  /** On top of this process's own variables. */
  env?: Record<string, string>
}

export function environmentFor({ command, env }: ServerCommand): NodeJS.ProcessEnv | undefined {
  const original = clientEnvironment()
  if (original) return { ...original, ...env }
  // Where Electron stands in for Node, the variable that asks for it is ours, unless the server is Electron too.
  const isOurs = process.versions.electron !== undefined && command[0] !== process.execPath
  if (!isOurs && !env) return undefined
  return { ...process.env, ...(isOurs && { ELECTRON_RUN_AS_NODE: undefined }), ...env }
}

/** Starts a server in a process group of its own, so that all it starts can be stopped with it. */
export function spawnGroup(server: ServerCommand, stdio: StdioOptions): ChildProcess {
  const [file = '', ...args] = server.command
  // Only Windows needs PATHEXT lookup and cmd.exe quoting, so only Windows pays for loading them.
  const start = IS_WINDOWS ? (createRequire(import.meta.url)('cross-spawn') as typeof spawn) : spawn
  return start(file, args, {
    cwd: server.cwd,
    env: environmentFor(server),
    detached: !IS_WINDOWS,
    windowsHide: true,
    stdio,
  })
}

export const spawnServer = (server: ServerCommand) =>
  spawnGroup(server, 'pipe') as ChildProcessWithoutNullStreams

const searchPathOf = ({ env }: ServerCommand): string | null => env?.PATH ?? process.env.PATH ?? null

function workingDirectory(): string | null {
  try {
    return process.cwd()
  } catch {
    return null // It has been deleted, which need not trouble the server.
  }
}

/** What a session records of how its server was started. */
export const factsOf = (server: ServerCommand) => ({
  command: [...server.command],
  cwd: server.cwd ?? workingDirectory(),
  path: searchPathOf(server),
})

function causeOf(server: ServerCommand, error: unknown): string {
  const [file = ''] = server.command
  if (codeOf(error) === 'EACCES') return 'it is not executable'
  if (codeOf(error) !== 'ENOENT') return messageOf(error)
  if (server.cwd && !existsSync(server.cwd)) return `the working directory ${server.cwd} does not exist`
  if (/[\\/]/.test(file) && existsSync(file)) return 'the interpreter that its first line names was not found'
  if (/\s-|^[^\s\\/]+\s/.test(file))
    return 'command not found (give each argument separately, not in one string)'
  return /[\\/]/.test(file) ? 'no such file' : 'command not found'
}

/** The exit codes are a shell's: 127 for a missing command, 126 for one that cannot run. */
export function spawnFailure(server: ServerCommand, error: unknown): ProcessEnding {
  const [file] = redactCommand(server.command)
  return {
    reason: 'spawn-failed',
    exitCode: codeOf(error) === 'ENOENT' ? 127 : 126,
    message: `Cannot start "${file}": ${causeOf(server, error)}. PATH searched: ${searchPathOf(server) ?? '(not set)'}`,
  }
}
