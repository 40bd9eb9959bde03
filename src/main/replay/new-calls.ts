// Finds the calls that a replay made in the store, by the ids that they were sent under.
import { readFrame } from '../protocol/message.ts'
import type { Database } from '../store/database.ts'

export class NewCalls {
  readonly #byId = new Map<string, number>()
  #lastFrame: number

  /** Make it before the first is sent. */
  constructor(db: Database) {
    this.#lastFrame = db.number('SELECT last_frame FROM counters')
  }

  find(db: Database, session: string, rpcId: string): number | null {
    const frames = this.#byId.has(rpcId)
      ? []
      : db.all<{ id: number; call: number; body: Buffer }>(
          `SELECT id, call, body FROM frames WHERE session = (SELECT key FROM sessions WHERE id = ?) AND id > ?
           AND kind = 'request' AND origin != 'server' ORDER BY id`,
          session,
          this.#lastFrame,
        )
    for (const { id, call, body } of frames) {
      const request = readFrame(body.toString())
      if (request.kind === 'request') this.#byId.set(request.id, call)
      this.#lastFrame = id
    }
    return this.#byId.get(rpcId) ?? null
  }
}
