// What all sessions of a guarded proxy share: the rules in force, the state store and the event log.
import { existsSync } from 'node:fs'
import { messageOf, UserError } from '../../shared/errors.ts'
import { parseFilter, type Filter } from '../../shared/filter/parse.ts'
import type { Hold } from '../../shared/holds.ts'
import type { Override } from '../../shared/overrides.ts'
import { AcceptedFile } from '../catalogue/accepted-file.ts'
import { sourceOf } from '../catalogue/accepted.ts'
import { EventLog } from '../policy/events.ts'
import { counterKey, interceptFile, stateFolder } from '../policy/files.ts'
import { readIntercept, type StoredIntercept } from '../policy/intercept-file.ts'
import type { Policy } from '../policy/model.ts'
import { describeProblems, parsePolicy } from '../policy/parse.ts'
import type { GuardedSession } from '../proxy/context.ts'
import type { Stage } from '../proxy/stage.ts'
import { Holds } from '../state/holds.ts'
import { openState } from '../state/open.ts'
import type { StateStore } from '../state/state-store.ts'
import { readTextFile } from '../system/files.ts'
import { isAlive, ownIdentity } from '../system/liveness.ts'
import { BreakpointStage } from './breakpoint-stage.ts'
import type { GuardOptions, PolicySource } from './guard.ts'
import { OverrideStage } from './override-stage.ts'
import { PolicyStage } from './policy-stage.ts'
import { SessionView } from './session-view.ts'

const HEARTBEAT_MS = 60_000
const SOON_MS = 2
const OWNER_CHECK_MS = 200

export interface Layer extends PolicySource {
  policy: Policy
}

export interface Breakpoint {
  text: string
  filter: Filter | null
  on: 'request' | 'response'
}

export interface LiveOverride extends Override {
  parsed: Filter | null
}

export class Enforcer {
  readonly options: GuardOptions
  readonly state: StateStore
  /** The data folder's own, whatever the flags say. The app reads the hits of overrides there. */
  readonly localState: StateStore
  readonly holds: Holds
  readonly accepted: AcceptedFile
  /** A call must pass each. */
  layers: Layer[] = []
  intercept: StoredIntercept | undefined
  readonly #sources: PolicySource[]
  /** The text last read from each file, good or bad. Undefined where there was none. */
  readonly #texts = new Map<string, string | undefined>()
  #breakpoints: Breakpoint[] = []
  #overrides: LiveOverride[] = []
  #owner = { checkedAt: -Infinity, isAlive: false }
  #events: EventLog | undefined
  readonly #soon: { type: string; fields: () => object }[] = []
  #heartbeat: NodeJS.Timeout | undefined
  #admin: { close(): void } | undefined

  constructor(options: GuardOptions, sources: PolicySource[]) {
    this.options = options
    this.#sources = sources
    this.state = openState(options.state, options.installation)
    this.localState = openState({ dir: stateFolder(options.home) }, options.installation)
    this.holds = new Holds(this.state)
    this.accepted = new AcceptedFile(options.home, options.server)
  }

  get hasPolicy(): boolean {
    return this.layers.length > 0
  }

  get isAsking(): boolean {
    return (this.intercept?.ask ?? 'off') !== 'off'
  }

  /** Whether anything may be refused. */
  get isEnforcing(): boolean {
    return this.isAsking || this.layers.some(({ policy }) => !policy.isShadow)
  }

  /** None while the app that set them is gone. */
  get breakpoints(): Breakpoint[] {
    return this.#breakpoints.length > 0 && this.hasApp ? this.#breakpoints : []
  }

  get overrides(): LiveOverride[] {
    return this.#overrides.length > 0 && this.hasApp ? this.#overrides : []
  }

