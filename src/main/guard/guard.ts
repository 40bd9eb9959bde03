// Policies, approvals and breakpoints for one proxy. This part is on every proxy's start-up and hot path, so all it
// does is notice files. What enforces them is loaded when one appears.
import { existsSync, readFileSync, statSync } from 'node:fs'
import { resolve } from 'node:path'
import { messageOf } from '../../shared/errors.ts'
import { interceptFile, policyFile } from '../policy/files.ts'
import { ERROR_CODES } from '../protocol/envelope.ts'
import type { GuardedSession, Guardian } from '../proxy/context.ts'
import {
  messagesOf,
  refuseFrame,
  type Emit,
  type Frame,
  type Stage,
  type StageEvent,
} from '../proxy/stage.ts'
import type { StateOptions } from '../state/state-store.ts'
import type { Installation } from '../system/installation.ts'
import type { Log } from '../system/log.ts'
import { ambiguityOf } from './ambiguity.ts'
import type { Enforcer } from './enforcer.ts'

/** Traffic prompts a look at the files, at most this often. An idle proxy with no policy does nothing at all. */
const LOOK_MS = 50
const IDLE_LOOK_MS = 100
/** A change counts once the files have been still for this long, so an editor's save is read whole. */
const DEBOUNCE_MS = 100
const MOST_DEBOUNCES = 20

export interface GuardOptions {
  home: string
  server: string
  /** A policy file in place of the data folder's. */
  config?: string
  state: StateOptions
  /** Whether counters that cannot be reached count as zero. */
  failsOpen: boolean
  admin?: { address: string; needsToken: boolean }
  redact: boolean
  /** Its client is a replay, under the recorded client's name. */
  isReplay?: boolean
  installation: Installation
  log: Log
}

export interface PolicySource {
  file: string
  /** It is the one that applies to all servers. */
  isCommon: boolean
  /** It was asked for by name, so it must exist. */
  isRequired: boolean
}

function stampOf(file: string): string {
  try {
    const stats = statSync(file, { throwIfNoEntry: false })
    return stats ? `${stats.ino} ${stats.ctimeMs} ${stats.size};` : ';'
  } catch {
    // With no policy in sight, trouble with the data folder must not stop traffic.
    return ';'
  }
}

export class Guard implements Guardian {
  enforcer: Enforcer | undefined
  /** Set while a change is being read. Calls wait for it, so none slips past a policy that has been saved. */
  loading: Promise<void> | undefined
  /** Why no request of the client's may pass: there are rules, and what enforces them did not load, as after an upgrade. */
  failure: string | undefined
  /** Called once a change of the files is in force. */
  onReloaded = (): void => {}
  readonly policyFile: string | undefined
  readonly #options: GuardOptions
  readonly #sources: PolicySource[]
  readonly #files: string[]
  #stamp = ''
  #lookedAt = 0
  #timer: NodeJS.Timeout | undefined

  constructor(options: GuardOptions) {
    const { home, server, config } = options
    this.#options = options
    this.policyFile = config ? resolve(config) : undefined
    this.#sources = this.policyFile
      ? [{ file: this.policyFile, isCommon: false, isRequired: true }]
      : [server, null].map((owner) => ({
          file: policyFile(home, owner),
          isCommon: owner === null,
          isRequired: false,
        }))
    this.#files = [...this.#sources.map(({ file }) => file), interceptFile(home)]
  }

