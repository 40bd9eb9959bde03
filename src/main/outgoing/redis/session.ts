// What Redis remembers of one connection.
import type { Bytes } from '../../../shared/outgoing/bytes.ts'
import type { RedisRequest, Reply } from '../../../shared/outgoing/redis.ts'
import { MOST_KEPT_BYTES } from '../bytes.ts'
import type { Frame } from './reader.ts'
import { keyword, verbOf, type Command } from './values.ts'
import type { Version } from './writer.ts'

const SUBSCRIPTION = /^([PS]?)(UN)?SUBSCRIBE$/
const NEVER_QUEUED = new Set(['EXEC', 'DISCARD', 'MULTI', 'WATCH', 'QUIT', 'RESET'])

export const changesSubscriptions = (command: Command): boolean => SUBSCRIPTION.test(verbOf(command))

/** `CLIENT REPLY`, which is followed as commands are sent, since no reply confirms it. */
export class Muting {
  #mode = 'ON'

  isAnswered(command: Command): boolean {
    const verb = verbOf(command)
    const asked = verb === 'RESET' ? 'ON' : verb === 'CLIENT REPLY' ? keyword(command[2]) : ''
    if (/^(?:ON|OFF|SKIP)$/.test(asked)) {
      if (asked !== 'SKIP' || this.#mode !== 'OFF') this.#mode = asked
      return asked === 'ON'
    }
    const mode = this.#mode
    if (mode === 'SKIP') this.#mode = 'ON'
    return mode === 'ON'
  }
}

export class Session {
  version: Version = 2
  database = 0
  isMonitor = false
  isTracking = false
  /** Between `MULTI` and its end. */
  #transaction?: { queued: Command[]; bytes: number; isCut: boolean }
  /** By the letter before `SUBSCRIBE`, and then by the channel as JSON. */
  readonly #subscriptions = new Map(['', 'P', 'S'].map((kind) => [kind, new Map<string, Bytes>()]))

  get isInTransaction(): boolean {
    return this.#transaction !== undefined
  }

  get isSubscriber(): boolean {
    return [...this.#subscriptions.values()].some(({ size }) => size > 0)
  }

  listensTo(kind: string, channel: Bytes | undefined): boolean {
    return this.#subscriptions.get(kind)?.has(JSON.stringify(channel)) ?? false
  }

  queues(command: Command): boolean {
    return this.isInTransaction && !NEVER_QUEUED.has(verbOf(command))
  }

  requestFor(command: Command, cut?: Frame['cutFromBytes']): RedisRequest {
    const transaction = verbOf(command) === 'EXEC' ? this.#transaction : undefined
    const cutFromBytes = transaction?.isCut ? transaction.bytes : cut
    return {
      command,
      ...(this.database !== 0 && { database: this.database }),
      ...(transaction && { queued: transaction.queued }),
      ...(this.queues(command) && { inTransaction: true }),
      ...(cutFromBytes !== undefined && { cutFromBytes }),
    }
  }

  /** Follows a `SUBSCRIBE` or one of its kin, and gives what Redis confirms it with. */
  subscribe(command: Command): Reply[][] {
    const [verb = '', kind = '', leaves] = SUBSCRIPTION.exec(verbOf(command)) ?? []
    const own = this.#subscriptions.get(kind) ?? new Map<string, Bytes>()
    const count = () =>
      (kind === 'S' ? ['S'] : ['', 'P']).reduce(
        (sum, each) => sum + (this.#subscriptions.get(each)?.size ?? 0),
        0,
      )
    const channels = command.length > 1 ? command.slice(1) : [...own.values()]
    if (channels.length === 0) return [[verb.toLowerCase(), null, count()]]
    return channels.map((channel) => {
      if (leaves) own.delete(JSON.stringify(channel))
      else own.set(JSON.stringify(channel), channel)
      return [verb.toLowerCase(), channel, count()]
    })
  }

  /** Follows any other command, once it has been answered. */
  follow(command: Command, outcome: { failed: boolean; ran?: boolean; cutFromBytes?: number }): void {
    const verb = verbOf(command)
    const transaction = this.#transaction
    if (transaction && this.queues(command)) {
      transaction.bytes += outcome.cutFromBytes ?? JSON.stringify(command).length
      transaction.isCut ||= transaction.bytes > MOST_KEPT_BYTES || outcome.cutFromBytes !== undefined
      if (!transaction.isCut) transaction.queued.push(command)
    } else if (verb === 'EXEC' || verb === 'DISCARD') {
      this.#transaction = undefined
      if (outcome.ran) for (const each of transaction?.queued ?? []) this.#change(each)
    } else if (!outcome.failed) this.#change(command)
  }

  #change(command: Command): void {
    const [verb, argument] = [verbOf(command), keyword(command[1])]
    if (verb === 'MULTI') this.#transaction ??= { queued: [], bytes: 0, isCut: false }
    else if (verb === 'SELECT' && /^\d{1,9}$/.test(argument)) this.database = Number(argument)
    else if (verb === 'HELLO' && argument) this.version = argument === '3' ? 3 : 2
    else if (verb === 'MONITOR') this.isMonitor = true
    else if (verb === 'CLIENT TRACKING') this.isTracking = keyword(command[2]) === 'ON'
    else if (verb === 'RESET') {
      Object.assign(this, { version: 2, database: 0, isMonitor: false, isTracking: false })
      this.#transaction = undefined
      for (const channels of this.#subscriptions.values()) channels.clear()
    }
  }
}
