// Finds the entry for each call of one run, and keeps count.
import { distance } from 'fastest-levenshtein'
import { formatBytes } from '../../../shared/format.ts'
import type { Exchange } from '../../../shared/outgoing/exchange.ts'
import { labelOf } from '../../../shared/outgoing/labels.ts'
import { targetOf, type Protocol, type TcpService } from '../../../shared/outgoing/protocols.ts'
import { isCut, MOST_KEPT_BYTES } from '../bytes.ts'
import { keyOf, withoutSecrets } from '../dialects.ts'
import type { Facts, Mocks } from '../tap.ts'
import type { OutgoingMock } from './file.ts'

const MOST_MISSES = 100
/** Bounds on the search for the nearest entry, for which the program waits. */
const MOST_COMPARED = 2000
const COMPARED_CHARACTERS = 400
const CONTEXT_CHARACTERS = 30
const CUT = `it was too large to record whole (over ${formatBytes(MOST_KEPT_BYTES)}, or nested too deeply)`

export interface Miss {
  protocol: Protocol
  call: string
  times: number
  /** Why its entry could not be used, or why it could not be sent on. */
  reason?: string
  /** `difference` shows where the two part, if their labels do not. */
  nearest: { call: string; line: number; difference?: string } | null
}

interface Entry {
  exchange: Exchange
  key: string
  line: number
}

/** The entries that can answer for one service. */
interface Shelf {
  all: Entry[]
  byKey: Map<string, { entries: Entry[]; turn: number }>
}

function sharedLength(a: string, b: string): number {
  let length = 0
  while (length < a.length && a[length] === b[length]) length++
  return length
}

/** From where they part, since long keys tend to begin alike. */
function gapBetween(a: string, b: string): number {
  const from = sharedLength(a, b)
  const rest = (text: string) => text.slice(from, from + COMPARED_CHARACTERS)
  return distance(rest(a), rest(b)) / (from + Math.max(rest(a).length, rest(b).length, 1))
}

function differenceOf(sent: string, recorded: string): string {
  const at = sharedLength(sent, recorded)
  const near = (text: string) =>
    `…${text.slice(Math.max(0, at - CONTEXT_CHARACTERS), at + CONTEXT_CHARACTERS)}…`
  return `sent ${near(sent)} but recorded ${near(recorded)}`
}

function unusable(miss: Miss, why: string): string {
  miss.reason = `It cannot be replayed: ${why}.`
  return `Sluice: The call ${miss.call} cannot be replayed: ${why}.`
}

export class Book implements Mocks {
  readonly fallsBack: boolean
  replayed = 0
  missed = 0
  /** Of the misses, those that were not sent on although the mock falls back. */
  stranded = 0
  /** The first distinct ones. */
  readonly misses = new Map<string, Miss>()
  readonly #mock: OutgoingMock
  readonly #entries: Entry[]
  readonly #shelves = new Map<string, Shelf>()
  readonly #timesTaken = new Map<Exchange, number>()

  constructor(mock: OutgoingMock, lines: number[], fallsBack: boolean) {
    this.fallsBack = fallsBack
    this.#mock = mock
    this.#entries = mock.calls.map((exchange, index) => ({
      exchange,
      key: keyOf(exchange),
      line: lines[index] ?? 0,
    }))
  }

  take<Of extends Protocol>(call: Exchange<Of>): Exchange<Of> | undefined {
    const group = this.#shelfFor(call.protocol, call.target).byKey.get(keyOf(call))
    const entry = group?.entries[Math.min(group.turn++, group.entries.length - 1)]?.exchange
    if (!entry || isCut(entry) || isCut(call)) return undefined
    this.#countTaken(entry, 1)
    return entry as Exchange<Of>
  }

  miss(call: Exchange): string {
    const key = keyOf(call)
    const miss = this.#countMissed(call, key)
    const alike = this.#shelfFor(call.protocol, call.target).byKey.get(key)?.entries ?? []
    if (isCut(call) || alike.some(({ exchange }) => isCut(exchange))) return unusable(miss, CUT)
    const nearest = miss.nearest ? ` The nearest is on line ${miss.nearest.line}: ${miss.nearest.call}` : ''
    return `Sluice: The mock has no entry for ${miss.call}.${nearest}`
  }

  strand(call: Exchange, why: string): void {
    this.stranded++
    const miss = this.misses.get(`${call.protocol} ${keyOf(call)}`)
    if (miss) miss.reason = why
  }

  reject(entry: Exchange, why: string): string {
    if (this.#timesTaken.get(entry)) this.#countTaken(entry, -1)
    if (this.fallsBack) this.stranded++
    return unusable(this.#countMissed(entry, keyOf(entry)), why)
  }

  entries<Of extends Protocol>(protocol: Of, target: string): Exchange<Of>[] {
    return this.#shelfFor(protocol, target).all.map(({ exchange }) => exchange as Exchange<Of>)
  }

  factsOf(service: TcpService): Facts {
    const alike = this.#mock.services.filter(({ protocol }) => protocol === service.protocol)
    return (alike.find((each) => targetOf(each) === targetOf(service)) ?? alike[0])?.facts ?? {}
  }

  #countTaken(entry: Exchange, times: number): void {
    this.replayed += times
    this.#timesTaken.set(entry, (this.#timesTaken.get(entry) ?? 0) + times)
  }

  #countMissed(call: Exchange, key: string): Miss {
    const miss = this.misses.get(`${call.protocol} ${key}`) ?? this.#newMiss(call, key)
    this.missed++
    miss.times++
    return miss
  }

  /** A database may have moved since it was recorded, and a URL is part of its call's key. */
  #shelfFor(protocol: Protocol, target: string): Shelf {
    const name = protocol === 'http' || protocol === 'grpc' ? protocol : `${protocol} ${target}`
    let shelf = this.#shelves.get(name)
    if (shelf) return shelf
    const alike = this.#entries.filter(({ exchange }) => exchange.protocol === protocol)
    const own = name === protocol ? [] : alike.filter(({ exchange }) => exchange.target === target)
    shelf = { all: own.length > 0 ? own : alike, byKey: new Map() }
    for (const entry of shelf.all) {
      const group = shelf.byKey.get(entry.key) ?? { entries: [], turn: 0 }
      group.entries.push(entry)
      shelf.byKey.set(entry.key, group)
    }
    this.#shelves.set(name, shelf)
    return shelf
  }

  #newMiss(call: Exchange, key: string): Miss {
    const miss: Miss = {
      protocol: call.protocol,
      call: labelOf(withoutSecrets(call)),
      times: 0,
      nearest: null,
    }
    if (this.misses.size === MOST_MISSES) return miss
    this.misses.set(`${call.protocol} ${key}`, miss)
    const [nearest] = [...this.#shelfFor(call.protocol, call.target).byKey.values()]
      .slice(0, MOST_COMPARED)
      .flatMap(({ entries: [entry] }) => (entry ? { ...entry, gap: gapBetween(key, entry.key) } : []))
      .toSorted((a, b) => a.gap - b.gap)
    if (!nearest) return miss
    const label = labelOf(withoutSecrets(nearest.exchange))
    const difference = label === miss.call && key !== nearest.key ? differenceOf(key, nearest.key) : undefined
    miss.nearest = { call: label, line: nearest.line, difference }
    return miss
  }
}
