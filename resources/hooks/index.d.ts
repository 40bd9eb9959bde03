// The types of a module for `sluice --hook FILE`. See docs/reference/hooks.md.

/** JSON, in which an integer too large for a `number` is a `bigint`. */
export type Json = null | boolean | number | bigint | string | Json[] | JsonObject
export interface JsonObject {
  [key: string]: Json | undefined
}

export interface Request {
  readonly jsonrpc: '2.0'
  /** Sluice keeps it, whatever a hook does. */
  readonly id: string | number | bigint
  method: string
  params?: JsonObject & { name?: string; arguments?: JsonObject }
}

export type Result = JsonObject & { content?: (JsonObject & { type: string; text?: string })[] }
export interface RpcError {
  code: number
  message: string
  data?: Json
}

/** It has either `result` or `error`. */
export interface Response {
  readonly jsonrpc: '2.0'
  readonly id: string | number | bigint | null
  result?: Result
  error?: RpcError
}

export type Answer = { result: Result } | { error: RpcError }

export interface RequestContext {
  /** The server's name, as in `--name`. */
  server: string
  /** The id that `sluice sessions` lists. */
  session: string
  /** Who sent the message. */
  from: 'client' | 'server'
}

export interface ResponseContext extends RequestContext {
  /** What it answers, as the hooks passed it on. */
  request: Request
  durationMs: number
}

type Given<Value> = Value | void | Promise<Value | void>

/** Change the request in place or return another. Return an answer to keep a client's request from the server. */
export type OnRequest = (request: Request, context: RequestContext) => Given<Request | Answer>

/** Change the response in place or return another. */
export type OnResponse = (response: Response, context: ResponseContext) => Given<Response | Answer>

export interface Hook {
  onRequest?: OnRequest
  onResponse?: OnResponse
}
