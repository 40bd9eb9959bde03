// `sluice -- COMMAND`: this process's stdio on one side, a child's on the other.
import type { Ending } from '../../shared/model.ts'
import { Recorder } from '../journal/recorder.ts'
import { pidExists } from '../system/liveness.ts'
import { createLog, type LogLevel } from '../system/log.ts'
import { noiseFilter } from './noise-filter.ts'
import { closeOwnStdout, flushed, ownStream, readOwnStdin, StderrCopy } from './own-stdio.ts'
import { Relay } from './relay.ts'
import { nameFromCommand } from './server-name.ts'
import { ServerProcess } from './server-process.ts'
import { IS_WINDOWS, searchPathOf } from './spawn.ts'

export interface WrapperOptions {
  home: string
  command: string[]
  name: string | undefined
  filterStdout: boolean
  redact: boolean
  logLevel: LogLevel
}

const FORWARDED: NodeJS.Signals[] = IS_WINDOWS
  ? ['SIGINT', 'SIGBREAK', 'SIGHUP']
  : ['SIGTERM', 'SIGINT', 'SIGHUP', 'SIGQUIT', 'SIGUSR1', 'SIGUSR2']
const PARENT_POLL_MS = 500
/** A server's stdout mostly ends as it exits. A client that saw that first might kill us before the exit is recorded. */
const STDOUT_LINGER_MS = 250

/** A dead client's pipes stay open where another process inherited them. */
function whenParentDies(callback: () => void): void {
  const parent = process.ppid
  const poll = setInterval(() => {
    if (IS_WINDOWS ? pidExists(parent) : process.ppid === parent) return
    clearInterval(poll)
    callback()
  }, PARENT_POLL_MS).unref()
}

function workingDirectory(): string | null {
  try {
    return process.cwd()
  } catch {
    return null // It has been deleted, which need not trouble the server.
  }
}

/** Gives the server's exit code, once all its output is with the client. */
export async function runStdioWrapper(options: WrapperOptions): Promise<number> {
  const { command } = options
  const stderr = new StderrCopy()
  const log = createLog(options.logLevel, (line) => stderr.write(line))
  let onEnded: (ending: Ending) => void
  const ended = new Promise<Ending>((resolve) => (onEnded = resolve))

  // Before the server exists, so that no signal can end this process and leave the server running.
  const forward = (signal: NodeJS.Signals) => server.signal(signal)
  for (const signal of FORWARDED) process.on(signal, forward)

  // The server starts first, and the rest is set up while it boots.
  const server = new ServerProcess(
    { command },
    {
      stdout: (chunk) => relay.receive('server', chunk),
      stdoutEnded() {
        relay.finish('server')
        setTimeout(() => void flushed(stdout).then(closeOwnStdout), STDOUT_LINGER_MS)
      },
      stderr(chunk) {
        recorder.chunk('stderr', chunk)
        stderr.write(chunk)
      },
      drained: () => stdin.resume(),
      ended: (ending) => onEnded(ending),
    },
  )
  const name = options.name ?? nameFromCommand(command)
  const facts = {
    name,
    command,
    cwd: workingDirectory(),
    path: searchPathOf({ command }),
    redacted: options.redact,
  }
  const recorder = new Recorder(options.home, { ...facts, transport: 'stdio' }, log)
  log.debug(`session ${recorder.id}: ${name} has pid ${server.pid ?? 'none'}`)

  const stdout = ownStream('stdout')
  let clientReads = true
  const relay = new Relay(recorder, options.filterStdout ? [noiseFilter] : [], {
    client(bytes) {
      if (clientReads && !stdout.write(bytes)) server.pause()
    },
    server(bytes) {
      if (!server.write(bytes)) stdin.pause()
    },
    stderr: (bytes) => stderr.write(bytes),
  })

  const inputEnded = () => {
    relay.finish('client')
    server.stop()
  }
  stdout.on('drain', () => server.resume())
  stdout.on('error', () => {
    clientReads = false
    server.resume()
    server.stop()
  })
  const stdin = readOwnStdin((chunk) => relay.receive('client', chunk))
  stdin.on('end', inputEnded).on('error', inputEnded)
  whenParentDies(inputEnded)

  const ending = await ended
  for (const signal of FORWARDED) process.off(signal, forward)
  relay.finish('server')
  recorder.end(ending)
  if (ending.reason === 'spawn-failed') log.error(ending.message)
  else log.debug(`session ${recorder.id}: ${name} ended`)
  await Promise.all([clientReads && flushed(stdout), stderr.flush()])
  return ending.reason === 'lost' ? 1 : ending.exitCode
}
