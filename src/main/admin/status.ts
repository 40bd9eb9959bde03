// What the events files say about the proxies of this machine.
import { createReadStream, statSync } from 'node:fs'
import { createInterface } from 'node:readline'
import { messageOf } from '../../shared/errors.ts'
import { isObject, tryParse, type JsonObject } from '../../shared/json-text.ts'
import { eventFiles } from '../policy/events.ts'
import { isAlive, type ProcessIdentity } from '../system/liveness.ts'

const RATE_MINUTES = 5
const TOP = 10

export interface Instance {
  id: string
  server: string | null
  pid: number | null
  backend: string | null
  failMode: string | null
  alive: boolean
  lastSeen: number
}

export interface Denial {
  at: number
  server: string | null
  tool: string | null
  rule: string
}

export interface Status {
  /** Those alive first, then by when they were last seen. */
  instances: Instance[]
  totals: {
    calls: number
    allowed: number
    denied: number
    reused: number
    shadowDenied: number
    deniedShare: number
    callsPerMinute: number
  }
  denyRules: { rule: string; count: number }[]
  /** Newest first. */
  denials: Denial[]
}

const RESULTS = new Map<unknown, 'allowed' | 'denied' | 'reused' | 'shadowDenied'>([
  ['allowed', 'allowed'],
  ['denied', 'denied'],
  ['idempotent_reuse', 'reused'],
  ['shadow_denied', 'shadowDenied'],
])
const TYPES = new Set<unknown>(['startup', 'tool_call', 'config_reload', 'heartbeat', 'spend', 'shutdown'])

const textOf = (value: unknown) => (typeof value === 'string' && value !== '' ? value : null)

function identityOf({ identity, pid }: JsonObject): ProcessIdentity | undefined {
  if (typeof pid !== 'number' || !Number.isInteger(pid) || pid <= 0) return undefined
  return isObject(identity) && identity.pid === pid ? (identity as unknown as ProcessIdentity) : { pid }
}

class Tally {
  readonly #instances = new Map<string, Instance>()
  /** Of the instances that have started and not shut down. */
  readonly #running = new Map<string, ProcessIdentity | undefined>()
  readonly #counts = { calls: 0, allowed: 0, denied: 0, reused: 0, shadowDenied: 0 }
  readonly #rules = new Map<string, number>()
  readonly #recentSince = Date.now() - RATE_MINUTES * 60_000
  #recent = 0
  #denials: Denial[] = []

  /** Passes over what is torn, or no event of ours. */
  add(event: unknown): void {
    if (!isObject(event) || !TYPES.has(event.type)) return
    const [id, at] = [textOf(event.instance), Date.parse(textOf(event.ts) ?? '')]
    if (id === null || Number.isNaN(at)) return
    const instance = this.#instances.get(id) ?? {
      id,
      server: null,
      pid: null,
      backend: null,
      failMode: null,
      alive: false,
      lastSeen: at,
    }
    this.#instances.set(id, instance)
    instance.lastSeen = Math.max(instance.lastSeen, at)
    instance.server ??= textOf(event.server)
    if (event.type === 'tool_call') this.#addCall(event, at)
    else if (event.type === 'shutdown') this.#running.delete(id)
    else if (event.type === 'startup') {
      const identity = identityOf(event)
      this.#running.set(id, identity)
      instance.pid = identity?.pid ?? null
      instance.backend = textOf(event.state_backend)
      instance.failMode = textOf(event.fail_mode)
    }
  }

  get status(): Status {
    const instances = [...this.#instances.values()].map((instance) => {
      const identity = this.#running.get(instance.id)
      return { ...instance, alive: identity !== undefined && isAlive(identity, instance.lastSeen) }
    })
    const { calls, denied } = this.#counts
    return {
      instances: instances.toSorted((a, b) => Number(b.alive) - Number(a.alive) || b.lastSeen - a.lastSeen),
      totals: {
        ...this.#counts,
        deniedShare: calls && denied / calls,
        callsPerMinute: this.#recent / RATE_MINUTES,
      },
      denyRules: [...this.#rules]
        .map(([rule, count]) => ({ rule, count }))
        .toSorted((a, b) => b.count - a.count || a.rule.localeCompare(b.rule))
        .slice(0, TOP),
      denials: this.#denials,
    }
  }

  #addCall(event: JsonObject, at: number): void {
    const result = RESULTS.get(event.result)
    if (!result) return
    this.#counts.calls++
    this.#counts[result]++
    if (at >= this.#recentSince) this.#recent++
    if (result !== 'denied') return
    const rule = textOf(event.rule) ?? '(no rule)'
    this.#rules.set(rule, (this.#rules.get(rule) ?? 0) + 1)
    const denial = { at, server: textOf(event.server), tool: textOf(event.tool), rule }
    this.#denials = [denial, ...this.#denials].toSorted((a, b) => b.at - a.at).slice(0, TOP)
  }
}

export async function readStatus(home: string, warn: (message: string) => void): Promise<Status> {
  const tally = new Tally()
  for (const file of eventFiles(home)) {
    if (!statSync(file, { throwIfNoEntry: false })?.isFile()) continue
    try {
      for await (const line of createInterface(createReadStream(file))) tally.add(tryParse(line))
    } catch (error) {
      warn(`${file} was left out: ${messageOf(error)}.`)
    }
  }
  return tally.status
}
