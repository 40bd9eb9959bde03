// A database port that several copies of one server want. Those in this thread share it, and it stays open until the
// last has gone. If another process has it, it is taken over as soon as it is free.
import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf, UserError } from '../../shared/errors.ts'
import { specOf, type TcpService } from '../../shared/outgoing/protocols.ts'
import type { Recorder } from '../journal/recorder.ts'
import { interceptDatabase } from './intercept.ts'
import type { Tap } from './tap.ts'
import { journalWitness } from './witness.ts'

const RETRY_MS = 50
const LATER_RETRY_MS = 250
/** A server waits this long for its port, or it would connect through a throwaway copy and be cut off. */
const PATIENCE_MS = 2000

export interface Member {
  recorder: Recorder
  /** When its server was last sent something. */
  askedAt: number
  warn(message: string): void
  setProblem(service: string, problem: string | undefined): void
}

class SharedPort {
  readonly members = new Set<Member>()
  /** Resolves once the port is open, or no longer worth waiting for. */
  readonly ready: Promise<void>
  problem: string | undefined
  readonly #service: TcpService
  readonly #opened: Promise<(() => Promise<void>) | undefined>
  #isClosing = false

  constructor(service: TcpService) {
    this.#service = service
    let onReady = () => {}
    this.ready = new Promise((resolve) => (onReady = resolve))
    this.#opened = this.#open(onReady).finally(onReady)
  }

  async close(): Promise<void> {
    this.#isClosing = true
    const close = await this.#opened
    await close?.()
  }

  /** Nothing on a connection says which copy made it, so a call goes to the one that was last asked something. */
  readonly #tap: Tap = {
    witness: {
      begin: (exchange) => {
        const [latest] = [...this.members].toSorted((a, b) => b.askedAt - a.askedAt)
        return latest ? journalWitness(latest.recorder, this.members.size > 1).begin(exchange) : () => {}
      },
    },
    warn: (message) => this.members.forEach((member) => member.warn(message)),
  }

  async #open(onWaitedOut: () => void): Promise<(() => Promise<void>) | undefined> {
    const { protocol, listenPort } = this.#service
    const deadline = performance.now() + PATIENCE_MS
    while (!this.#isClosing) {
      try {
        const close = await interceptDatabase(this.#service, this.#tap)
        if (this.problem !== undefined)
          for (const { recorder } of this.members)
            recorder.note(`Port ${listenPort} is free now, so ${protocol} calls are recorded here.`)
        this.#setProblem(undefined)
        return close
      } catch (error) {
        const problem = `Calls to ${protocol} are not recorded here. ${messageOf(error)}`
        if (!(error instanceof UserError) || error.code === 'usage') {
          this.#setProblem(problem)
          break
        }
        if (performance.now() > deadline) {
          this.#setProblem(
            `${problem} If another copy of this server has it, they are in that copy's session. Sluice takes the port when it can.`,
          )
          onWaitedOut()
        }
      }
      await sleep(this.problem === undefined ? RETRY_MS : LATER_RETRY_MS)
    }
    return undefined
  }

  #setProblem(problem: string | undefined): void {
    this.problem = problem
    for (const member of this.members) member.setProblem(specOf(this.#service), problem)
  }
}

const ports = new Map<string, SharedPort>()

/** Never rejects: the member is told of problems. Gives what leaves the port. */
export async function joinPort(
  server: string,
  service: TcpService,
  member: Member,
): Promise<() => Promise<void>> {
  const key = `${specOf(service)} ${server}`
  const port = ports.get(key) ?? new SharedPort(service)
  ports.set(key, port)
  port.members.add(member)
  member.setProblem(specOf(service), port.problem)
  await port.ready
  return async () => {
    if (port.members.size > 1) return void port.members.delete(member)
    ports.delete(key)
    await port.close()
  }
}
