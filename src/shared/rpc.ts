// The envelope in which the API travels, whatever carries it.
import type { Events, Input, Method, Output } from './api.ts'
import { UserError, type ErrorCode } from './errors.ts'

export interface RpcRequest {
  id: number
  method: string
  input: unknown
}
export type RpcReply =
  { id: number; output: unknown } | { id: number; error: { code: ErrorCode; message: string } }
export type RpcEvent = { [Name in keyof Events]: { event: Name; data: Events[Name] } }[keyof Events]
export type RpcMessage = RpcReply | RpcEvent

export const IPC_CHANNEL = 'sluice'
/** Over a WebSocket, which only a holder of the token can open. It has room for the largest mock that is recorded. */
export const LARGEST_REQUEST_BYTES = 128_000_000

/** What the preload offers the page as `window.sluice`. */
export interface DesktopBridge {
  send(request: RpcRequest): void
  listen(listener: (message: RpcMessage) => void): void
}

export class RpcClient {
  readonly #send: (request: RpcRequest) => void
  readonly #waiting = new Map<number, { resolve(output: unknown): void; reject(error: Error): void }>()
  readonly #listeners = new Set<(event: RpcEvent) => void>()
  #lastId = 0

  constructor(send: (request: RpcRequest) => void) {
    this.#send = send
  }

  /** Rejects with a `UserError`. */
  call<M extends Method>(method: M, input: Input<M>): Promise<Output<M>> {
    return new Promise((resolve, reject) => {
      const id = ++this.#lastId
      this.#send({ id, method, input })
      this.#waiting.set(id, { resolve, reject })
    })
  }

  /** Returns what stops the listening. */
  listen(listener: (event: RpcEvent) => void): () => void {
    this.#listeners.add(listener)
    return () => this.#listeners.delete(listener)
  }

  receive(message: RpcMessage): void {
    if ('event' in message) {
      for (const listener of this.#listeners) listener(message)
      return
    }
    const waiting = this.#waiting.get(message.id)
    this.#waiting.delete(message.id)
    if ('error' in message) waiting?.reject(new UserError(message.error.message, message.error.code))
    else waiting?.resolve(message.output)
  }

  /** For when the carrier is gone and no answer will come. */
  failAll(error: UserError): void {
    for (const waiting of this.#waiting.values()) waiting.reject(error)
    this.#waiting.clear()
  }
}
