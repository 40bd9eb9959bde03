// Replays what Redis sent unasked: each message once the calls before it in the file have been reached.
import type { Reply } from '../../../shared/outgoing/redis.ts'
import { isCut } from '../bytes.ts'
import type { Mocks } from '../tap.ts'
import { usualAnswer } from './chatter.ts'
import type { Call } from './cleaning.ts'
import { Session } from './session.ts'
import { keyword } from './values.ts'

export interface Listener {
  session: Session
  push(items: Reply[]): void
}

function wants({ session }: Listener, { request: { command } }: Call): boolean {
  const kind = keyword(command[0])
  const [, letter] = /^([PS]?)MESSAGE$/.exec(kind) ?? []
  return letter === undefined
    ? kind === 'INVALIDATE' && session.isTracking
    : session.listensTo(letter, command[1])
}

/** Of one service, over all its connections. */
export class Pushes {
  readonly #mocks: Mocks
  readonly #listeners = new Set<Listener>()
  /** Each subscriber makes an entry. The first goes to all of them, and this counts the others still to come. */
  readonly #copies = new Map<string, number>()
  readonly #places = new Map<Call, number>()
  readonly #all: { call: Call; after: number }[] = []
  #next = 0
  #reached = -1
  /** Their time has come, but nobody listens yet. */
  #due: Call[] = []

  constructor(mocks: Mocks, target: string) {
    this.#mocks = mocks
    const fresh = new Session()
    let after = -1
    for (const [place, call] of mocks.entries('redis', target).entries())
      if (call.request.pushed) this.#all.push({ call, after })
      else if (usualAnswer(call.request.command, fresh, {}) === undefined)
        this.#places.set(call, (after = place))
  }

  /** Gives what makes it leave. */
  join(listener: Listener): () => void {
    this.#listeners.add(listener)
    return () => this.#listeners.delete(listener)
  }

  /** After a command was answered, with its entry if it had one. */
  advance(entry: Call | undefined, mayListenAnew: boolean): void {
    this.#reached = Math.max(this.#reached, (entry && this.#places.get(entry)) ?? -1)
    if (mayListenAnew) this.#due = this.#due.filter((call) => !this.#deliver(call))
    for (
      let each = this.#all[this.#next];
      each && each.after <= this.#reached;
      each = this.#all[++this.#next]
    )
      if (!this.#deliver(each.call)) this.#due.push(each.call)
  }

  #deliver(call: Call): boolean {
    const items = [...call.request.command, call.response?.reply ?? null]
    const text = JSON.stringify(items)
    const copies = this.#copies.get(text) ?? 0
    const listeners = copies > 0 ? [] : [...this.#listeners].filter((listener) => wants(listener, call))
    if (copies + listeners.length === 0) return false
    this.#copies.set(text, copies + listeners.length - 1)
    if (isCut(call)) this.#mocks.reject(call, 'the message was too large to record whole')
    else {
      this.#mocks.take(call)
      for (const listener of listeners) listener.push(items)
    }
    return true
  }
}
