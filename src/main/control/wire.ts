// What is said on a control socket: lines of JSON, and one order a connection. Messages travel as text, so that their
// numbers keep their digits.
import type { Socket } from 'node:net'
import type { ErrorCode } from '../../shared/errors.ts'
import { isObject, tryParse, type JsonObject } from '../../shared/json-text.ts'
import type { Side } from '../../shared/model.ts'
import { LineFramer } from '../protocol/line-framer.ts'

export interface Hello {
  format: number
  token: string
  session: string
}

/** For each, null if it can be done, and otherwise a sentence that says why not. */
export interface Obstacles {
  inject: string | null
  restart: string | null
}

export interface Answer {
  /** As it was sent, with its private id. */
  request: string
  response: string
  /** Sluice gave it in the server's stead, as with a policy's refusal. */
  isOwn: boolean
}

/** A message of the session's past that still matters to a new server process. */
export interface Recalled {
  from: Side
  text: string
}

export type Order =
  { type: 'inject'; request: string } | { type: 'restart' } | { type: 'recalled'; messages: Recalled[] }

export type Report =
  | { type: 'welcome'; format: number; obstacles: Obstacles }
  | { type: 'error'; message: string; code: ErrorCode }
  | { type: 'progress'; text: string }
  | ({ type: 'answer' } & Answer)
  /** The proxy reads the traffic from here on, and needs to be told what came before. */
  | { type: 'recall' }
  | { type: 'restarted'; failedCalls: number }

export function say(socket: Socket, line: Hello | Order | Report): void {
  if (socket.writable) socket.write(JSON.stringify(line) + '\n')
}

/** A line that is no object, or is longer than `limit` allows just then, ends the connection. */
export function hear(socket: Socket, limit: () => number, onLine: (line: JsonObject) => void): void {
  const framer = new LineFramer()
  socket.on('data', (chunk: Buffer) => {
    for (const bytes of framer.push(chunk)) {
      const line = tryParse(bytes.toString())
      if (!isObject(line)) socket.destroy()
      else if (socket.writable) onLine(line)
    }
    if (framer.pendingBytes > limit()) socket.destroy()
  })
}
