// The part of the API about holds and Intercept.
import type { Handlers, Method } from '../../shared/api.ts'
import { UserError } from '../../shared/errors.ts'
import { isRevocable, type Decision, type Hold, type ShownHold } from '../../shared/holds.ts'
import type { Notice } from '../../shared/model.ts'
import type { RpcEvent } from '../../shared/rpc.ts'
import { stateFolder } from '../policy/files.ts'
import { HoldFeed, waitingFirst } from '../state/hold-feed.ts'
import { openState } from '../state/open.ts'
import { showHold, tooLate } from '../state/shown.ts'
import type { StateOptions } from '../state/state-store.ts'
import { chosenState } from '../state/chosen.ts'
import type { Installation } from '../system/installation.ts'
import { userName } from '../system/user.ts'
import { HoldContext, type Recorded } from './hold-context.ts'
import { InterceptSettings } from './intercept-settings.ts'
import type { Calls } from './override-draft.ts'
import { Overrides, type OverrideMethod } from './overrides.ts'

type ApprovalMethod = Extract<Method, `holds.${string}` | `intercept.${string}`>

/** The settings file may be edited by hand. */
const SETTINGS_MS = 1000

export class Approvals {
  holds: ShownHold[] = []
  readonly #home: string
  readonly #installation: Installation
  readonly #emit: (event: RpcEvent) => void
  readonly #context: HoldContext
  readonly #intercept: InterceptSettings
  readonly #overrides: Overrides
  /** By their options. */
  readonly #feeds = new Map<string, HoldFeed>()
  /** Arguments may be long, so each is searched for secrets once. */
  readonly #masked = new WeakMap<Hold, ShownHold>()
  readonly #timer = setInterval(() => this.#followSettings(), SETTINGS_MS)
  readonly #published = { holds: '[]', notices: '[]' }

