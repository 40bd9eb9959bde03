// Runs a program whose outgoing calls pass through Sluice, until it and all that it started are gone.
import type { ChildProcess } from 'node:child_process'
import { constants } from 'node:os'
import { setTimeout as sleep } from 'node:timers/promises'
import type { TcpService } from '../../../shared/outgoing/protocols.ts'
import { killServer } from '../../proxy/server-process.ts'
import {
  environmentFor,
  IS_WINDOWS,
  spawnFailure,
  spawnGroup,
  type ServerCommand,
} from '../../proxy/spawn.ts'
import { pidExists } from '../../system/liveness.ts'
import { intercept } from '../intercept.ts'
import type { Tap } from '../tap.ts'

/** From asking it to end to ending it. Under the 2 s that an MCP client gives Sluice itself. */
const GRACE_MS = 1500
const POLL_MS = 20

export interface Program extends ServerCommand {
  home: string
  /** It has this process's stdio, or that with its stdout on stderr, or no input and its output taken. */
  output: 'inherit' | 'stderr' | ((chunk: Buffer) => void)
  /** Gives the signal that asks it to end. */
  interrupted: Promise<NodeJS.Signals>
  /** After how long it is asked to end. */
  durationMs?: number
  warn(message: string): void
}

export interface Outcome {
  /** A shell's: 128 and the number of a signal that ended it, and 127 or 126 if it never ran. */
  exitCode: number
  stoppedBy: 'duration' | 'interruption' | undefined
  /** Why it could not be started. */
  failure?: string
}

async function endGroup(pid: number, signal: NodeJS.Signals): Promise<void> {
  killServer(pid, signal)
  const deadline = performance.now() + GRACE_MS
  while (!IS_WINDOWS && pidExists(-pid))
    if (performance.now() < deadline) await sleep(POLL_MS)
    else return killServer(pid)
}

function start(program: Program): ChildProcess {
  const { output } = program
  if (typeof output !== 'function') return spawnGroup(program, [0, output === 'stderr' ? 2 : 1, 2])
  const child = spawnGroup(program, ['ignore', 'pipe', 'pipe'])
  for (const stream of [child.stdout, child.stderr]) stream?.on('data', output)
  return child
}

async function run(program: Program): Promise<Outcome> {
  const { interrupted, durationMs } = program
  const child = start(program)
  const { pid } = child
  const exited = new Promise<number>((resolve, reject) => {
    child.once('error', reject)
    child.once('exit', (code, by) => resolve(code ?? 128 + (by ? constants.signals[by] : 0)))
  })
  const closed = new Promise((resolve) => child.once('close', resolve))
  if (pid === undefined) return { exitCode: await exited, stoppedBy: undefined }

  let stoppedBy: Outcome['stoppedBy']
  let ending: Promise<void> | undefined
  const stop = (cause: Outcome['stoppedBy'], signal: NodeJS.Signals = 'SIGTERM') => {
    stoppedBy ??= cause
    ending ??= endGroup(pid, signal)
  }
  const killNow = () => killServer(pid)
  const timer = durationMs === undefined ? undefined : setTimeout(() => stop('duration'), durationMs)
  void interrupted.then((signal) => stop('interruption', signal))
  process.on('exit', killNow)
  const exitCode = await exited
  clearTimeout(timer)
  // What it left running would only find its proxy gone.
  await (ending ??= IS_WINDOWS ? Promise.resolve() : endGroup(pid, 'SIGTERM'))
  process.off('exit', killNow)
  await Promise.race([closed, sleep(GRACE_MS, undefined, { ref: false })])
  return { exitCode, stoppedBy }
}

export async function runTapped(
  program: Program,
  services: TcpService[],
  tap: Omit<Tap, 'warn'>,
): Promise<Outcome> {
  const interception = await intercept(
    { ...tap, warn: (message) => program.warn(message) },
    { home: program.home, command: program.command, services, env: environmentFor(program) ?? process.env },
  )
  try {
    return await run({ ...program, env: { ...program.env, ...interception.env } })
  } catch (error) {
    const ending = spawnFailure(program, error)
    return {
      exitCode: ending.exitCode,
      stoppedBy: undefined,
      failure: 'message' in ending ? ending.message : undefined,
    }
  } finally {
    await interception.close()
  }
}
