import type { Readable } from 'node:stream'
import { pidExists } from '../system/liveness.ts'
import { closeOwnStdout, flushed, ownStream, readOwnStdin } from './own-stdio.ts'
import type { Relay } from './relay.ts'
import { IS_WINDOWS } from './spawn.ts'

const FORWARDED: NodeJS.Signals[] = IS_WINDOWS
  ? ['SIGINT', 'SIGBREAK', 'SIGHUP']
  : ['SIGTERM', 'SIGINT', 'SIGHUP', 'SIGQUIT', 'SIGUSR1', 'SIGUSR2']
const PARENT_POLL_MS = 500
const UNREAD_MS = 1000
/** A server's stdout mostly ends as it exits. A client that saw that first might kill us before the exit is recorded. */
const STDOUT_LINGER_MS = 250

/** The server's side of a session, as the client's side steers it. */
export interface Back {
  pause(): void
  resume(): void
  /** The client has nothing more to send. */
  stop(): void
  signal(signal: NodeJS.Signals): void
  readonly hasExited?: boolean
}

/** A client that started this process and speaks on its stdio. */
export class StdioFront {
  #stdin: Readable | undefined
  #stdout: ReturnType<typeof ownStream> | undefined
  #back: Back | undefined
  #onOutputDropped = () => {}
  readonly #forward = (signal: NodeJS.Signals) => {
    if (signal === 'SIGTERM' || this.#back?.hasExited) this.#dropOutputIfStuck()
    this.#back?.signal(signal)
  }

  /** Made before the server, so that no signal can end this process and leave the server running. */
  constructor() {
    for (const signal of FORWARDED) process.on(signal, this.#forward)
  }

  connect(relay: Relay, back: Back): void {
    const inputEnded = () => {
      relay.finish('client')
      void relay.drain().then(() => back.stop())
    }
    this.#back = back
    this.#stdout = ownStream('stdout')
    this.#stdout.on('drain', () => back.resume())
    this.#stdout.on('error', () => {
      this.#stdout = undefined
      back.resume()
      inputEnded()
    })
    this.#stdin = readOwnStdin((chunk) => relay.receive('client', chunk))
    this.#stdin.on('end', inputEnded).on('error', inputEnded)
    whenParentDies(inputEnded)
  }

  write(bytes: Buffer): void {
    if (this.#stdout?.write(bytes) === false) this.#back?.pause()
  }

  pauseInput(): void {
    this.#stdin?.pause()
  }

  resumeInput(): void {
    this.#stdin?.resume()
  }

  /** The server has closed its stdout, and may live on. */
  endOutput(): void {
    setTimeout(() => {
      const stdout = this.#stdout
      if (stdout) void flushed(stdout).then(closeOwnStdout)
    }, STDOUT_LINGER_MS)
  }

  /** The server is gone. Resolves once all its output is with the client. */
  async finish(): Promise<void> {
    for (const signal of FORWARDED) process.off(signal, this.#forward)
    const stdout = this.#stdout
    if (stdout)
      await Promise.race([flushed(stdout), new Promise<void>((resolve) => (this.#onOutputDropped = resolve))])
  }

  /** A client that has told us to end and has stopped reading must not keep us alive. The rest is still recorded. */
  #dropOutputIfStuck(): void {
    const stdout = this.#stdout
    if (!stdout?.writableLength) return void setTimeout(() => this.#dropOutputIfStuck(), UNREAD_MS).unref()
    const stuck = setTimeout(() => {
      this.#stdout = undefined
      this.#back?.resume()
      this.#onOutputDropped()
    }, UNREAD_MS)
    void flushed(stdout).then(() => {
      clearTimeout(stuck)
      this.#dropOutputIfStuck()
    })
  }
}

/** A dead client's pipes stay open where another process inherited them. */
function whenParentDies(callback: () => void): void {
  const parent = process.ppid
  const poll = setInterval(() => {
    if (IS_WINDOWS ? pidExists(parent) : process.ppid === parent) return
    clearInterval(poll)
    callback()
  }, PARENT_POLL_MS).unref()
}
