import { isObject } from '../../../shared/json-text.ts'
import { otherSide } from '../../../shared/model.ts'
import { idAt, type Request } from '../../protocol/message.ts'
import { resultOf, type Asked } from './conversation.ts'
import type { Family } from './family.ts'
import { keyOf, Recent } from './memory.ts'
import { ALL, error } from './violation.ts'

const UNKNOWN = error(
  'progress-token-unknown',
  ALL,
  'Progress for a token that no request gave',
  "Repeat the request's _meta.progressToken with its type, and send no progress if it has none.",
)
const LATE = error(
  'progress-after-result',
  ALL,
  'Progress after the answer',
  'Stop reporting progress before answering.',
)
const STALLED = error(
  'progress-not-increasing',
  ALL,
  'Progress did not increase',
  'Send a larger "progress" each time, even when the total is unknown.',
)
const SHARED = error(
  'progress-token-shared',
  ALL,
  'Two open requests share a progress token',
  'Give each request a token of its own, such as its id.',
)

/** Over HTTP, progress on one stream may be overtaken by the answer on another. */
const OVERTAKING_MS = 1000

interface Token {
  /** Until it is answered. */
  asked: Asked | undefined
  /** Infinite for a task's token, which outlives the request. */
  validUntil: number
}

const tokenOf = (request: Request) => idAt(request, 'params', '_meta', 'progressToken')

export const progress: Family = (talk) => {
  let tokens = new Recent<string, Token>()
  const reached = new WeakMap<Asked | Token, number>()
  return {
    restart: () => void (tokens = new Recent()),
    request({ side, message, asked }) {
      const token = tokenOf(message)
      if (token === undefined) return
      const twin = tokens.get(side + keyOf(token))?.asked
      if (twin && twin.cancelledAt === undefined && !twin.isCutOff && !talk.isShared)
        talk.report(
          SHARED,
          side,
          `The ${side} gave ${message.method} the progress token ${token}, which an open ${twin.request.method} has too. Their progress cannot be told apart.`,
        )
      tokens.set(side + keyOf(token), { asked, validUntil: Infinity })
    },
    response({ side, message, asked, frame }) {
      const token = asked && tokenOf(asked.request)
      const known = token === undefined ? undefined : tokens.get(otherSide(side) + keyOf(token))
      if (!known || known.asked !== asked) return
      known.asked = undefined
      if (!isObject(resultOf(message).task))
        known.validUntil = frame.at + (talk.session.upstream === null ? 0 : OVERTAKING_MS)
    },
    notification({ side, message, asked, frame }) {
      if (message.method !== 'notifications/progress') return
      const token = idAt(message, 'params', 'progressToken')
      if (token === undefined) return
      const known = tokens.get(otherSide(side) + keyOf(token))
      if (frame.call === null && (!known || frame.at >= known.validUntil)) {
        if (!(side === 'server' ? talk.tracesServer : talk.isWhole)) return
        if (known)
          talk.report(
            LATE,
            side,
            `The ${side} reported progress for the token ${token} after it had answered. Nothing waits for it, and the SDKs raise an error.`,
          )
        else if (!tokens.hasForgotten)
          talk.report(
            UNKNOWN,
            side,
            `The ${side} reported progress for the token ${token}, which no request gave. The progress is never shown, and does not keep a call from timing out.`,
          )
        return
      }
      const [owner, value] = [asked ?? known, message.params.progress]
      if (!owner || typeof value !== 'number' || (talk.isShared && !talk.tracesServer)) return
      const before = reached.get(owner)
      reached.set(owner, value)
      if (before !== undefined && value <= before)
        talk.report(
          STALLED,
          side,
          `The ${side} reported progress ${value} after ${before}. A progress bar stalls or runs backwards.`,
        )
    },
  }
}
