// A proxy that passed the handshake or the tool list unread cannot say who calls, or what the tool is for.
// The store has read both.
import type { Handlers } from '../../shared/api.ts'
import type { Hold } from '../../shared/holds.ts'
import type { ToolInfo } from '../../shared/policies.ts'

export type Recorded = Handlers<'sessions.list' | 'sessions.get' | 'tools.list'>

const FIRST_RETRY_MS = 250
const LAST_RETRY_MS = 10_000

interface Known {
  client: string | null
  tools: ToolInfo[]
}

const isToolCall = (hold: Hold) => hold.method === 'tools/call'
const isWhole = (hold: Hold) =>
  hold.client !== null && (!isToolCall(hold) || (hold.description !== null && hold.inputSchema !== null))

export class HoldContext {
  readonly #store: Recorded
  readonly #onChange: () => void
  /** By session. */
  readonly #known = new Map<string, Known>()
  /** The sessions, and the waiting holds, that have been looked up. */
  readonly #asked = new Set<string>()
  #current: Hold[] = []

  constructor(store: Recorded, onChange: () => void) {
    this.#store = store
    this.#onChange = onChange
  }

  /** With what is known now. */
  fill<Kind extends Hold>(hold: Kind): Kind {
    const known = this.#known.get(hold.session)
    const tool = isToolCall(hold) ? known?.tools.find(({ name }) => name === hold.tool) : undefined
    return {
      ...hold,
      client: hold.client ?? known?.client ?? null,
      description: hold.description ?? tool?.description ?? null,
      inputSchema: hold.inputSchema ?? tool?.inputSchema ?? null,
    }
  }

  /** With what the store knows. Never rejects. */
  async complete(hold: Hold): Promise<Hold> {
    if (isWhole(hold)) return hold
    const { session, server } = hold
    const [detail, tools] = await Promise.allSettled([
      this.#store['sessions.get']({ id: session }),
      this.#store['tools.list']({ server, session }),
    ])
    const before = this.#known.get(session)
    this.#known.set(session, {
      client: detail.status === 'fulfilled' ? detail.value.client : (before?.client ?? null),
      tools: tools.status === 'fulfilled' ? tools.value : (before?.tools ?? []),
    })
    this.#onChange()
    return this.fill(hold)
  }

  /** Looks up, in the background, what these holds lack, and forgets all others. */
  follow(holds: Hold[]): void {
    this.#current = holds
    const inUse = new Set(holds.flatMap(({ id, session }) => [id, session]))
    for (const keys of [this.#asked, this.#known])
      for (const key of keys.keys()) if (!inUse.has(key)) keys.delete(key)
    for (const hold of holds) {
      if (isWhole(hold) || this.#asked.has(hold.status === 'pending' ? hold.id : hold.session)) continue
      this.#asked.add(hold.id).add(hold.session)
      void this.#pursue(hold, FIRST_RETRY_MS)
    }
  }

  /** A hold can be here before its session has been ingested. */
  async #pursue(hold: Hold, delay: number): Promise<void> {
    if (isWhole(await this.complete(hold))) return
    setTimeout(() => {
      const stillWaits = this.#current.some(({ id, status }) => id === hold.id && status === 'pending')
      if (stillWaits) void this.#pursue(hold, Math.min(2 * delay, LAST_RETRY_MS))
    }, delay).unref()
  }
}
