import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process'
import { constants } from 'node:os'
import { join } from 'node:path'
import { pidExists } from '../system/liveness.ts'
import { IS_WINDOWS, spawnFailure, spawnServer, type ProcessEnding, type ServerCommand } from './spawn.ts'

/** From the end of a server's input to SIGTERM. */
const EXIT_GRACE_MS = 2000
/** From there to SIGKILL: just under the 2 s after which SDK clients kill the wrapper itself. */
const TERM_GRACE_MS = 1800
/** A server that still writes after its input ended is finishing its answers, and gets this long. */
const LONGEST_GRACE_MS = 30_000
/** How long pipes that something outside the process group holds open are still read. */
const QUIET_MS = 200
const POLL_MS = 20
const ENDING_SIGNALS = new Set(['SIGTERM', 'SIGINT', 'SIGQUIT', 'SIGKILL'])

export interface ServerListener {
  stdout(chunk: Buffer): void
  stdoutEnded(): void
  stderr(chunk: Buffer): void
  /** Its stdin takes more again. */
  drained(): void
  /** Called once, when its output is read and nothing that it started is left. */
  ended(ending: ProcessEnding): void
}

/** What is set up for one process of a server, such as the proxy for its outgoing calls. */
export interface Surroundings {
  /** On top of the server's own. */
  env: Record<string, string>
  /** The server is sent something. */
  onInput(): void
  /** Never rejects. */
  close(): Promise<void>
}

/** Runs before each start of one session's server. It gives nothing if there is nothing to wait for, and never rejects. */
export type Preparer = (server: ServerCommand) => Promise<Surroundings | undefined> | undefined

/** What a front needs of a server. */
export type RunningServer = Pick<ServerProcess, 'write' | 'pause' | 'resume' | 'stop'>

/** The recorded session that a server in this process works in. */
export interface HostSession {
  id: string
  /** Records that the open request, which the server knows as `id`, may cause calls in other sessions. */
  mark(id: string, mark: string): void
}

/** With `startInProcess`, the command only says what the session is. */
export type FrontedServer = ServerCommand & {
  startInProcess?: (listener: ServerListener, session: HostSession) => RunningServer
}

export const startServer = (
  server: FrontedServer,
  session: HostSession,
  listener: ServerListener,
  prepare?: Preparer,
): RunningServer => server.startInProcess?.(listener, session) ?? new ServerProcess(server, listener, prepare)

const living = new Set<number>()
let tellLiving: ((pids: number[]) => void) | undefined

/** For a thread whose servers somebody else must end, should it die. */
export function watchServerProcesses(listener: (pids: number[]) => void): void {
  tellLiving = listener
}

/** Ends a server and all that it started. On Windows no signal gives it any grace. */
export const killServer = (pid: number, signal: NodeJS.Signals = 'SIGKILL'): void =>
  IS_WINDOWS ? killTree(pid) : send(-pid, signal)

/** A stdio server, from its start until it and all that it started are gone. */
export class ServerProcess {
  readonly #listener: ServerListener
  #child: ChildProcessWithoutNullStreams | undefined
  #surroundings: Surroundings | undefined
  /** Set until it is prepared: what it has been asked meanwhile. */
  #early: { input: Buffer[]; isPaused?: boolean; isStopped?: boolean; signal?: NodeJS.Signals } | undefined
  #lastOutputAt = 0
  #stopping = false
  #stoppedBy: 'eof' | 'signal' | null = null
  #killed = false
  #killAt = Infinity
  #killTimer: NodeJS.Timeout | undefined
  #graceTimer: NodeJS.Timeout | undefined

  constructor(server: ServerCommand, listener: ServerListener, prepare?: Preparer) {
    this.#listener = listener
    const prepared = prepare?.(server)
    if (prepared) void this.#spawnOnce(prepared, server)
    else this.#spawn(server)
  }