  get hasApp(): boolean {
    const owner = this.intercept?.owner
    if (!owner) return false
    if (performance.now() - this.#owner.checkedAt > OWNER_CHECK_MS)
      this.#owner = { checkedAt: performance.now(), isAlive: isAlive(owner, Date.now()) }
    return this.#owner.isAlive
  }

  /** Breakpoints come first, so that what a person edits there is judged like any other message. */
  stagesFor(session: GuardedSession): Stage[] {
    const view = new SessionView(session.id, this.options)
    return [
      new BreakpointStage(this, view),
      new OverrideStage(this, view),
      new PolicyStage(this, view, sourceOf(session)),
    ]
  }

  async start(): Promise<void> {
    for (const source of this.#sources) this.#readPolicy(source)
    this.#readIntercept()
    this.#startEvents()
    const { admin, home, log } = this.options
    for (const { file } of this.layers) log.info(`policy in force: ${file}`)
    if (!admin) return
    const { startAdminApi } = await import('../admin/admin-api.ts')
    const started = await startAdminApi(this.holds, { home, ...admin })
    this.#admin = started
    log.info(`admin API on ${started.url}`)
  }

  /** A file that has become bad leaves what it last said in force. */
  reload(): void {
    const { log } = this.options
    for (const source of this.#sources) {
      const config = source.file
      try {
        if (!this.#readPolicy(source)) continue
        log.info(existsSync(config) ? `policy loaded: ${config}` : `policy removed: ${config}`)
        this.#startEvents()
        this.event('config_reload', { config, status: 'ok' })
      } catch (error) {
        const isKept = this.layers.some(({ file }) => file === config)
        log.error(
          `${messageOf(error)}\n${isKept ? 'The last good policy stays in force.' : 'It is not in force.'}`,
        )
        this.event('config_reload', { config, status: 'error', error: messageOf(error) })
      }
    }
    try {
      this.#readIntercept()
    } catch (error) {
      log.error(messageOf(error))
    }
  }

  /** Tells each policy's webhook of a call that has begun to wait. */
  announce(hold: Hold): void {
    for (const { policy } of this.layers) {
      const { webhook } = policy
      if (webhook)
        void import('../admin/webhook.ts').then(({ sendWebhook }) =>
          sendWebhook(webhook, hold, this.options.log),
        )
    }
  }

  /** Kept only under a policy. */
  event(type: string, fields: object): void {
    this.#catchUp()
    this.#events?.write(type, fields)
  }

  /** For a call that has been let through, whose answer should not wait for hashing and writing. */
  eventSoon(type: string, fields: () => object): void {
    if (this.#soon.push({ type, fields }) === 1) setTimeout(() => this.#catchUp(), SOON_MS)
  }

  async close(): Promise<void> {
    clearInterval(this.#heartbeat)
    this.#admin?.close()
    this.event('shutdown', {})
    this.#events = undefined
    await Promise.allSettled([this.state.close(), this.localState.close()])
  }

  #catchUp(): void {
    for (const { type, fields } of this.#soon.splice(0)) this.#events?.write(type, fields())
  }

  /** Gives whether the file has changed. */
  #readPolicy(source: PolicySource): boolean {
    const { file, isRequired } = source
    let text: string | undefined
    try {
      text = isRequired || existsSync(file) ? readTextFile(file) : undefined
    } catch (error) {
      this.#texts.delete(file)
      throw new UserError(
        `Cannot read the policy ${file}: ${existsSync(file) ? messageOf(error) : 'there is no such file'}.`,
      )
    }
    if (text === this.#texts.get(file)) return false
    this.#texts.set(file, text)
    const { policy, problems = [] } = text === undefined ? {} : parsePolicy(text)
    if (text !== undefined && !policy)
      throw new UserError(`The policy is not valid:\n${describeProblems(file, problems)}`)
    if (problems.length > 0) this.options.log.warn(describeProblems(file, problems))
    const others = this.layers.filter((layer) => layer.file !== file)
    this.layers = [...others, ...(policy ? [{ ...source, policy }] : [])].toSorted(
      (a, b) => Number(a.isCommon) - Number(b.isCommon),
    )
    return true
  }

  #readIntercept(): void {
    const { home } = this.options
    try {
      const intercept = readIntercept(home)
      this.#breakpoints = intercept.breakpoints
        .filter(({ enabled }) => enabled)
        .map(({ filter, on }) => ({ text: filter, filter: parseFilter(filter), on }))
      this.#overrides = intercept.overrides
        .filter(({ enabled }) => enabled)
        .map((override) => ({ ...override, parsed: parseFilter(override.filter) }))
      this.intercept = intercept
      this.#owner.checkedAt = -Infinity
    } catch (error) {
      throw new UserError(
        `Cannot read ${interceptFile(home)}: ${messageOf(error)}. Delete it, or set Intercept again in the app.`,
      )
    }
  }

  #startEvents(): void {
    if (this.#events || !this.hasPolicy) return
    const { home, server, failsOpen } = this.options
    this.#events = new EventLog(home)
    this.event('startup', {
      server,
      pid: process.pid,
      identity: ownIdentity(),
      config: this.layers.map(({ file }) => file).join(', '),
      state_backend: this.state.backend,
      fail_mode: failsOpen ? 'open' : 'closed',
    })
    this.#heartbeat = setInterval(() => void this.#beat(), HEARTBEAT_MS).unref()
  }

  async #beat(): Promise<void> {
    const quotas = this.layers.flatMap(({ policy, isCommon }) =>
      policy.quotas.map((quota) => ({
        name: quota.name,
        key: counterKey(this.options.server, isCommon, quota, Date.now()).key,
      })),
    )
    const values =
      quotas.length > 0 ? await this.state.readCounters(quotas.map(({ key }) => key)).catch(() => []) : []
    this.event('heartbeat', {
      counters: Object.fromEntries(values.map((value, index) => [quotas[index]?.name, value])),
    })
  }
}
