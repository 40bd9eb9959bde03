// Counts tool calls by server, a short step at a time, and goes on from where it stopped.
import type { Database } from '../store/database.ts'
import {
  callsAfter,
  callsAmong,
  callsOfServer,
  serverOfSession,
  type CountedCall,
} from '../store/tool-calls.ts'
import { Tally } from './tally.ts'

const STEP_CALLS = 3000

interface ServerCount {
  /** Of every method, to notice when some have been deleted. */
  calls: number
  tools: Map<string, Tally>
}

export class Usage {
  readonly #db: Database
  readonly #servers = new Map<string | null, ServerCount>()
  readonly #bySession = new Map<number, ServerCount>()
  /** Tool calls whose outcome may still change. */
  #open: CountedCall[] = []
  #position = 0

  constructor(db: Database) {
    this.#db = db
  }

  /** Gives whether there is more to count. It starts again if calls of this server have been deleted. */
  step(server: string): boolean {
    return this.#db.read(() => {
      const calls = callsAfter(this.#db, this.#position, STEP_CALLS)
      for (const call of calls) this.#countOf(call.session).calls++
      this.#position = calls.at(-1)?.id ?? this.#position
      const isLast = calls.length < STEP_CALLS
      const open = isLast ? this.#open.splice(0).map(({ id }) => id) : []
      for (const call of [...callsAmong(this.#db, open), ...calls]) this.#add(call)
      if (!isLast) return true
      if ((this.#servers.get(server)?.calls ?? 0) <= callsOfServer(this.#db, server)) return false
      this.#servers.clear()
      this.#bySession.clear()
      this.#open = []
      this.#position = 0
      return true
    })
  }

  /** `open` is how many more calls have no final outcome yet. */
  toolsOf(server: string): { name: string; tally: Tally; open: number }[] {
    const count = this.#servers.get(server)
    const open = new Map<string | null, number>()
    for (const { session, tool } of this.#open)
      if (this.#bySession.get(session) === count) open.set(tool, (open.get(tool) ?? 0) + 1)
    return [...(count?.tools ?? [])].map(([name, tally]) => ({ name, tally, open: open.get(name) ?? 0 }))
  }

  #add(call: CountedCall): void {
    if (call.tool === null) return
    const { tools } = this.#countOf(call.session)
    let tally = tools.get(call.tool)
    if (!tally) tools.set(call.tool, (tally = new Tally()))
    if (call.isOpen) this.#open.push(call)
    else tally.add(call)
  }

  #countOf(session: number): ServerCount {
    let count = this.#bySession.get(session)
    if (count) return count
    const server = serverOfSession(this.#db, session)
    count = this.#servers.get(server) ?? { calls: 0, tools: new Map() }
    this.#servers.set(server, count)
    // A deleted session that still runs comes back with its next frame.
    if (server !== null) this.#bySession.set(session, count)
    return count
  }
}