  /** Rejects if a policy cannot be read: the proxy must not start. */
  async start(): Promise<void> {
    this.#stamp = this.#stampNow()
    const { config, admin } = this.#options
    if (config || admin || /\d/.test(this.#stamp)) await (await this.#loadEnforcer()).start()
  }

  hasPolicy(): boolean {
    this.look()
    return this.loading !== undefined || this.enforcer?.hasPolicy === true
  }

  addStages(stages: Stage[], session: GuardedSession): void {
    stages.push(new Gate(this, (enforcer) => stages.push(...enforcer.stagesFor(session))))
  }

  look(): void {
    const now = process.uptime() * 1000
    if (this.loading || now - this.#lookedAt < LOOK_MS) return
    this.#lookedAt = now
    if (this.#stampNow() !== this.#stamp)
      this.loading = this.#reload().finally(() => (this.loading = undefined))
  }

  async close(): Promise<void> {
    clearInterval(this.#timer)
    await this.enforcer?.close()
  }

  #stampNow(): string {
    return this.#files.map(stampOf).join('')
  }

  async #loadEnforcer(): Promise<Enforcer> {
    const { Enforcer } = await import('./enforcer.ts')
    this.#timer ??= setInterval(() => this.look(), IDLE_LOOK_MS).unref()
    return (this.enforcer ??= new Enforcer(this.#options, this.#sources))
  }

  async #reload(): Promise<void> {
    for (
      let round = 0, before = '';
      round < MOST_DEBOUNCES && before !== (this.#stamp = this.#stampNow());
      round++
    ) {
      before = this.#stamp
      await new Promise((done) => setTimeout(done, DEBOUNCE_MS))
    }
    try {
      const enforcer = await this.#loadEnforcer()
      this.failure = undefined
      enforcer.reload()
      this.onReloaded()
    } catch (error) {
      const problem = `the policy could not be loaded; restart this server: ${messageOf(error)}`
      this.#options.log.error(problem)
      this.failure =
        !this.enforcer && this.#hasRules() ? `Sluice refused this, because ${problem}` : undefined
    }
  }

  #hasRules(): boolean {
    const intercept = interceptFile(this.#options.home)
    if (this.#sources.some(({ file }) => existsSync(file))) return true
    try {
      const text = readFileSync(intercept, 'utf8')
      // Only breakpoints and overrides are `enabled`.
      return !/"ask": *"off"/.test(text) || /"enabled": *true/.test(text)
    } catch {
      return existsSync(intercept)
    }
  }
}

/** Keeps the client's frames back while a change is read, and adds the stages behind it once there are any. */
class Gate implements Stage {
  readonly #guard: Guard
  #install: ((enforcer: Enforcer) => void) | undefined
  #queue: { frame: Frame; emit: Emit }[] = []

  constructor(guard: Guard, install: (enforcer: Enforcer) => void) {
    this.#guard = guard
    this.#install = install
  }

  get isStrict(): boolean {
    return this.#guard.failure !== undefined
  }

  /** An earlier stage's answer may be a list of tools, and the first thing that a policy has to see. */
  watches(from: string, frame?: Frame): boolean {
    if (from !== 'client' && !frame?.isOwn) return false
    this.#guard.look()
    return this.#guard.loading !== undefined || this.#queue.length > 0 || this.isStrict || this.#installed()
  }

  handle(event: StageEvent, emit: Emit): void {
    if (event.type === 'hang-up')
      return void (this.#queue = this.#queue.filter(({ frame }) => frame.channel !== event.channel))
    const { frame } = event
    const { loading } = this.#guard
    if (!loading && this.#queue.length === 0) return this.#pass(frame, emit)
    if (this.#queue.push({ frame, emit }) === 1) void loading?.then(() => this.#release())
  }

  held(): Frame[] {
    return this.#queue.map(({ frame }) => frame)
  }

  async drain(): Promise<void> {
    await this.#guard.loading
    this.#release()
  }

  /** Gives whether it did so just now. */
  #installed(): boolean {
    const [install, { enforcer }] = [this.#install, this.#guard]
    if (!install || !enforcer) return false
    this.#install = undefined
    install(enforcer)
    return true
  }

  #release(): void {
    this.#installed()
    for (const { frame, emit } of this.#queue.splice(0)) this.#pass(frame, emit)
  }

  #pass(frame: Frame, emit: Emit): void {
    const { failure } = this.#guard
    if (failure === undefined || frame.from !== 'client' || asksNothing(frame))
      emit({ type: 'forward', frame })
    else refuseFrame(frame, ERROR_CODES.serverFailed, failure, emit)
  }
}

/** A call that is under way may wait for the client's answer, or be cancelled. */
const asksNothing = (frame: Frame) =>
  ambiguityOf(frame) === undefined &&
  messagesOf(frame).every(
    (message) =>
      message.kind === 'response' ||
      (message.kind === 'notification' && message.method.startsWith('notifications/')),
  )
