// The app's side of overrides: they are kept with the breakpoints, and the proxies count their hits in the state store.
import { randomUUID } from 'node:crypto'
import type { Handlers, Method } from '../../shared/api.ts'
import { formatDuration } from '../../shared/format.ts'
import { textAt } from '../../shared/json-text.ts'
import type { Override, OverrideEffect, ShownOverride } from '../../shared/overrides.ts'
import { hitOf } from '../guard/override-match.ts'
import { excerpt } from '../protocol/describe.ts'
import type { StateStore } from '../state/state-store.ts'
import type { InterceptSettings } from './intercept-settings.ts'
import { overrideFrom, type Calls } from './override-draft.ts'

export type OverrideMethod = Extract<Method, `overrides.${string}`>

const POLL_MS = 500

function detailOf(effect: OverrideEffect): string {
  if (effect.kind === 'delay') return formatDuration(effect.ms)
  if (effect.kind === 'answer') return excerpt(textAt(effect.text, ['result']) ?? effect.text)
  return excerpt(effect.kind === 'rpc-error' ? `${effect.code} ${effect.message}` : effect.message)
}

export class Overrides {
  readonly #intercept: InterceptSettings
  readonly #state: StateStore
  readonly #calls: Calls
  readonly #emit: (overrides: ShownOverride[]) => void
  // Whoever asks for the list hears what is wrong with the file.
  readonly #timer = setInterval(() => void this.#list().catch(() => {}), POLL_MS)
  #announced = '[]'
  #turn: Promise<unknown> = Promise.resolve()

  constructor(
    intercept: InterceptSettings,
    state: StateStore,
    calls: Calls,
    emit: (overrides: ShownOverride[]) => void,
  ) {
    this.#intercept = intercept
    this.#state = state
    this.#calls = calls
    this.#emit = emit
  }

  get handlers(): Handlers<OverrideMethod> {
    return {
      'overrides.list': () => this.#list(),
      'overrides.add': async (draft) => {
        const added = await overrideFrom(draft, this.#calls)
        return this.#change((all) => [added, ...all])
      },
      'overrides.setEnabled': async ({ ids, enabled }) => {
        const spent = (await this.#list())
          .filter(({ hits, times }) => enabled && hits === times)
          .map(({ id }) => id)
        // Hits are counted by id.
        const idFor = (id: string) => (spent.includes(id) ? randomUUID() : id)
        return this.#change((all) =>
          all.map((each) => (ids.includes(each.id) ? { ...each, enabled, id: idFor(each.id) } : each)),
        )
      },
      'overrides.delete': ({ id }) => this.#change((all) => all.filter((each) => each.id !== id)),
    }
  }

  async close(): Promise<void> {
    clearInterval(this.#timer)
    await this.#state.close()
  }

  #change(change: (all: Override[]) => Override[]): Promise<ShownOverride[]> {
    this.#intercept.changeOverrides(change)
    return this.#list()
  }

  /** One at a time, so that an older list is never announced after a newer. */
  #list(): Promise<ShownOverride[]> {
    const listed = this.#turn.then(async () => {
      const all = this.#intercept.overrides()
      const keys = all.map((each) => hitOf(each).key)
      const hits = keys.length > 0 ? await this.#state.readCounters(keys).catch(() => []) : []
      const shown = all.map(({ effect, ...rest }, index) => ({
        ...rest,
        kind: effect.kind,
        detail: detailOf(effect),
        hits: hits[index] ?? 0,
      }))
      if (JSON.stringify(shown) !== this.#announced) this.#emit(shown)
      this.#announced = JSON.stringify(shown)
      return shown
    })
    this.#turn = listed.catch(() => {})
    return listed
  }
}
