// A secret that is known by its name in one place is also found where it is repeated without.
import type { FrameKind } from '../../shared/model.ts'
import { MASK, repeatOf, SHORTEST_REPEATED } from '../../shared/secrets.ts'
import type { Database } from '../store/database.ts'
import { exchangeIn, hideSecrets, holdsExchange } from '../store/exchange-text.ts'
import { rawFramesAfter } from '../store/frames.ts'
import { storedSession } from '../store/sessions.ts'
import { clean, secretsIn, type Finder, type Found } from './secrets.ts'

const MOST_SECRETS = 500
const PAGE_FRAMES = 1000

export const literally = (text: string): string => text.replaceAll(/[\\^$.*+?()[\]{}|]/g, '\\$&')

export class KnownSecrets {
  readonly #kinds = new Map<string, string>()
  readonly #most: number
  #pattern: RegExp | undefined

  constructor(most = MOST_SECRETS) {
    this.#most = most
  }

  get isFull(): boolean {
    return this.#kinds.size >= this.#most
  }

  add(secret: string, kind = 'secret'): void {
    const value = repeatOf(secret)
    if (value === undefined || this.isFull || this.#kinds.has(value)) return
    // A copy, since a slice would keep its whole frame in memory.
    this.#kinds.set(Buffer.from(value).toString(), kind)
    this.#pattern = undefined
  }

  learn(text: string): void {
    for (const { start, end, kind } of secretsIn(text)) this.add(text.slice(start, end), kind)
  }

  learnFrame({ kind, body }: { kind: FrameKind; body: Buffer }): void {
    this.learn(body.toString())
    // A tool's result may well repeat what a secret column held.
    const exchange = holdsExchange(kind) ? exchangeIn(body) : undefined
    for (const value of exchange ? hideSecrets(exchange).removed : []) this.add(value)
  }

  learnSession(db: Database, session: string): void {
    const { key } = storedSession(db, session)
    for (let after = 0; !this.isFull;) {
      const { frames, isLast } = rawFramesAfter(db, key, after, PAGE_FRAMES)
      for (const frame of frames) this.learnFrame(frame)
      if (isLast) return
      after = frames.at(-1)?.id ?? after
    }
  }

  /** Likely secrets, and repeats of the known ones. */
  readonly find: Finder = (text) => {
    const found = secretsIn(text)
    if (this.#kinds.size === 0) return found
    const values = () => [...this.#kinds.keys()].toSorted((a, b) => b.length - a.length)
    this.#pattern ??= new RegExp(values().map(literally).join('|'), 'g')
    for (const { index, 0: value } of text.matchAll(this.#pattern))
      found.push({ start: index, end: index + value.length, kind: this.#kinds.get(value) ?? 'secret' })
    return found
  }

  /** With `REDACTED` for each. Valid JSON stays valid. */
  readonly without = (text: string): string => clean(text, this.find).text

  /** With `MASK` for each, as a terminal shows it. */
  readonly masked = (text: string): string =>
    clean(text, (part) => this.find(part).map((found): Found => ({ standIn: MASK, ...found }))).text

  /** For a text that was stored cut short, and so may end in the start of one. */
  completed(text: string): string {
    for (const value of this.#kinds.keys()) {
      const start = text.lastIndexOf(value.slice(0, SHORTEST_REPEATED))
      if (start >= 0 && value.startsWith(text.slice(start))) return text.slice(0, start) + value
    }
    return text
  }
}
