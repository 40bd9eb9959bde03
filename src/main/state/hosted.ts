// The SQLite backend in a child process, for a process that may not load SQLite itself. See `host.ts`.
import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process'
import { createInterface } from 'node:readline'
import { messageOf, UserError } from '../../shared/errors.ts'
import { isObject, tryParse } from '../../shared/json-text.ts'
import { relayedStore, type StateMethod } from './relayed.ts'
import type { StateStore } from './state-store.ts'

export interface HostRequest {
  id: number
  method: StateMethod
  args: unknown[]
  /** Its caller is about to give up, so it must not begin any later. */
  startBy: number
}
export type HostReply = { id: number; result?: unknown; error?: string }

const START_MS = 8000
/** Beyond that, long enough for the host to wait out a lock. */
const TIMEOUT_MS = START_MS + 6000

/** JSON would turn an endless limit into null. */
const finite = (_key: string, value: unknown) => (value === Infinity ? Number.MAX_VALUE : value)

/** Node's reader of lines ends one at U+2028 and U+2029 too. */
export const toLine = (message: HostRequest | HostReply): string =>
  JSON.stringify(message, finite).replaceAll('\u2028', '\\u2028').replaceAll('\u2029', '\\u2029') + '\n'

/** One run of the child. */
class Host {
  readonly ended: Promise<void>
  readonly #child: ChildProcessWithoutNullStreams
  readonly #waiting = new Map<number, (reply: HostReply) => void>()
  #lastId = 0
  #hasAnswered = false
  #lastWords = ''
  isOver = false

  constructor(args: string[], env: Record<string, string>) {
    const child = spawn(process.execPath, args, { env: { ...process.env, ...env }, windowsHide: true })
    this.#child = child
    this.ended = new Promise<string>((resolve) => {
      child.on('error', (error) => resolve(messageOf(error)))
      child.on('close', (code, signal) => resolve(this.#lastWords || (signal ?? `exit code ${code}`)))
    }).then((cause) => this.#end(`stopped (${cause})`))
    child.stdin.on('error', () => {})
    createInterface(child.stderr).on('line', (line) => (this.#lastWords = line))
    createInterface(child.stdout).on('line', (line) => {
      const reply = tryParse(line)
      this.#hasAnswered = true
      if (isObject(reply)) this.#waiting.get(Number(reply.id))?.(reply as HostReply)
    })
  }

  call(method: StateMethod, args: unknown[]): Promise<unknown> {
    const request: HostRequest = { id: ++this.#lastId, method, args, startBy: Date.now() + START_MS }
    const { id } = request
    return new Promise((resolve, reject) => {
      const settle = ({ result, error }: HostReply) => {
        clearTimeout(timer)
        this.#waiting.delete(id)
        if (error === undefined) resolve(result)
        else reject(new UserError(error, 'unavailable'))
      }
      const timer = setTimeout(() => {
        if (this.#hasAnswered) return this.#end('does not answer')
        // It may be fetching a newer Node, which must be allowed to finish.
        settle({
          id,
          error: `The process that keeps the state has not started yet. ${this.#lastWords}`.trim(),
        })
      }, TIMEOUT_MS)
      this.#waiting.set(id, settle)
      this.#child.stdin.write(toLine(request))
    })
  }

  async close(): Promise<void> {
    const impatience = setTimeout(() => this.#child.kill('SIGKILL'), TIMEOUT_MS)
    this.#child.stdin.end()
    await this.ended
    clearTimeout(impatience)
  }

  #end(how: string): void {
    this.isOver = true
    this.#child.kill('SIGKILL')
    for (const [id, settle] of this.#waiting)
      settle({ id, error: `The process that keeps the state ${how}.` })
  }
}

/** `entry` is the command line's. A child that has died is started again by the next call. */
export function hostedState(
  entry: string,
  env: Record<string, string>,
  file: string,
  prefix: string,
): StateStore {
  let host: Host | undefined
  const call = async (method: StateMethod, args: unknown[]) => {
    if (!host || host.isOver) host = new Host([entry, 'host-state', file, prefix], env)
    return host.call(method, args)
  }
  return relayedStore('sqlite', call, async () => host?.close())
}
