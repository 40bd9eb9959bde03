import { existsSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Handlers } from '../../shared/api.ts'
import { messageOf, UserError } from '../../shared/errors.ts'
import { STOPPED_GATEWAY, type GatewayMethod, type GatewayStatus } from '../../shared/gateway.ts'
import type { RpcEvent } from '../../shared/rpc.ts'
import { killServer } from '../proxy/server-process.ts'
import { isPortFreed } from '../system/addresses.ts'
import { replaceFile } from '../system/files.ts'
import { gatewayFile } from '../system/home.ts'
import type { Installation } from '../system/installation.ts'
import { fileLog } from '../system/log-file.ts'
import { ApiWorker } from './api-worker.ts'
import { hostSetup } from './host-setup.ts'

/** Long enough for a server to be asked, then told, then made to stop. */
const LONGEST_STOP_MS = 5000
const LOOK_MS = 1000

/** An empty file, which is there while the gateway should run. */
const wishFile = (home: string) => join(home, 'gateway.running')

/** The gateway's worker as its host sees it. Each start has a worker of its own, and a stopped gateway has none. */
export class GatewayThread {
  readonly handlers: Handlers<GatewayMethod>
  readonly #home: string
  readonly #installation: Installation
  readonly #emit: (event: RpcEvent) => void
  #worker: ApiWorker | undefined
  #status = STOPPED_GATEWAY
  #processes: number[] = []
  #isClosed = false
  #wasWished: boolean
  readonly #timer = setInterval(() => void this.#inTurn(() => this.#look()), LOOK_MS).unref()
  /** Starts and stops take turns, since each waits on a port and processes. */
  #turn: Promise<unknown> = Promise.resolve()

  constructor(home: string, installation: Installation, emit: (event: RpcEvent) => void) {
    this.#home = home
    this.#installation = installation
    this.#emit = emit
    const running = () => {
      if (this.#worker && this.#status.state === 'running') return this.#worker.client
      throw new UserError('The gateway is not running.', 'unavailable')
    }
    this.handlers = {
      'gateway.status': () =>
        this.#status.state === 'running' ? running().call('gateway.status', {}) : this.#status,
      'gateway.start': () =>
        this.#inTurn(async () => {
          await this.#start()
          if (this.#status.state === 'running') replaceFile(wishFile(home), '')
          this.#wasWished = existsSync(wishFile(home))
        }),
      'gateway.stop': () =>
        this.#inTurn(async () => {
          rmSync(wishFile(home), { force: true })
          await this.#stop()
        }),
      'gateway.survey': (input) => running().call('gateway.survey', input),
      'gateway.run': (input) => running().call('gateway.run', input),
      'gateway.cancel': (input) => this.#worker?.client.call('gateway.cancel', input) ?? null,
    }
    this.#wasWished = existsSync(wishFile(home))
    if (this.#wasWished) void this.#inTurn(() => this.#start())
  }

  async close(): Promise<void> {
    this.#isClosed = true
    clearInterval(this.#timer)
    await this.#inTurn(() => this.#stop())
  }

  #inTurn(work: () => Promise<void>): Promise<GatewayStatus> {
    const done = this.#turn.then(work).then(() => this.#status)
    this.#turn = done.catch(() => {})
    return done
  }

  /** Another app on this data folder may stop the gateway, or give up its port. */
  async #look(): Promise<void> {
    const [wasWished, isWished] = [this.#wasWished, existsSync(wishFile(this.#home))]
    this.#wasWished = isWished
    if (isWished && (await isPortFreed(this.#status.problem))) await this.#start()
    // With the whole data folder deleted, nobody has asked for a stop.
    const isUnwished = wasWished && !isWished && existsSync(gatewayFile(this.#home))
    if (isUnwished && this.#status.state !== 'stopped') await this.#stop()
  }

  #show(status: GatewayStatus): void {
    this.#status = status
    this.#emit({ event: 'gateway', data: status })
  }

  #fail(problem: string): void {
    fileLog.warn(`Gateway: ${problem}`)
    this.#show({ ...STOPPED_GATEWAY, state: 'failed', problem })
  }

  async #start(): Promise<void> {
    if (this.#isClosed) return
    this.#show({ ...STOPPED_GATEWAY, state: 'starting' })
    await this.#endWorker()
    try {
      const worker: ApiWorker = new ApiWorker(this.#installation.gatewayWorker, {
        home: this.#home,
        data: hostSetup(),
        emit: (event) => {
          if (event.event === 'gatewayProcesses') this.#processes = event.data
          else if (event.event !== 'gateway') this.#emit(event)
          else if (this.#worker === worker) this.#show(event.data)
        },
        lose: (cause) => {
          const problem = `The gateway stopped unexpectedly (${cause}).`
          this.#killServers()
          if (this.#worker === worker) this.#fail(problem)
          this.#worker = undefined
          return new UserError(problem, 'unavailable')
        },
      })
      this.#worker = worker
      await worker.client.call('gateway.start', {})
    } catch (error) {
      await this.#endWorker()
      this.#fail(messageOf(error))
    }
  }

  async #stop(): Promise<void> {
    if (this.#worker) this.#show({ ...this.#status, state: 'stopping' })
    await this.#endWorker()
    this.#show(STOPPED_GATEWAY)
  }

  async #endWorker(): Promise<void> {
    const worker = this.#worker
    if (!worker) return
    this.#worker = undefined
    // It answers unless it has died, and then there is nothing left to close.
    const hasDied = worker.client.call('gateway.stop', {}).then(
      () => false,
      (error: unknown) => error instanceof UserError && error.code === 'unavailable',
    )
    if (!(await Promise.race([hasDied, sleep(LONGEST_STOP_MS, false, { ref: false })]))) await worker.close()
    worker.client.failAll(new UserError('The gateway was stopped.', 'unavailable'))
    this.#killServers()
  }

  #killServers(): void {
    for (const pid of this.#processes.splice(0)) killServer(pid)
  }
}
