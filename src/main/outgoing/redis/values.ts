// Small questions about commands and replies.
import type { Bytes } from '../../../shared/outgoing/bytes.ts'
import type { RedisResponse, Reply } from '../../../shared/outgoing/redis.ts'
import { mapOf, type Frame } from './reader.ts'
import { pairsIn } from './writer.ts'

export type Command = Bytes[]

export const OK = { status: 'OK' }
const LONGEST_KEYWORD = 40
const HAS_SUBCOMMANDS = new Set(['ACL', 'CLIENT', 'COMMAND', 'CONFIG', 'FUNCTION', 'SCRIPT', 'SENTINEL'])

export const keyword = (word: Reply | undefined): string =>
  typeof word === 'string' && word.length <= LONGEST_KEYWORD ? word.toUpperCase() : ''

/** Such as `GET` or `CLIENT SETNAME`. */
export function verbOf([first, second]: Command): string {
  const name = keyword(first)
  return HAS_SUBCOMMANDS.has(name) && second !== undefined ? `${name} ${keyword(second)}` : name
}

export const isObject = (value: Reply | undefined): value is Exclude<Reply & object, Reply[]> =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

export const isBytes = (value: Reply | undefined): value is Bytes =>
  typeof value === 'string' || (isObject(value) && 'base64' in value)

/** A map's keys and values come in turn, as in RESP2. */
export function itemsIn(value: Reply | undefined): Reply[] {
  if (!isObject(value)) return Array.isArray(value) ? value : []
  if ('map' in value) return pairsIn(value.map).flat()
  return 'push' in value ? value.push : 'set' in value ? value.set : []
}

export function responseOf({ value, cutFromBytes }: Pick<Frame, 'value' | 'cutFromBytes'>): RedisResponse {
  const answer = isObject(value) && 'error' in value ? value : { reply: value }
  return cutFromBytes === undefined ? answer : { ...answer, cutFromBytes }
}

/** With each string changed. `name` is what stands before it in a list or a map, if that may be its name. */
export function withStrings(
  reply: Reply,
  change: (bytes: Bytes, name?: Reply) => Bytes,
  name?: Reply,
): Reply {
  const text = (given: string) => {
    const changed = change(given)
    return typeof changed === 'string' ? changed : given
  }
  const each = (items: Reply[]) => items.map((item) => withStrings(item, change))
  const named = (pairs: [Reply, Reply][]) =>
    pairs.map(([key, value]): [Reply, Reply] => [withStrings(key, change), withStrings(value, change, key)])
  if (isBytes(reply)) return change(reply, name)
  if (Array.isArray(reply))
    return reply.map((item, at) => withStrings(item, change, at % 2 === 1 ? reply[at - 1] : undefined))
  if (!isObject(reply)) return reply
  if ('status' in reply) return { status: text(reply.status) }
  if ('error' in reply) return { error: text(reply.error) }
  if ('blobError' in reply) return { blobError: text(reply.blobError) }
  if ('verbatim' in reply) return { ...reply, verbatim: change(reply.verbatim) }
  if ('set' in reply) return { set: each(reply.set) }
  if ('push' in reply) return { push: each(reply.push) }
  if ('map' in reply) return mapOf(named(pairsIn(reply.map)))
  if ('attributes' in reply)
    return { attributes: named(reply.attributes), value: withStrings(reply.value, change, name) }
  return reply
}