  /** The `notices` that it emits are its own only. */
  constructor(
    home: string,
    installation: Installation,
    store: Recorded & Calls,
    emit: (event: RpcEvent) => void,
  ) {
    this.#home = home
    this.#installation = installation
    this.#emit = emit
    this.#context = new HoldContext(store, () => this.#publish())
    this.#intercept = new InterceptSettings(home, store, (data) => emit({ event: 'intercept', data }))
    const state = openState({ dir: stateFolder(home) }, installation)
    this.#overrides = new Overrides(this.#intercept, state, store, (data) =>
      emit({ event: 'overrides', data }),
    )
    this.#followSettings()
  }

  get handlers(): Handlers<ApprovalMethod | OverrideMethod> {
    return {
      ...this.#overrides.handlers,
      'holds.list': async () => {
        this.#followSettings()
        const reachable = [...this.#feeds.values()].filter(({ problem }) => !problem)
        await Promise.all(reachable.map((feed) => feed.refresh()))
        return this.holds
      },
      'holds.get': async ({ id, reveal }) =>
        showHold(await this.#context.complete((await this.#find(id)).hold), reveal),
      'holds.decide': ({ id, decision }) => this.#decide(id, decision),
      'holds.revoke': ({ id }) => this.#revoke(id),
      'intercept.get': () => this.#intercept.get(),
      'intercept.update': (changes) => this.#intercept.update(changes),
    }
  }

  /** Watches the state that proxies use by default, and beside it the one that the user chose. */
  #followSettings(): void {
    const keyOf = ({ dir, dsn = '', prefix = '' }: StateOptions) => JSON.stringify([dsn || dir, prefix])
    const all = [{ dir: stateFolder(this.#home) }, chosenState(this.#home)]
    const wanted = new Map(all.map((options) => [keyOf(options), options]))
    for (const [key, options] of wanted)
      if (!this.#feeds.has(key))
        this.#feeds.set(key, new HoldFeed(options, this.#installation, () => this.#publish()))
    for (const [key, feed] of this.#feeds) {
      if (wanted.has(key)) continue
      this.#feeds.delete(key)
      void feed.close()
      this.#publish()
    }
  }

  async close(): Promise<void> {
    clearInterval(this.#timer)
    const feeds = [...this.#feeds.values()]
    this.#feeds.clear()
    await Promise.all([
      this.#overrides.close(),
      this.#intercept.close(),
      ...feeds.map((feed) => feed.close()),
    ])
  }

  #publish(): void {
    const feeds = [...this.#feeds.values()]
    // Two addresses may lead to one store.
    const unique = new Map(feeds.flatMap(({ latest }) => latest).map((hold) => [hold.id, hold]))
    const all = waitingFirst([...unique.values()])
    this.#context.follow(all)
    this.holds = all.map((hold) => this.#shown(hold))
    const notices = feeds.flatMap(({ problem }): Notice[] =>
      problem
        ? [
            {
              code: 'state-unreachable',
              message: `${problem} Calls that wait there cannot be seen or decided.`,
            },
          ]
        : [],
    )
    if (this.#isNews('holds', this.holds)) this.#emit({ event: 'holds', data: this.holds })
    if (this.#isNews('notices', notices)) this.#emit({ event: 'notices', data: notices })
  }

  #shown(hold: Hold): ShownHold {
    const masked = this.#masked.get(hold) ?? showHold(hold, false)
    this.#masked.set(hold, masked)
    return this.#context.fill(masked)
  }

  #isNews(name: 'holds' | 'notices', data: object): boolean {
    const before = this.#published[name]
    this.#published[name] = JSON.stringify(data)
    return before !== this.#published[name]
  }

  async #find(id: string): Promise<{ feed: HoldFeed; hold: Hold }> {
    const feeds = [...this.#feeds.values()]
    const known = feeds.find(({ latest }) => latest.some((hold) => hold.id === id))
    for (const feed of known ? [known] : feeds.filter(({ problem }) => !problem)) {
      const hold = await feed.holds.get(id)
      if (hold) return { feed, hold }
    }
    throw new UserError(`No call with the id "${id}" was held.`, 'not-found')
  }

  async #decide(id: string, decision: Decision): Promise<ShownHold> {
    const { feed, hold } = await this.#find(id)
    if (hold.status !== 'pending') throw new UserError(tooLate(hold))
    await this.#check(hold, decision)
    const undoRule =
      decision.verdict !== 'answer' && decision.scope === 'always'
        ? (await import('./always.ts')).writeRule(this.#home, this.#intercept, hold, decision)
        : undefined
    try {
      const decided = await feed.holds.decide(id, decision, userName())
      if (!decided?.isOurs) throw new UserError(tooLate(decided?.hold ?? { ...hold, status: 'expired' }))
      await feed.refresh()
      return this.#shown(decided.hold)
    } catch (error) {
      undoRule?.()
      throw error
    }
  }

  async #revoke(id: string): Promise<null> {
    const { feed, hold } = await this.#find(id)
    const isRevoked = isRevocable(hold) && (await feed.holds.revoke(hold, userName()))
    await feed.refresh()
    if (isRevoked) return null
    const wasUsed = (await feed.holds.get(id))?.status === 'used'
    throw new UserError(
      wasUsed ? 'Too late: a call has used this approval.' : 'This call has no approval that can be revoked.',
    )
  }

  /** A plain click waits for neither the store nor a validator. */
  async #check(hold: Hold, decision: Decision): Promise<void> {
    const checks = () => import('../state/check-decision.ts')
    if (decision.verdict === 'answer') return (await checks()).checkAnswer(hold, decision.result)
    if (hold.kind === 'breakpoint' && decision.scope !== 'once')
      throw new UserError('A decision at a breakpoint is about that message only.', 'usage')
    if (decision.verdict === 'deny' || decision.edited === undefined) return
    const needsSchema = hold.kind === 'approval' && hold.inputSchema === null
    ;(await checks()).checkEdit(needsSchema ? await this.#context.complete(hold) : hold, decision.edited)
  }
}