  async #spawnOnce(prepared: Promise<Surroundings | undefined>, server: ServerCommand): Promise<void> {
    this.#early = { input: [] }
    this.#surroundings = await prepared
    const { input, isPaused, isStopped, signal } = this.#early
    this.#early = undefined
    // So new a process would have had no handler for it.
    if (signal)
      return this.#end({
        reason: 'exited',
        exitCode: 128 + constants.signals[signal],
        signal,
        stoppedBy: 'signal',
      })
    this.#spawn({ ...server, env: { ...server.env, ...this.#surroundings?.env } })
    if (isPaused) this.pause()
    if (this.write(Buffer.concat(input))) this.#listener.drained()
    if (isStopped) this.stop()
  }

  #end(ending: ProcessEnding): void {
    if (this.#surroundings) void this.#surroundings.close().then(() => this.#listener.ended(ending))
    else this.#listener.ended(ending)
  }

  #spawn(server: ServerCommand): void {
    const listener = this.#listener
    let child: ChildProcessWithoutNullStreams
    try {
      child = spawnServer(server)
    } catch (error) {
      queueMicrotask(() => this.#end(spawnFailure(server, error)))
      return
    }
    child.once('error', (error) => this.#end(spawnFailure(server, error)))
    if (child.pid === undefined) return
    this.#child = child
    living.add(child.pid)
    tellLiving?.([...living])
    // A server may close its input early. What is sent after that goes nowhere, as it would have.
    child.stdin.on('error', () => {})
    child.stdin.on('drain', () => listener.drained()).on('close', () => listener.drained())
    child.stdout.on('end', () => listener.stdoutEnded())
    child.stdout.on('data', (chunk: Buffer) => {
      listener.stdout(chunk)
      this.#lastOutputAt = process.uptime()
    })
    child.stderr.on('data', (chunk: Buffer) => listener.stderr(chunk))
    child.once('exit', (code, signal) => {
      const exitCode = code ?? 128 + (signal ? constants.signals[signal] : 0)
      this.#sweep(child, { reason: 'exited', exitCode, signal, stoppedBy: this.#stoppedBy })
    })
  }

  get pid(): number | undefined {
    return this.#child?.pid
  }

  get hasExited(): boolean {
    return !this.#early && (this.#child?.exitCode !== null || this.#child.signalCode !== null)
  }

  /** False asks the caller to wait for `drained`. */
  write(bytes: Buffer): boolean {
    if (this.#early) {
      this.#early.input.push(bytes)
      return false
    }
    this.#surroundings?.onInput()
    return this.#child?.stdin.writable ? this.#child.stdin.write(bytes) : true
  }

  pause(): void {
    if (this.#early) this.#early.isPaused = true
    this.#child?.stdout.pause()
  }

  resume(): void {
    if (this.#early) this.#early.isPaused = false
    this.#lastOutputAt = process.uptime()
    this.#child?.stdout.resume()
  }

  /** Closes its input and, if it does not exit by itself, ends it by force. */
  stop(): void {
    if (this.#early) this.#early.isStopped = true
    const child = this.#child
    if (!child || this.#stopping) return
    this.#stopping = true
    // One that has closed its output is already on its way out.
    if (!child.stdout.readableEnded) this.#stoppedBy ??= 'eof'
    child.stdin.end()
    let waited = 0
    this.#graceTimer = setInterval(() => {
      // While our own reader holds it back, the delay is not the server's.
      if (child.stdout.isPaused()) return
      waited += EXIT_GRACE_MS
      const isBusy = this.#quietMs() < EXIT_GRACE_MS / 2
      if (isBusy && waited < LONGEST_GRACE_MS) return
      clearInterval(this.#graceTimer)
      this.signal('SIGTERM')
    }, EXIT_GRACE_MS)
  }

  /** A signal that asks it to end goes to its whole process group. SIGTERM is followed by SIGKILL if it goes unheeded. */
  signal(signal: NodeJS.Signals): void {
    if (this.#early) this.#early.signal ??= signal
    const pid = this.pid
    if (pid === undefined || this.#killed) return
    if (IS_WINDOWS || ENDING_SIGNALS.has(signal) || signal === 'SIGHUP') this.#stoppedBy = 'signal'
    if (IS_WINDOWS) killTree(pid)
    else if (ENDING_SIGNALS.has(signal)) send(-pid, signal)
    else if (!this.hasExited) send(pid, signal)
    this.#killed = signal === 'SIGKILL' || IS_WINDOWS
    if (signal === 'SIGTERM') this.#killWithin(TERM_GRACE_MS + (this.#stopping ? 0 : EXIT_GRACE_MS))
  }

  #killWithin(ms: number): void {
    const at = process.uptime() * 1000 + ms
    if (at >= this.#killAt) return
    this.#killAt = at
    clearTimeout(this.#killTimer)
    this.#killTimer = setTimeout(() => this.signal('SIGKILL'), ms)
  }

  #quietMs(): number {
    return (process.uptime() - this.#lastOutputAt) * 1000
  }

  /** The server has exited: end what it left behind, and read its pipes dry. */
  #sweep(child: ChildProcessWithoutNullStreams, ending: ProcessEnding): void {
    clearInterval(this.#graceTimer)
    this.#stopping = true
    const exitedAt = (this.#lastOutputAt = process.uptime())
    const groupLives = () => !IS_WINDOWS && !this.#killed && child.pid !== undefined && pidExists(-child.pid)
    if (groupLives()) this.signal('SIGTERM')
    const check = () => {
      const isOverdue = this.#quietMs() > QUIET_MS || (process.uptime() - exitedAt) * 1000 > LONGEST_GRACE_MS
      const isDry = (child.stdout.closed && child.stderr.closed) || (!child.stdout.isPaused() && isOverdue)
      if (!isDry || groupLives()) return
      clearInterval(poll)
      clearTimeout(this.#killTimer)
      this.#killed = true
      child.off('close', check)
      child.stdout.destroy()
      child.stderr.destroy()
      living.delete(child.pid ?? 0)
      tellLiving?.([...living])
      this.#end(ending)
    }
    const poll = setInterval(check, POLL_MS)
    child.once('close', check)
  }
}

function send(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal)
  } catch {
    // It is gone already.
  }
}

/** Windows has neither signals nor process groups. */
function killTree(pid: number): void {
  const taskkill = join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', 'taskkill.exe')
  spawn(taskkill, ['/pid', String(pid), '/t', '/f'], { stdio: 'ignore', windowsHide: true }).on(
    'error',
    () => {},
  )
}
