// The same call, failing again and again.
import { createHash } from 'node:crypto'
import { formatDuration } from '../../../shared/format.ts'
import { withFields } from '../../../shared/json-fields.ts'
import { canonical, textAt } from '../../../shared/json-text.ts'
import { failureOf } from '../../protocol/describe.ts'
import { cancelledBy } from '../../protocol/envelope.ts'
import { objectOr, type Request } from '../../protocol/message.ts'
import type { CheckMaker, Fault, SeenFrame } from '../check.ts'
import { nameOf, remember } from './waiting.ts'

const RETRY_LOOP: Fault = {
  code: 'retry-loop',
  severity: 'warning',
  title: 'The same call fails again and again',
  fix: 'Put right what the error names. If it cannot succeed, have the error say so and what to do instead, and limit retries in the caller.',
}
const TRIES = 5
/** Tries further apart than this are no loop. */
const PAUSE_MS = 120_000

const digest = (text: string) => createHash('sha256').update(text).digest('base64')

/** Ids and progress tokens differ between tries. */
const keyOf = ({ method, text }: Request) =>
  digest(method + canonical(withFields(textAt(text, ['params']), { _meta: undefined })))

function failureIn({ message, flags }: SeenFrame): string | undefined {
  if (message?.kind === 'response') return flags.includes('glued') ? undefined : failureOf(message)
  const isTimeOut = message && cancelledBy(message) !== undefined && /time/i.test(message.text)
  return isTimeOut ? 'It timed out.' : undefined
}

export const retries: CheckMaker = (examined) => {
  const streaks = new Map<string, { tries: number; since: number; lastAt: number }>()
  /** What has ever failed, so that other successes cost nothing. */
  const names = new Map<string, true>()
  /** A person who sends a call again and again is no loop. */
  const injected = new Map<string, true>()
  return {
    frame(frame) {
      const { request, message, at, from, call, flags } = frame
      if (from === 'sluice' && message?.kind === 'request' && call !== null)
        remember(injected, String(call), true)
      if (injected.has(String(call))) return
      if (!request || call === null || request.method === 'ping' || flags.includes('late-answer')) return
      const failure = failureIn(frame)
      if (failure === undefined) {
        const isSuccess =
          message?.kind === 'response' && objectOr(message.value.result).resultType !== 'input_required'
        if (isSuccess && streaks.size > 0 && names.has(nameOf(request))) streaks.delete(keyOf(request))
        return
      }
      // While an approval is pending, Sluice itself asks for retries.
      if (from === 'sluice' && examined.call(call)?.heldMs) return
      const [key, name] = [keyOf(request), nameOf(request)]
      const earlier = streaks.get(key)
      const { tries, since } = earlier && at - earlier.lastAt < PAUSE_MS ? earlier : { tries: 0, since: at }
      remember(streaks, key, { tries: tries + 1, since, lastAt: at })
      remember(names, name, true)
      if (tries + 1 < TRIES) return
      examined.report(RETRY_LOOP, {
        side: (from === 'client') === (message?.kind === 'response') ? 'server' : 'client',
        subject: name,
        message: `${name} was sent ${tries + 1} times in ${formatDuration(at - since)} with the same arguments, and failed each time. The caller is repeating it without changing anything.`,
        evidence: [
          { label: 'The error', text: failure || '(no message)' },
          { label: 'The request', text: request.text },
        ],
      })
    },
  }
}
