import { NEWLINE } from '../protocol/line-framer.ts'
import { ServerProcess, type Preparer, type ServerListener } from './server-process.ts'
import type { ServerCommand } from './spawn.ts'
import type { Back } from './stdio-front.ts'

/** Stands between a session and its server's process, in both directions, so that it can replace the process. */
export interface Keeper extends ServerListener {
  write(bytes: Buffer): boolean
  /** Set while it has input that only a process yet to start can take. Never rejects. */
  readonly backlog: Promise<unknown> | undefined
  /** The session is asked to end. */
  leave(): void
}

/** The place of a wrapped server. Until it has a keeper, all goes straight through. */
export class ServerSlot implements Back {
  readonly session: ServerListener
  /** Whether what a side sent last stopped within a line. */
  readonly isMidLine = { client: false, server: false }
  process: ServerProcess
  keeper: Keeper | undefined
  isLeaving = false
  readonly #command: ServerCommand
  readonly #prepare: Preparer | undefined
  #isPaused = false

  constructor(command: ServerCommand, session: ServerListener, prepare?: Preparer) {
    this.#prepare = prepare
    this.#command = command
    this.session = session
    this.process = this.start()
  }

  get hasExited(): boolean {
    return this.process.hasExited
  }

  /** The process before must have ended. */
  start(): ServerProcess {
    const listener = () => this.keeper ?? this.session
    this.process = new ServerProcess(
      this.#command,
      {
        stdout: (chunk) => {
          listener().stdout(chunk)
          this.isMidLine.server = chunk[chunk.length - 1] !== NEWLINE
        },
        stdoutEnded: () => listener().stdoutEnded(),
        stderr: (chunk) => listener().stderr(chunk),
        drained: () => listener().drained(),
        ended: (ending) => listener().ended(ending),
      },
      this.#prepare,
    )
    if (this.#isPaused) this.process.pause()
    return this.process
  }

  write(bytes: Buffer): boolean {
    this.isMidLine.client = bytes[bytes.length - 1] !== NEWLINE
    return (this.keeper ?? this.process).write(bytes)
  }

  pause(): void {
    this.#isPaused = true
    this.process.pause()
  }

  resume(): void {
    this.#isPaused = false
    this.process.resume()
  }

  stop(): void {
    const backlog = this.isLeaving ? undefined : this.keeper?.backlog
    if (backlog) return void backlog.then(() => this.stop())
    this.#leave()
    this.process.stop()
  }

  signal(signal: NodeJS.Signals): void {
    // A server may take the others as news, and live on.
    if (this.hasExited || ['SIGTERM', 'SIGINT', 'SIGQUIT', 'SIGBREAK'].includes(signal)) this.#leave()
    this.process.signal(signal)
  }

  #leave(): void {
    this.isLeaving = true
    this.keeper?.leave()
  }
}
