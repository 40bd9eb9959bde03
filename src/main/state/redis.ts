// Each method is one Lua script, which Redis runs with nothing in between. Lifetimes are sent as durations,
// since the machines of a team do not share a clock.
import { RedisConnection } from './redis-connection.ts'
import type { Collection, Reservation, StateStore } from './state-store.ts'

/** A machine whose clock is behind must still find the count of its window. */
const COUNTER_GRACE_MS = 5 * 60_000

const READ_COUNTERS = `
  local values = {}
  for i, key in ipairs(KEYS) do values[i] = redis.call('GET', key) or '0' end
  return values`

const RESERVE = `
  local totals = {}
  for i, key in ipairs(KEYS) do
    totals[key] = (totals[key] or tonumber(redis.call('GET', key) or '0')) + tonumber(ARGV[3 * i - 2])
    if not (totals[key] <= tonumber(ARGV[3 * i - 1])) then return i - 1 end
  end
  for i, key in ipairs(KEYS) do
    redis.call('SET', key, string.format('%.17g', totals[key]), 'PX', ARGV[3 * i])
  end
  return -1`

const RELEASE = `
  for i, key in ipairs(KEYS) do
    local life = redis.call('PTTL', key)
    if life > 0 then
      local rest = math.max(0, tonumber(redis.call('GET', key)) - tonumber(ARGV[i]))
      redis.call('SET', key, string.format('%.17g', rest), 'PX', life)
    end
  end`

const GET = `
  return redis.call('GET', KEYS[1])`

// A text comes behind one character, so that the empty text stands for null.
const SWAP = `
  local record, index, revision = KEYS[1], KEYS[2], KEYS[3]
  local found, life = redis.call('GET', record), tonumber(ARGV[3])
  if (found and '=' .. found or '') ~= ARGV[1] then return 0 end
  if ARGV[2] == '' or life <= 0 then
    redis.call('DEL', record)
    redis.call('ZREM', index, record)
  else
    redis.call('SET', record, string.sub(ARGV[2], 2), 'PX', ARGV[3])
    redis.call('ZADD', index, now + life, record)
    if redis.call('PTTL', index) < life then redis.call('PEXPIRE', index, ARGV[3]) end
  end
  redis.call('ZREMRANGEBYSCORE', index, '-inf', now - 1000)
  redis.call('INCR', revision)
  return 1`

const LIST = `
  local values = {}
  for _, record in ipairs(redis.call('ZRANGE', KEYS[1], 0, -1)) do
    values[#values + 1] = redis.call('GET', record) or nil
  end
  return values`

const marked = (text: string | null) => (text === null ? '' : `=${text}`)
const lifeUntil = (time: number) =>
  Math.min(Math.max(Math.ceil(time - Date.now()), 0), Number.MAX_SAFE_INTEGER)

export class RedisState implements StateStore {
  readonly backend = 'redis'
  readonly #redis: RedisConnection
  readonly #prefix: string

  constructor(dsn: string, prefix: string) {
    this.#redis = new RedisConnection(dsn)
    this.#prefix = prefix
  }

  async readCounters(keys: string[]): Promise<number[]> {
    const names = keys.map((key) => this.#key('counter', key))
    return (await this.#redis.run<string[]>(READ_COUNTERS, names)).map(Number)
  }

  reserve(reservations: Reservation[]): Promise<number> {
    return this.#redis.run(
      RESERVE,
      reservations.map(({ key }) => this.#key('counter', key)),
      reservations.flatMap(({ amount, limit, expiresAt }) => [
        amount,
        limit,
        lifeUntil(expiresAt) + COUNTER_GRACE_MS,
      ]),
    )
  }

  async release(reservations: Reservation[]): Promise<void> {
    await this.#redis.run(
      RELEASE,
      reservations.map(({ key }) => this.#key('counter', key)),
      reservations.map(({ amount }) => amount),
    )
  }

  get(collection: Collection, key: string): Promise<string | null> {
    return this.#redis.run(GET, [this.#key(collection, key)])
  }

  async swap(
    collection: Collection,
    key: string,
    expected: string | null,
    value: string | null,
    expiresAt: number,
  ) {
    const keys = [
      this.#key(collection, key),
      this.#key('index', collection),
      this.#key('revision', collection),
    ]
    return (await this.#redis.run(SWAP, keys, [marked(expected), marked(value), lifeUntil(expiresAt)])) === 1
  }

  list(collection: Collection): Promise<string[]> {
    return this.#redis.run(LIST, [this.#key('index', collection)])
  }

  async revision(collection: Collection): Promise<number> {
    return Number(await this.#redis.run(GET, [this.#key('revision', collection)]))
  }

  close(): Promise<void> {
    return this.#redis.close()
  }

  #key(kind: Collection | 'counter' | 'index' | 'revision', name: string): string {
    return `${this.#prefix}sluice:${kind}:${name}`
  }
}
