// One connection to Redis, made when a command needs it. No command waits for a later one: by then its call
// has been refused, and it would count, or approve, what never ran.
import { createClient } from '@redis/client'
import { codeOf, messageOf, UserError } from '../../shared/errors.ts'
import { REDACTED } from '../../shared/secrets.ts'

const TIMEOUT_MS = 2000
const TOO_LATE = 'ERR the command arrived too late'

// A Redis that was hung still runs what it had been sent, so each script first looks at the time.
const PREAMBLE = `
  local time = redis.call('TIME')
  local now = time[1] * 1000 + math.floor(time[2] / 1000)
  if now > tonumber(table.remove(ARGV)) then return redis.error_reply('${TOO_LATE}') end`

const newClient = (url: string) =>
  createClient({
    url,
    RESP: 2,
    disableOfflineQueue: true,
    disableClientInfo: true,
    maintNotifications: 'disabled',
    socket: { reconnectStrategy: false, connectTimeout: TIMEOUT_MS },
  })

interface Link {
  client: ReturnType<typeof newClient>
  /** Once connected: how far Redis's clock is ahead of `performance.now()`, which nobody sets. */
  clockLead: Promise<number>
}

function connect(dsn: string): Link {
  // Each failure also rejects a command, and is reported there.
  const client = newClient(dsn).on('error', () => {})
  return { client, clockLead: client.connect().then(() => clockLeadOf(client)) }
}

async function clockLeadOf(client: Link['client']): Promise<number> {
  const askedAt = performance.now()
  const [seconds, microseconds] = await client.time()
  return Number(seconds) * 1000 + Number(microseconds) / 1000 - askedAt
}

function inTime<Result>(work: Promise<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    // If it was this process that stalled, the answer may be there to read.
    const giveUp = () => setImmediate(() => reject(new Error(`no answer within ${TIMEOUT_MS / 1000} s`)))
    const timer = setTimeout(giveUp, TIMEOUT_MS)
    work.finally(() => clearTimeout(timer)).then(resolve, reject)
  })
}

export class RedisConnection {
  readonly #dsn: string
  readonly #running = new Set<Promise<unknown>>()
  #link: Link | undefined

  constructor(dsn: string) {
    this.#dsn = dsn.trim()
  }

  /** Runs a Lua script, in which `now` is Redis's time in milliseconds. */
  run<Reply>(script: string, keys: string[], args: (string | number)[] = []): Promise<Reply> {
    const running = this.#evaluate(script, keys, args) as Promise<Reply>
    this.#running.add(running)
    return running.finally(() => this.#running.delete(running))
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#running)
    this.#drop(this.#link)
  }

  async #evaluate(script: string, keys: string[], args: (string | number)[]): Promise<unknown> {
    if (!/^rediss?:\/\/./.test(this.#dsn) || !URL.canParse(this.#dsn))
      throw new UserError('The Redis address must look like redis://[:PASSWORD@]HOST[:PORT][/DB].', 'usage')
    let link = this.#link
    try {
      if (!link?.client.isOpen) link = this.#link = connect(this.#dsn)
      const [{ client, clockLead }, used] = [link, link]
      const deadline = performance.now() + TIMEOUT_MS
      const send = (lead: number) =>
        client.eval(PREAMBLE + script, { keys, arguments: [...args, deadline + lead].map(String) })
      // Refused while there is still time: Redis's clock has been set, or this machine has slept.
      const sendAgain = (error: unknown) => {
        if (!messageOf(error).includes(TOO_LATE) || performance.now() > deadline) throw error
        return (used.clockLead = clockLeadOf(client)).then(send)
      }
      return await inTime(clockLead.then(send).catch(sendAgain))
    } catch (error) {
      this.#drop(link)
      const { host, password } = new URL(this.#dsn)
      const cause = messageOf(error).replace(/\.$/, '') || codeOf(error)
      const safe = password
        ? cause.replaceAll(password, REDACTED).replaceAll(unescape(password), REDACTED)
        : cause
      throw new UserError(`Redis at ${host} cannot be used: ${safe}.`, 'unavailable')
    }
  }

  #drop(link: Link | undefined): void {
    if (link === this.#link) this.#link = undefined
    if (link?.client.isOpen) link.client.destroy()
  }
}
