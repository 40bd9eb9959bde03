// What a journal's headers and events hold. Damage can leave valid JSON, which must not reach the store as it is.
// Checked by hand, because a validator would slow the start of every reading command.
import { isObject } from '../../shared/json-text.ts'
import { CALL_STATUSES } from '../../shared/model.ts'
import type { JournalEvent, SessionStart } from './record.ts'

type Check = (value: unknown) => boolean

const text: Check = (value) => typeof value === 'string'
const flag: Check = (value) => typeof value === 'boolean'
const number: Check = (value) => Number.isFinite(value)
const whole: Check = (value) => Number.isSafeInteger(value)
const oneOf = (choices: readonly unknown[]) => (value: unknown) => choices.includes(value)
const maybe = (check: Check) => (value: unknown) => value === undefined || value === null || check(value)
const nullable = (check: Check) => (value: unknown) => value === null || check(value)
const listOf = (check: Check) => (value: unknown) => Array.isArray(value) && value.every(check)

function having(fields: Record<string, Check>): Check {
  const checks = Object.entries(fields)
  return (value) => isObject(value) && checks.every(([key, check]) => check(value[key]))
}

const transport = oneOf(['stdio', 'http', 'sse'])
const headers = listOf((pair) => Array.isArray(pair) && pair.length === 2 && pair.every(text))
const ofCall = { id: text, channel: maybe(whole) }

const ENDINGS = [
  having({ reason: oneOf(['exited']), exitCode: number, signal: maybe(text), stoppedBy: maybe(text) }),
  having({ reason: oneOf(['spawn-failed', 'closed']), message: text }),
  having({ reason: oneOf(['lost']) }),
]

const EVENTS: Record<JournalEvent['type'], Check> = {
  'http-request': having({
    exchange: whole,
    ids: listOf(text),
    channel: maybe(whole),
    method: text,
    url: text,
    headers,
  }),
  'http-response': having({ exchange: whole, status: whole, headers }),
  'http-event': having({
    exchange: whole,
    name: maybe(text),
    id: maybe(text),
    retry: maybe(number),
    bytes: whole,
  }),
  'http-end': having({ exchange: whole, events: whole, error: maybe(text) }),
  intervention: having({ ...ofCall, kind: text, rule: maybe(text), text: maybe(text), note: maybe(text) }),
  outgoing: having({ number: whole }),
  'outgoing-end': having({ number: whole }),
  capture: having({ capture: nullable(having({ byFlag: flag, tcp: listOf(text), problem: maybe(text) })) }),
  note: having({ text }),
  nested: having({ id: text, within: text }),
  marked: having({ ...ofCall, mark: text }),
  caused: having({ ...ofCall, mark: text }),
  transport: having({ transport }),
  outcome: having({ ...ofCall, status: oneOf(CALL_STATUSES), problem: text }),
  withdrawn: having(ofCall),
  end: having({ ending: (ending) => ENDINGS.some((check) => check(ending)) }),
  clock: having({ byMs: number }),
  dropped: () => true,
}

/** One of a type that only a newer Sluice knows is whole, and is skipped. */
export const isWholeEvent = (event: JournalEvent): boolean =>
  !Object.hasOwn(EVENTS, event.type) || EVENTS[event.type](event)

const START: Record<Exclude<keyof SessionStart, 'id' | 'startedAt'>, Check> = {
  name: text,
  transport,
  command: nullable(listOf(text)),
  cwd: nullable(text),
  path: nullable(text),
  upstream: nullable(text),
  listener: nullable(text),
  redacted: flag,
  filtersStdout: maybe(flag),
  isGateway: maybe(flag),
  replayOf: maybe(text),
  policyFile: maybe(text),
  behind: maybe(text),
  writer: having({ pid: whole, exact: maybe(having({ boot: text, namespace: text, started: text })) }),
}

export const isWholeStart = having(START)
