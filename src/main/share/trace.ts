// The `trace` format: a JSON line for each request and each response. Values keep their text.
import { textAt } from '../../shared/json-text.ts'
import type { Requester } from '../../shared/model.ts'
import type { Message } from '../protocol/message.ts'

/** Beyond this the oldest unanswered request is forgotten, and its answer has no method. */
const REMEMBERED_REQUESTS = 10_000

/** A line break in valid JSON is only ever white space. */
export const oneLine = (json: string): string => json.replaceAll(/[\r\n]/g, ' ')

/** Writes one session's messages, which it must be given in order. */
export class TraceWriter {
  readonly #counts = { request: 0, response: 0 }
  readonly #methods = new Map<string, string>()

  /**
   * With its line ending. A notification gives ''. `method` is that of a response's request, where the caller
   * knows it. Secrets stay: pass the line through `withoutSecrets`.
   */
  line(message: Message, from: Requester, at: number, method?: string): string {
    if (message.kind === 'notification') return ''
    const { kind: type, id, text } = message
    const isServersCall = type === 'request' ? from === 'server' : from === 'client'
    const key = `${isServersCall} ${id}`
    const head = JSON.stringify({
      type,
      timestamp: new Date(at).toISOString(),
      count: ++this.#counts[type],
      method: type === 'request' ? message.method : (method ?? this.#methods.get(key) ?? null),
    })
    this.#methods.delete(key)
    if (type === 'request') this.#remember(key, message.method)
    const member = (name: string, absent: string) => textAt(text, [name]) ?? absent
    const body =
      type === 'request'
        ? `"args":[],"kwargs":${member('params', '{}')}`
        : `"result":${member('result', 'null')},"error":${member('error', 'null')}`
    const requester = isServersCall ? ',"requester":"server"' : ''
    return oneLine(`${head.slice(0, -1)},${body},"id":${id}${requester}}`) + '\n'
  }

  #remember(key: string, method: string): void {
    this.#methods.set(key, method)
    if (this.#methods.size > REMEMBERED_REQUESTS)
      this.#methods.delete(this.#methods.keys().next().value ?? '')
  }
}
