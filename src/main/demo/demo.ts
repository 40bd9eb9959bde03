import { fork, type ChildProcess } from 'node:child_process'
import { UserError } from '../../shared/errors.ts'
import { runAsNode, type Installation } from '../system/installation.ts'

/** Runs the demo's client in a process of its own, as a real client would be. */
export class Demo {
  readonly #home: string
  readonly #installation: Installation
  #run: { child: ChildProcess; connected: Promise<void>; ended: Promise<void> } | undefined

  constructor(home: string, installation: Installation) {
    this.#home = home
    this.#installation = installation
  }

  /** Resolves once the client has reached its first server. */
  start(): Promise<void> {
    if (this.#run) return this.#run.connected
    const child = fork(this.#installation.demoClient, {
      env: { ...process.env, ...runAsNode(), SLUICE_HOME: this.#home },
      execArgv: [],
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    })
    let complaint = ''
    child.stderr?.on('data', (chunk: Buffer) => (complaint = (complaint + chunk.toString()).slice(-1000)))
    const ended = new Promise<void>((resolve) => {
      child.on('exit', () => resolve())
      child.on('error', (error) => resolve(void (complaint = error.message)))
    }).finally(() => (this.#run = undefined))
    const connected = new Promise<void>((resolve, reject) => {
      child.once('message', () => resolve())
      void ended.then(() =>
        reject(new UserError(`The demo could not start: ${complaint.trim() || 'it was stopped'}`)),
      )
    })
    this.#run = { child, connected, ended }
    return connected
  }

  /** Its wrappers see their input close, and stop their servers. */
  async stop(): Promise<void> {
    this.#run?.child.kill()
    await this.#run?.ended
  }
}
