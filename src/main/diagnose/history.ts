// Reads a session's frames and HTTP exchanges as one run of events, in the order in which they happened.
import type { Database } from '../store/database.ts'
import { exchangesFrom, type NumberedExchange } from '../store/exchanges.ts'
import { rawFramesAfter, type RawFrame } from '../store/frames.ts'
import type { HttpPhase } from './check.ts'

const STEP_FRAMES = 200

export type Happening =
  { at: number; frame: RawFrame } | { at: number; phase: HttpPhase; exchange: NumberedExchange }

const PHASES: HttpPhase[] = ['request', 'response', 'end']

function timeOf(phase: HttpPhase, { startedAt, firstByteMs, durationMs }: NumberedExchange): number | null {
  const offset = phase === 'request' ? 0 : phase === 'response' ? firstByteMs : durationMs
  return offset === null ? null : startedAt + offset
}

export class History {
  readonly #db: Database
  readonly #session: number
  /** How many phases of each unended exchange have been given. */
  readonly #open = new Map<number, number>()
  #lastFrame = 0
  #lastExchange = -1

  constructor(db: Database, session: number) {
    this.#db = db
    this.#session = session
  }

  /** The next few events, and whether they are the last so far. */
  next(): { happenings: Happening[]; isLast: boolean } {
    const { frames, isLast } = rawFramesAfter(this.#db, this.#session, this.#lastFrame, STEP_FRAMES)
    this.#lastFrame = frames.at(-1)?.id ?? this.#lastFrame
    const http = this.#httpUntil(isLast ? Infinity : (frames.at(-1)?.at ?? 0))
    const happenings: Happening[] = []
    let given = 0
    // Frames keep their own order even if the clock jumped between them.
    for (const frame of frames) {
      for (let early = http[given]; early && early.at < frame.at; early = http[++given])
        happenings.push(early)
      happenings.push({ at: frame.at, frame })
    }
    return { happenings: [...happenings, ...http.slice(given)], isLast }
  }

  #httpUntil(until: number): Happening[] {
    const happenings: Happening[] = []
    const wanted = { open: [...this.#open.keys()], after: this.#lastExchange, throughFrame: this.#lastFrame }
    for (const exchange of exchangesFrom(this.#db, this.#session, wanted)) {
      this.#lastExchange = Math.max(this.#lastExchange, exchange.number)
      let given = this.#open.get(exchange.number) ?? 0
      for (const phase of PHASES.slice(given)) {
        const at = timeOf(phase, exchange)
        if (at === null) continue
        if (at > until) break
        happenings.push({ at, phase, exchange })
        given = PHASES.indexOf(phase) + 1
      }
      if (given === PHASES.length) this.#open.delete(exchange.number)
      else this.#open.set(exchange.number, given)
    }
    return happenings.toSorted((a, b) => a.at - b.at)
  }
}
