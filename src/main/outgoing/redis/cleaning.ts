// Applies one way of removing secrets to a whole call, a transaction's commands and their replies included.
import type { Exchange } from '../../../shared/outgoing/exchange.ts'
import type { Reply } from '../../../shared/outgoing/redis.ts'
import { responseOf, type Command } from './values.ts'

export type Call = Exchange<'redis'>

export interface Cleaner {
  command(command: Command): Command
  /** It is given the command as that was before cleaning. */
  reply(reply: Reply, command: Command): Reply
}

export function cleaned(call: Call, cleaner: Cleaner): Call {
  const { command, queued } = call.request
  const request = {
    ...call.request,
    command: cleaner.command(command),
    ...(queued && { queued: queued.map((each) => cleaner.command(each)) }),
  }
  const { error, reply = error === undefined ? undefined : { error }, cutFromBytes } = call.response ?? {}
  if (reply === undefined) return { ...call, request }
  const value =
    queued && Array.isArray(reply)
      ? reply.map((item, at) => cleaner.reply(item, queued[at] ?? command))
      : cleaner.reply(reply, command)
  return { ...call, request, response: responseOf({ value, cutFromBytes }) }
}
