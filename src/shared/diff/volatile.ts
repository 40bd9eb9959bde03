// The paths at which two answers to one request differ as a matter of course.
import { textAt } from '../json-text.ts'

/** `_meta` is the protocol's bookkeeping: trace ids, timings, the server's version. */
const VOLATILE = ['id', 'jsonrpc', 'result._meta', 'params._meta', 'result.requestState', 'result.ttlMs']
const OF_A_TASK = ['taskId', 'createdAt', 'lastUpdatedAt', 'pollInterval', 'pollIntervalMs']

export function volatileIn(method: string, before: string, after: string): string[] {
  const bothHave = (key: string) => [before, after].every((text) => textAt(text, ['result', key]))
  const isTask = method.startsWith('tasks/') || bothHave('task') || bothHave('taskId')
  const holders = isTask ? ['result', 'result.task', 'result.tasks[*]'] : []
  return [
    ...VOLATILE,
    ...(bothHave('nextCursor') ? ['result.nextCursor'] : []),
    ...holders.flatMap((holder) => OF_A_TASK.map((key) => `${holder}.${key}`)),
  ]
}
