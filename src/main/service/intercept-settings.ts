// The app's side of the Intercept file.
import { rmSync, statSync } from 'node:fs'
import { messageOf, UserError } from '../../shared/errors.ts'
import { lateFieldIn } from '../../shared/filter/match.ts'
import { parseFilter } from '../../shared/filter/parse.ts'
import type { Intercept } from '../../shared/holds.ts'
import type { Override } from '../../shared/overrides.ts'
import { interceptFile } from '../policy/files.ts'
import { readIntercept, writeIntercept, type StoredIntercept } from '../policy/intercept-file.ts'
import { isAlive, ownIdentity } from '../system/liveness.ts'
import type { Recorded } from './hold-context.ts'

/** Another app on the same data folder may change the file too. */
const POLL_MS = 1000

const shown = ({ ask, except, breakpoints }: Intercept): Intercept => ({ ask, except, breakpoints })

export function checkFilter(filter: string, of: 'breakpoint' | 'override'): void {
  try {
    const parsed = parseFilter(filter)
    const late = parsed && lateFieldIn(parsed)
    if (late) throw new Error(`"${late}:" matches only calls that have already passed.`)
  } catch (error) {
    throw new UserError(`The ${of} "${filter}" was not set. ${messageOf(error)}`, 'usage')
  }
}

/** For upkeep that nobody asked for. Whoever reads or changes the settings hears what is wrong with the file. */
function quietly(work: () => void): void {
  try {
    work()
  } catch {
    return
  }
}

export class InterceptSettings {
  readonly #home: string
  readonly #store: Recorded
  readonly #emit: (intercept: Intercept) => void
  readonly #timer = setInterval(() => quietly(() => this.#announce()), POLL_MS)
  #announced: string | undefined
  #turn: Promise<unknown> = Promise.resolve()

  constructor(home: string, store: Recorded, emit: (intercept: Intercept) => void) {
    this.#home = home
    this.#store = store
    this.#emit = emit
    quietly(() => {
      const stored = this.#read()
      this.#announced = JSON.stringify(shown(stored))
      if (stored.breakpoints.length === 0 && readIntercept(home).overrides.length === 0) return
      if (!stored.owner || !isAlive(stored.owner, statSync(interceptFile(home)).mtimeMs))
        this.#write({ ...stored, owner: ownIdentity() })
    })
  }

  get(): Intercept {
    return shown(this.#read())
  }

  /** Updates take effect in the order in which they were asked for. */
  update(changes: Partial<Intercept>): Promise<Intercept> {
    for (const { filter } of changes.breakpoints ?? []) checkFilter(filter, 'breakpoint')
    const updated = this.#turn.then(async () => {
      // Where the store cannot tell, no tool counts as read-only, and a person is asked.
      const readOnly = await this.#readOnlyTools().catch(() => ({}))
      const stored = this.#read()
      const { ask = stored.ask, except = stored.except, breakpoints = stored.breakpoints } = changes
      this.#write({ ...stored, ask, except, breakpoints, readOnly, owner: ownIdentity() })
      return this.get()
    })
    this.#turn = updated.catch(() => {})
    return updated
  }

  overrides(): Override[] {
    return this.#read().overrides
  }

  changeOverrides(change: (all: Override[]) => Override[]): void {
    const stored = this.#read()
    this.#write({ ...stored, overrides: change(stored.overrides), owner: ownIdentity() })
  }

  /** Stops the switch from asking about a tool. Gives what takes that back. */
  exempt(server: string, tool: string): () => void {
    const stored = this.#read()
    const tools = new Set(Object.hasOwn(stored.except, server) ? stored.except[server] : []).add(tool)
    this.#write({ ...stored, except: { ...stored.except, [server]: [...tools] } })
    return () => this.#write({ ...this.#read(), except: stored.except })
  }

  /** With no owner, breakpoints let go. Overrides are not kept for the next launch. */
  async close(): Promise<void> {
    clearInterval(this.#timer)
    await this.#turn
    quietly(() => {
      const stored = this.#read()
      if (JSON.stringify(stored.owner) === JSON.stringify(ownIdentity()))
        this.#write({ ...stored, overrides: [], owner: null })
    })
  }

  async #readOnlyTools(): Promise<Record<string, string[]>> {
    const live = (await this.#store['sessions.list']({})).filter(({ ending }) => !ending)
    const entries = [...new Set(live.map(({ name }) => name))].map(async (server) => {
      const tools = await this.#store['tools.list']({ server })
      return [server, tools.filter(({ readOnly }) => readOnly).map(({ name }) => name)] as const
    })
    return Object.fromEntries(await Promise.all(entries))
  }

  #read(): StoredIntercept {
    try {
      const stored = readIntercept(this.#home)
      // Those of an app that was killed must not come back with the next.
      const isOrphaned = stored.overrides.length > 0 && !(stored.owner && isAlive(stored.owner, Date.now()))
      return isOrphaned ? { ...stored, overrides: [] } : stored
    } catch (error) {
      throw new UserError(
        `${interceptFile(this.#home)} cannot be read: ${messageOf(error)}. Correct or delete it.`,
      )
    }
  }

  #write(stored: StoredIntercept): void {
    const except = Object.entries(stored.except).filter(([, tools]) => tools.length > 0)
    const isEmpty =
      stored.ask === 'off' &&
      [stored.breakpoints, stored.overrides, except].every(({ length }) => length === 0)
    if (isEmpty) rmSync(interceptFile(this.#home), { force: true })
    else writeIntercept(this.#home, { ...stored, except: Object.fromEntries(except) })
    this.#announce()
  }

  #announce(): void {
    const intercept = this.get()
    if (JSON.stringify(intercept) !== this.#announced) this.#emit(intercept)
    this.#announced = JSON.stringify(intercept)
  }
}
