// The paths at which two answers to one request differ as a matter of course.
import { entriesOf } from '../json-fields.ts'
import { textAt } from '../json-text.ts'
import { formatPath } from './paths.ts'

/** These differ from run to run, or from client to client, and say nothing about the call. */
export const NEVER_COMPARED = [
  'params._meta',
  'params.requestState',
  'result.requestState',
  'result._meta["io.modelcontextprotocol/serverInfo"]',
]

const VOLATILE = ['id', 'jsonrpc', 'result.ttlMs', ...NEVER_COMPARED]
const VOLATILE_NAME =
  /modelcontextprotocol\/|trace|span|baggage|nonce|tim(?:e|ing)|duration|latency|elapsed|(?:\b|_)id$|(?:request|run|session|call|correlation)id$/i
const VOLATILE_VALUE = /^-?\d|^"(?:\d{4}-\d\d-\d\d[T ]\d\d:|[\da-f]{8}-[\da-f-]{27}"|[\da-f]{16,}")/i
const OF_A_TASK = ['taskId', 'createdAt', 'lastUpdatedAt', 'pollInterval', 'pollIntervalMs']

function volatileMeta(responses: string[]): string[] {
  const members = responses.flatMap((text) => entriesOf(textAt(text, ['result', '_meta'])))
  const volatile = members.filter(([key, json]) => VOLATILE_NAME.test(key) || VOLATILE_VALUE.test(json))
  // With nothing else in it, it does not matter whether there is a `_meta` at all.
  if (volatile.length === members.length) return ['result._meta']
  return volatile.map(([key]) => formatPath(['result', '_meta', key]))
}

export function volatileIn(method: string, before: string, after: string): string[] {
  const bothHave = (key: string) => [before, after].every((text) => textAt(text, ['result', key]))
  const isTask = method.startsWith('tasks/') || bothHave('task') || bothHave('taskId')
  const holders = isTask ? ['result', 'result.task', 'result.tasks[*]'] : []
  return [
    ...VOLATILE,
    ...volatileMeta([before, after]),
    ...([before, after].some((text) => textAt(text, ['result', 'isError']) === 'true')
      ? []
      : ['result.isError']),
    ...(bothHave('nextCursor') ? ['result.nextCursor'] : []),
    ...holders.flatMap((holder) => OF_A_TASK.map((key) => `${holder}.${key}`)),
  ]
}
