// Whether a new answer is the same as the recorded one.
import { diffJson, type JsonChange } from '../../shared/diff/json.ts'
import { formatPath } from '../../shared/diff/paths.ts'
import { textAt } from '../../shared/json-text.ts'
import type { ReplayedCall } from '../../shared/replay.ts'
import { REDACTED } from '../../shared/secrets.ts'
import { NEVER_COMPARED } from '../diff/calls.ts'
import { failureOf } from '../protocol/describe.ts'
import { readFrame } from '../protocol/message.ts'
import { withoutSecrets } from '../share/secrets.ts'
import type { Reply } from './line.ts'
import { entriesOf } from './text.ts'

export type Judgement = Pick<ReplayedCall, 'verdict' | 'reason'> & { changes: JsonChange[] }

const LISTED_PATHS = 100

const VOLATILE = ['id', 'jsonrpc', 'result.ttlMs', ...NEVER_COMPARED]
const VOLATILE_NAME =
  /modelcontextprotocol\/|trace|span|baggage|nonce|tim(?:e|ing)|duration|latency|elapsed|(?:\b|_)id$|(?:request|run|session|call|correlation)id$/i
const VOLATILE_VALUE = /^-?\d|^"(?:\d{4}-\d\d-\d\d[T ]\d\d:|[\da-f]{8}-[\da-f-]{27}"|[\da-f]{16,}")/i
const OF_A_TASK = ['taskId', 'createdAt', 'lastUpdatedAt', 'pollInterval', 'pollIntervalMs']

export const judged = (verdict: Judgement['verdict'], reason: string | null): Judgement => ({
  verdict,
  reason,
  changes: [],
})

/** What an error or a tool's `isError` says. */
export function problemIn(response: string): string | undefined {
  const reading = readFrame(response)
  return reading.kind === 'response' ? failureOf(reading) : undefined
}

function volatileMeta(responses: string[]): string[] {
  const members = responses.flatMap((text) => entriesOf(textAt(text, ['result', '_meta'])))
  const volatile = members.filter(([key, json]) => VOLATILE_NAME.test(key) || VOLATILE_VALUE.test(json))
  // With nothing else in it, it does not matter whether there is a `_meta` at all.
  if (volatile.length === members.length) return ['result._meta']
  return volatile.map(([key]) => formatPath(['result', '_meta', key]))
}

function volatileIn(method: string, before: string, after: string): string[] {
  const bothHave = (key: string) => [before, after].every((text) => textAt(text, ['result', key]))
  const isTask = method.startsWith('tasks/') || bothHave('task') || bothHave('taskId')
  const holders = isTask ? ['result', 'result.task', 'result.tasks[*]'] : []
  return [
    ...VOLATILE,
    ...volatileMeta([before, after]),
    ...(bothHave('nextCursor') ? ['result.nextCursor'] : []),
    ...holders.flatMap((holder) => OF_A_TASK.map((key) => `${holder}.${key}`)),
  ]
}

/** `before` is null if there is nothing to compare with. */
export function judge(method: string, before: string | null, reply: Reply, ignore: string[]): Judgement {
  const problem = problemIn(reply.text)
  const failure = problem === undefined ? undefined : judged('failed', problem || 'The answer is an error.')
  if (failure && (reply.isOwn || before === null)) return failure
  if (before === null) return judged('same', null)
  const ignored = [...volatileIn(method, before, reply.text), ...ignore]
  const changesTo = (after: string) => diffJson(before, after, ignored, LISTED_PATHS)
  let changes = changesTo(reply.text)
  // What was removed from the recording cannot be compared.
  if (changes.length > 0 && before.includes(REDACTED)) changes = changesTo(withoutSecrets(reply.text))
  const remark = reply.isOwn ? 'Sluice gave this answer, not the server.' : null
  if (changes.length === 0) return judged('same', remark)
  return { ...(failure && problemIn(before) === undefined ? failure : judged('changed', remark)), changes }
}
