import type { Bytes } from '../../../shared/outgoing/bytes.ts'
import type { Reply } from '../../../shared/outgoing/redis.ts'
import { findSecrets, REDACTED, replaceSpans } from '../../../shared/secrets.ts'
import { bytesWithoutSecrets } from '../bytes.ts'
import type { Dialect } from '../tap.ts'
import { cleaned, type Call, type Cleaner } from './cleaning.ts'
import { withoutPasswords } from './passwords.ts'
import { isBytes, keyword, verbOf, withStrings, type Command } from './values.ts'

const NAME_END = 40
/** Where a script is among the words. */
const SCRIPT_AT: Record<string, number> = { EVAL: 1, EVAL_RO: 1, 'SCRIPT LOAD': 2 }
const LUA_EXPRESSION = /^(?:ARGV|KEYS|redis\.|cjson\.|tonumber|tostring)/
/** In RESP2 these answer with names and values in turn. Any other list is only a list. */
const GIVES_PAIRS = /^(?:HGETALL|HSCAN|HRANDFIELD|X(?:REV)?RANGE|XREAD(?:GROUP)?|X(?:AUTO)?CLAIM|FT\.SEARCH)$/

/** Narrower than `isSecretName`, to which `key` and `cache_key` are secrets. */
const namesSecret = (name: Reply | undefined) =>
  typeof name === 'string' &&
  findSecrets(`"${name.slice(-NAME_END).replaceAll(/\W/g, '_')}":"?"`).some(
    ({ start, end }) => end - start === 1,
  )

const under = (name: Reply | undefined, value: Bytes): Bytes =>
  value !== '' && namesSecret(name) ? REDACTED : bytesWithoutSecrets(value)

/** The key or field under which the word at `at` is stored. */
function nameFor(verb: string, command: Command, at: number): Bytes | undefined {
  if (/^(?:SET|SETNX|GETSET|APPEND)$/.test(verb)) return at === 2 ? command[1] : undefined
  if (/^P?SETEX$/.test(verb)) return at === 3 ? command[1] : undefined
  // Their pairs come last, whatever options stand before them.
  const first = /^MSET(?:NX)?$/.test(verb) ? 2 : /^(?:HM?SET|HSETNX|HSETEX|XADD)$/.test(verb) ? 3 : Infinity
  return at >= first && (command.length - at) % 2 === 1 ? command[at - 1] : undefined
}

/** The keys or fields whose values it gives. */
function namesAskedBy(verb: string, command: Command): Bytes[] {
  if (/^(?:M?GET|GETDEL|GETEX|GETSET|SET)$/.test(verb)) return command.slice(1)
  if (/^HM?GET$/.test(verb)) return command.slice(2)
  return /^HGET(?:DEL|EX)$/.test(verb) ? command.slice(command.map(keyword).indexOf('FIELDS', 2) + 2) : []
}

/** `local token = ARGV[1]` holds no secret. */
function scriptWithoutSecrets(script: string): string {
  const spans = findSecrets(script).filter(({ start, end }) => !LUA_EXPRESSION.test(script.slice(start, end)))
  return replaceSpans(script, spans, REDACTED)
}

const LIKELY_SECRETS: Cleaner = {
  command(command) {
    const verb = verbOf(command)
    return command.map((word, at) =>
      at === SCRIPT_AT[verb] && typeof word === 'string'
        ? scriptWithoutSecrets(word)
        : under(nameFor(verb, command, at), word),
    )
  },
  reply(reply, command) {
    const verb = verbOf(command)
    const names = namesAskedBy(verb, command)
    const asked = (value: Reply, at: number) =>
      isBytes(value) ? under(names[at], value) : withStrings(value, bytesWithoutSecrets)
    if (names.length > 0) return Array.isArray(reply) ? reply.map(asked) : asked(reply, 0)
    return withStrings(reply, (text, name) => under(GIVES_PAIRS.test(verb) ? name : undefined, text))
  },
}

const spelled = ([name = '', ...rest]: Command) => [keyword(name) || name, ...rest]

export const redisDialect: Dialect<Call> = {
  keyOf: ({ request: { command, queued = [], database, inTransaction, pushed } }) =>
    JSON.stringify([spelled(command), ...queued.map(spelled)]) +
    (database ? ` in database ${database}` : '') +
    (inTransaction ? ' in a transaction' : '') +
    (pushed ? ' pushed' : ''),
  withoutSecrets: (call) => cleaned(withoutPasswords(call), LIKELY_SECRETS),
}
