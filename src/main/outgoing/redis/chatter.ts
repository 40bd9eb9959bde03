// What clients say to set up, check and end a connection. How often varies from run to run, so it needs no entry.
import type { Reply } from '../../../shared/outgoing/redis.ts'
import type { Facts } from '../tap.ts'
import { pairsOf } from './reader.ts'
import type { Session } from './session.ts'
import { itemsIn, keyword, OK, verbOf, type Command } from './values.ts'

const USUAL_FACTS = { server: 'redis', version: '7.0.0', mode: 'standalone', role: 'master' }
const UNRECORDED =
  /^(?:AUTH|HELLO|QUIT|RESET|MULTI|DISCARD|COMMAND DOCS|CLIENT (?:SETINFO|SETNAME|REPLY|CAPA|MAINT_NOTIFICATIONS))$/
const AGREED =
  /^(?:AUTH|QUIT|UNWATCH|READONLY|READWRITE|ASKING|CLIENT (?:SETINFO|SETNAME|REPLY|CAPA|MAINT_NOTIFICATIONS|NO-EVICT|NO-TOUCH|TRACKING|CACHING))$/

export const isRecorded = (command: Command): boolean => !UNRECORDED.test(verbOf(command))

/** From the answer to `HELLO`. */
export function factsIn(reply: Reply): Facts {
  const facts: Facts = {}
  for (const [name, value] of pairsOf(itemsIn(reply)))
    if (typeof name === 'string' && typeof value === 'string' && Object.hasOwn(USUAL_FACTS, name))
      facts[name] = value
  return facts
}

/** Undefined if the command is no chatter. */
export function usualAnswer(command: Command, session: Session, facts: Facts): Reply | undefined {
  const [verb, argument] = [verbOf(command), command[1]]
  const { server, version, mode, role } = { ...USUAL_FACTS, ...facts }
  switch (verb) {
    case 'HELLO': {
      const proto = argument === undefined ? session.version : Number(keyword(argument))
      if (proto !== 2 && proto !== 3) return { error: 'NOPROTO unsupported protocol version' }
      return { map: { server, version, proto, id: 1, mode, role, modules: [] } }
    }
    case 'PING':
      if (session.version === 2 && session.isSubscriber) return ['pong', argument ?? '']
      return argument ?? { status: 'PONG' }
    case 'ECHO':
      return argument
    case 'SELECT':
      return /^\d{1,9}$/.test(keyword(argument))
        ? OK
        : { error: 'ERR value is not an integer or out of range' }
    case 'MULTI':
      return session.isInTransaction ? { error: 'ERR MULTI calls can not be nested' } : OK
    case 'DISCARD':
      return session.isInTransaction ? OK : { error: 'ERR DISCARD without MULTI' }
    case 'RESET':
      return { status: 'RESET' }
    case 'CLIENT ID':
      return 1
    case 'COMMAND':
      return []
    case 'COMMAND DOCS':
      return { map: {} }
    case 'INFO': {
      // Some clients ask this to learn whether the server is ready.
      const lines = [
        '# Server',
        `redis_version:${version}`,
        `redis_mode:${mode}`,
        `role:${role}`,
        'loading:0',
        '',
      ]
      return argument === undefined ? { verbatim: lines.join('\r\n') } : undefined
    }
    default:
      return AGREED.test(verb) ? OK : undefined
  }
}
