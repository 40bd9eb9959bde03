// Whether a new answer is the same as the recorded one.
import { diffJson, type JsonChange, type Mask } from '../../shared/diff/json.ts'
import { volatileIn } from '../../shared/diff/volatile.ts'
import type { ReplayedCall } from '../../shared/replay.ts'
import { REDACTED } from '../../shared/secrets.ts'
import { failureOf } from '../protocol/describe.ts'
import { readFrame } from '../protocol/message.ts'
import { withRemovalsOf } from '../share/removals.ts'
import { withoutSecrets } from '../share/secrets.ts'
import type { Reply } from './line.ts'

export type Judgement = Pick<ReplayedCall, 'verdict' | 'reason'> & { changes: JsonChange[] }

const LISTED_PATHS = 100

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

/** `before` is null if there is nothing to compare with. Unless `isRedacted`, a `REDACTED` in it may be the server's own. */
export function judge(
  method: string,
  before: string | null,
  reply: Reply,
  ignore: string[],
  isRedacted = false,
  mask?: Mask,
): Judgement {
  const problem = problemIn(reply.text)
  const failure = problem === undefined ? undefined : judged('failed', problem || 'The answer is an error.')
  if (failure && (reply.isOwn || before === null)) return failure
  if (before === null) return judged('same', null)
  const ignored = [...volatileIn(method, before, reply.text), ...ignore]
  const changesTo = (after: string) => diffJson(before, after, ignored, LISTED_PATHS, mask)
  let changes = changesTo(reply.text)
  // What was removed from the recording cannot be compared.
  if (changes.length > 0 && before.includes(REDACTED)) {
    const cleaned = withoutSecrets(reply.text)
    changes = changesTo(isRedacted ? withRemovalsOf(before, cleaned) : cleaned)
  }
  const remark = reply.isOwn ? 'Sluice gave this answer, not the server.' : null
  if (changes.length === 0) return judged('same', remark)
  return { ...(failure && problemIn(before) === undefined ? failure : judged('changed', remark)), changes }
}
