// `idempotent_window`: of identical calls one runs, and the others get its result.
import { randomUUID } from 'node:crypto'
import type { StateStore } from '../state/state-store.ts'
import type { Passage } from './passage.ts'

/** The mark of a running call lapses unless it is renewed, so that a killed proxy blocks its twins only briefly. */
const MARK_MS = 15_000
const RUNNING = 'running '

/** The right to run a call that its twins wait for. */
export class Turn {
  readonly #state: StateStore
  readonly #key: string
  readonly #mark: string
  readonly #renewal: NodeJS.Timeout

  constructor(state: StateStore, key: string, mark: string) {
    this.#state = state
    this.#key = key
    this.#mark = mark
    this.#renewal = setInterval(() => void this.#swap(mark, MARK_MS), MARK_MS / 3).unref()
  }

  /** Leaves a result for `windowMs`, or with null lets the next twin run. */
  async finish(result: string | null, windowMs = 0): Promise<void> {
    clearInterval(this.#renewal)
    await this.#swap(result, windowMs)
  }

  #swap(value: string | null, lifeMs: number): Promise<boolean> {
    return this.#state.swap('results', this.#key, this.#mark, value, Date.now() + lifeMs).catch(() => false)
  }
}

/** Gives an earlier call's result as JSON text, or this call's turn to run. Undefined if it is withdrawn meanwhile. */
export async function resultOrTurn(
  state: StateStore,
  key: string,
  passage: Passage,
): Promise<string | Turn | undefined> {
  const mark = RUNNING + randomUUID()
  const patience = performance.now() + 2 * MARK_MS
  while (!passage.withdrawal && !(passage.isAbandoned && performance.now() > patience)) {
    const found = await state.get('results', key)
    if (found === null && (await state.swap('results', key, null, mark, Date.now() + MARK_MS)))
      return new Turn(state, key, mark)
    if (found !== null && !found.startsWith(RUNNING)) return found
    await passage.pause()
  }
  return undefined
}
