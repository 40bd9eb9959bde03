// The holds of one state store, kept up to date.
import { existsSync } from 'node:fs'
import { messageOf } from '../../shared/errors.ts'
import type { Hold } from '../../shared/holds.ts'
import type { Installation } from '../system/installation.ts'
import { asOfNow, Holds } from './holds.ts'
import { openState, stateFile } from './open.ts'
import type { StateOptions, StateStore } from './state-store.ts'

const POLL_MS = 50
const RETRY_MS = 1000
const HISTORY = 200

/** All that wait, then the latest of the rest; each group newest first. */
export function waitingFirst(holds: Hold[]): Hold[] {
  const sorted = holds.toSorted((a, b) => b.createdAt - a.createdAt)
  const rest = sorted.filter(({ status }) => status !== 'pending')
  return [...sorted.filter(({ status }) => status === 'pending'), ...rest.slice(0, HISTORY)]
}

export class HoldFeed {
  readonly holds: Holds
  /** As last seen, also while the store is away. */
  latest: Hold[] = []
  problem: string | undefined
  readonly #options: StateOptions
  readonly #state: StateStore
  readonly #onChange: () => void
  #revision: number | undefined
  #looking = Promise.resolve()
  #timer: NodeJS.Timeout | undefined
  #isClosed = false

  constructor(options: StateOptions, installation: Installation, onChange: () => void) {
    this.#options = options
    this.#state = openState(options, installation)
    this.holds = new Holds(this.#state)
    this.#onChange = onChange
    void this.#poll()
  }

  /** Never rejects. Looks take turns, so that an older one cannot replace a newer. */
  refresh(): Promise<void> {
    return (this.#looking = this.#looking.then(() => this.#look()))
  }

  close(): Promise<void> {
    this.#isClosed = true
    clearTimeout(this.#timer)
    return this.#state.close()
  }

  async #poll(): Promise<void> {
    await this.refresh()
    if (!this.#isClosed) this.#timer = setTimeout(() => void this.#poll(), this.problem ? RETRY_MS : POLL_MS)
  }

  async #look(): Promise<void> {
    const before = { latest: this.latest, problem: this.problem }
    try {
      // Until a proxy has needed state there is no file, and no reason to start a process for it.
      const exists = this.#options.dsn || existsSync(stateFile(this.#options.dir))
      const revision = exists ? await this.#state.revision('holds') : 0
      if (revision !== this.#revision) this.latest = exists ? waitingFirst(await this.holds.list()) : []
      this.#revision = revision
      this.problem = undefined
    } catch (error) {
      this.#revision = undefined
      this.problem = messageOf(error)
    }
    if (this.latest.some((hold) => asOfNow(hold) !== hold)) this.latest = this.latest.map(asOfNow)
    if (!this.#isClosed && (before.latest !== this.latest || before.problem !== this.problem))
      this.#onChange()
  }
}
