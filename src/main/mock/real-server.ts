// The server that gets a mock's misses. It starts at the first one, and need not be of the client's era.
import { formatState } from '../../shared/format.ts'
import { fieldsOf, objectOf, stringAt, unlessEmpty, withFields } from '../../shared/json-fields.ts'
import { textAt } from '../../shared/json-text.ts'
import { asLine } from '../protocol/edit.ts'
import { cancellation, ERROR_CODES, statelessVersionOf } from '../protocol/envelope.ts'
import type { Message, Request } from '../protocol/message.ts'
import { lastWords, withStderr } from '../proxy/last-words.ts'
import { ServerOutput } from '../proxy/listener/server-output.ts'
import { ServerProcess } from '../proxy/server-process.ts'
import type { ServerCommand } from '../proxy/spawn.ts'
import { VERSION } from '../system/version.ts'
import {
  failure,
  initializeParams,
  messageText,
  modernMeta,
  NO_MODERN_META,
  outcomeOf,
} from '../protocol/eras.ts'
import type { Outcome } from './model.ts'

/** Some servers of earlier revisions ignore `server/discover`. */
const PROBE_MS = 10_000
const OWN_INFO = JSON.stringify({ name: 'Sluice mock', version: VERSION })
const MODERN_META = modernMeta(OWN_INFO, '{}')

export interface ToClient {
  send: (message: string) => void
  ask: (method: string, params: string) => Promise<string | undefined>
}

export class RealServer {
  readonly #command: ServerCommand
  readonly #client: ToClient
  readonly #stderr: (bytes: Buffer) => void
  readonly #waiting = new Map<string, (outcome: Outcome) => void>()
  #process: ServerProcess | undefined
  #ended: Promise<void> | undefined
  /** Whether the server speaks 2026-07-28, once that is known. */
  #opening: Promise<boolean> | undefined
  #requests = 0
  #lastFailure = ''

  constructor(command: ServerCommand, client: ToClient, stderr: (bytes: Buffer) => void) {
    this.#command = command
    this.#client = client
    this.#stderr = stderr
  }

  async forward(request: Request, handshake: Request | undefined, signal: AbortSignal): Promise<Outcome> {
    const isClientModern = statelessVersionOf(request) !== null
    const isModern = await (this.#opening ??= this.#open(isClientModern, handshake))
    signal.throwIfAborted()
    const params = textAt(request.text, ['params']) ?? '{}'
    if (isModern === isClientModern) return this.#request(request.method, params, signal)
    const meta = withFields(fieldsOf(params).get('_meta'), isModern ? MODERN_META : NO_MODERN_META)
    return this.#request(request.method, withFields(params, { _meta: unlessEmpty(meta) }), signal)
  }

  async close(): Promise<void> {
    this.#process?.stop()
    await this.#ended
  }

  /** The client's own era is tried first, since only there can the server put questions to it. */
  async #open(isClientModern: boolean, handshake: Request | undefined): Promise<boolean> {
    if (!this.#process) this.#start()
    const discover = () =>
      this.#request(
        'server/discover',
        objectOf({ _meta: objectOf(MODERN_META) }),
        AbortSignal.timeout(PROBE_MS),
      )
    if (isClientModern && 'result' in (await discover())) return true
    const own = initializeParams(OWN_INFO, '{}')
    const greeting = await this.#request('initialize', textAt(handshake?.text ?? '', ['params']) ?? own)
    if ('result' in greeting) {
      this.#write(messageText(undefined, 'notifications/initialized', '{}'))
      return false
    }
    if (!isClientModern && 'result' in (await discover())) return true
    this.#opening = undefined
    const cause = 'error' in greeting ? stringAt(greeting.error, 'message') : null
    throw new Error(
      `The mock has no entry for this, and the real server did not start. ${cause?.replace(/^Sluice: /, '') ?? ''}`,
    )
  }

  #start(): void {
    let stderr = ''
    const output = new ServerOutput({
      message: (message) => this.#receive(message),
      noise: this.#stderr,
      oversize: () => this.#failAll('The real server sent a message that is too large.'),
    })
    this.#ended = new Promise((resolve) => {
      this.#process = new ServerProcess(this.#command, {
        stdout: (chunk) => output.push(chunk),
        stdoutEnded: () => output.end(),
        stderr: (chunk) => {
          stderr = withStderr(stderr, chunk)
          this.#stderr(chunk)
        },
        drained() {},
        ended: (ending) => {
          // The next miss starts it again.
          this.#process = this.#opening = undefined
          this.#failAll(`The real server ended (${formatState({ ending })}).${lastWords(stderr)}`)
          resolve()
        },
      })
    })
  }

  #request(method: string, params: string, signal?: AbortSignal): Promise<Outcome> {
    if (!this.#process) return Promise.resolve(failure(ERROR_CODES.serverFailed, this.#lastFailure))
    const id = String(++this.#requests)
    return new Promise((resolve) => {
      this.#waiting.set(id, resolve)
      signal?.addEventListener('abort', () => {
        if (this.#waiting.delete(id))
          this.#write(cancellation(id, 'Nothing waits for it any more.').toString())
        resolve({ never: true })
      })
      this.#write(messageText(id, method, params))
    })
  }

  #receive(message: Message): void {
    if (message.kind === 'response') {
      this.#waiting.get(message.id)?.(outcomeOf(message.text))
      this.#waiting.delete(message.id)
    } else if (message.kind === 'request') void this.#passOn(message)
    else if (message.method === 'notifications/progress') this.#client.send(message.text)
  }

  async #passOn({ id, method, text }: Request): Promise<void> {
    const response =
      method === 'ping'
        ? '{"jsonrpc":"2.0","result":{}}'
        : await this.#client.ask(method, textAt(text, ['params']) ?? '{}')
    const gone = objectOf({ jsonrpc: '"2.0"', ...failure(ERROR_CODES.serverFailed, 'The client is gone.') })
    this.#write(withFields(response ?? gone, { id }))
  }

  #write(message: string): void {
    this.#process?.write(asLine(Buffer.from(message)))
  }

  #failAll(cause: string): void {
    this.#lastFailure = `Sluice: ${cause}`
    for (const settle of this.#waiting.values()) settle(failure(ERROR_CODES.serverFailed, this.#lastFailure))
    this.#waiting.clear()
  }
}
