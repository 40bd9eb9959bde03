// One server as one client of the gateway sees it.
import type { Item } from '../../../shared/catalogue.ts'
import { textAt } from '../../../shared/json-text.ts'
import { luaNames } from '../../../shared/lua-names.ts'
import type { Backend, Caller, Outcome } from '../servers/backend.ts'
import { withOuterUris } from './addresses.ts'

export interface Tool extends Item {
  luaName: string
}

export interface Asker extends Caller {
  /** The lowest level of log message that the client wants, if it has said. */
  logLevel: string | undefined
}

export class Member {
  readonly name: string
  readonly luaName: string
  readonly backend: Backend
  #named: { items: Item[]; tools: Tool[] } | undefined
  #logLevel: string | undefined

  constructor(backend: Backend, luaName: string) {
    this.name = backend.name
    this.luaName = luaName
    this.backend = backend
  }

  async tools(signal?: AbortSignal): Promise<Tool[]> {
    const items = await this.backend.list('tools', signal)
    if (this.#named?.items !== items) {
      const names = luaNames(items.map(({ name }) => name))
      this.#named = { items, tools: items.map((item) => ({ ...item, luaName: names.get(item.name) ?? '' })) }
    }
    return this.#named.tools
  }

  async declares(capability: string, signal: AbortSignal): Promise<boolean> {
    return textAt((await this.backend.about(signal)).capabilities, [capability]) !== undefined
  }

  async request(method: string, params: string, asker: Asker): Promise<Outcome> {
    if (asker.logLevel !== undefined && asker.logLevel !== this.#logLevel) await this.#setLevel(asker)
    const outcome = await this.backend.request(method, params, asker)
    return 'error' in outcome ? outcome : { result: withOuterUris(method, outcome.result, this.name) }
  }

  /** Told only when it is used, so that setting a level starts no server. */
  async #setLevel(asker: Asker): Promise<void> {
    if (!(await this.declares('logging', asker.signal).catch(() => false))) return
    if (asker.logLevel === this.#logLevel) return
    this.#logLevel = asker.logLevel
    const params = JSON.stringify({ level: asker.logLevel })
    // The call does not wait for the answer: the gateway filters by level too.
    this.backend.request('logging/setLevel', params, { ...asker, onProgress: undefined }).catch(() => {})
  }
}

/** The server with the longest prefix that `name` has, and the rest of the name. */
export function ownerOf(
  members: Member[],
  name: string,
  prefixOf: (server: string) => string,
): { member: Member; inner: string } | undefined {
  return members
    .filter((member) => name.startsWith(prefixOf(member.name)))
    .map((member) => ({ member, inner: name.slice(prefixOf(member.name).length) }))
    .toSorted((a, b) => a.inner.length - b.inner.length)[0]
}
