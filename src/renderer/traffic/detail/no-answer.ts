import type { CallDetail } from '../../../shared/model.ts'

/** Why a call has no response. */
export function noAnswer({ call, frames }: Pick<CallDetail, 'call' | 'frames'>): string {
  const { status, problem, progress, method } = call
  if (status === 'held') return `Waiting for a person, because of “${call.rule}”.`
  const note = frames.findLast(({ kind }) => kind === 'note')
  if (note && status !== 'pending' && status !== 'unanswered')
    return status === 'cancelled' ? `Cancelled: ${note.text}` : note.text
  if (status === 'cancelled') return problem ? `Cancelled: ${problem}` : 'Cancelled before it was answered.'
  if (status === 'unanswered') return 'The session ended before this was answered.'
  if (status !== 'pending') return 'No answer was recorded.'
  if (method === 'subscriptions/listen') return 'A subscription stays open. Timing and Raw list its messages.'
  if (!progress) return 'Waiting for the answer.'
  return `Waiting for the answer. Progress: ${progress.value}${progress.total === null ? '' : ` of ${progress.total}`}.`
}
