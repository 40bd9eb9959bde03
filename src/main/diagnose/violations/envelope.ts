// The JSON-RPC around a message: ids, the form of a response, and batches.
import { isObject } from '../../../shared/json-text.ts'
import { otherSide } from '../../../shared/model.ts'
import { type Asked, type Turn } from './conversation.ts'
import type { Family } from './family.ts'
import { keyOf, Recent } from './memory.ts'
import { ALL, error, since } from './violation.ts'

const UNDECLARED = error(
  'jsonrpc-missing',
  ALL,
  'A message lacks "jsonrpc": "2.0"',
  'Put "jsonrpc": "2.0" in every message.',
)
const ID_INVALID = error(
  'id-invalid',
  ALL,
  'A request id is not a string or an integer',
  'Number requests with a counter. Leave the id out of a message that wants no answer.',
)
const NOTIFICATION_ID = error(
  'notification-with-id',
  ALL,
  'A notification has an id',
  'Leave "id" out of notifications, even as null.',
)
const ID_REUSED = error(
  'id-reused',
  ALL,
  'A request id was used again',
  'Take every id from one counter that is never reset.',
)
const UNMATCHED = error(
  'response-unmatched',
  ALL,
  'A response matches no request',
  'Answer each request once, under its own id. Never answer a notification.',
)
const ID_CHANGED = error(
  'response-id-changed',
  ALL,
  'A response changed the type of its id',
  'Repeat the id as it came: a number as a number, a string as a string.',
)
const AMBIGUOUS = error(
  'response-malformed',
  ALL,
  'A response has both or neither of result and error',
  'Send exactly one of the two. Leave the other out, and do not set it to null.',
)
const BAD_ERROR = error(
  'error-malformed',
  ALL,
  'An error lacks an integer code or a message',
  'Send errors as {"code": -32603, "message": "…"}.',
)
const BATCH = error(
  'batch-not-allowed',
  since('2025-06-18'),
  'Messages were sent in a batch',
  'Send each message alone, not in an array.',
)

export const envelope: Family = (talk) => {
  /** By requester and id, until the peer itself answers. */
  let unanswered = new Recent<string, Asked>()
  let lastBatch: number | null = null
  /** A last request without a line ending is recorded after its answer, so the first stray answer is in doubt. */
  let stray: { id: string; report: () => void } | undefined
  let hasStrays = false

  function checkAny({ frame, side }: Turn): void {
    if (frame.flags.length === 0) return
    if (frame.flags.includes('not-json-rpc'))
      talk.report(
        UNDECLARED,
        side,
        `The ${side} did not mark a message as JSON-RPC 2.0, so the SDKs discard it.`,
      )
    if (!frame.flags.includes('batched') || frame.parent === lastBatch) return
    lastBatch = frame.parent
    talk.report(
      BATCH,
      side,
      `The ${side} sent an array of messages. Revision ${talk.revision} has no batches, so the receiver may drop them all.`,
    )
  }

  return {
    restart: () => void (unanswered = new Recent()),
    notification: checkAny,
    present: () => stray?.report(),
    request(turn) {
      checkAny(turn)
      const {
        frame,
        side,
        asked,
        message: { id, method },
      } = turn
      if (stray?.id === id && frame.flags.includes('unterminated')) stray = undefined
      if (method.startsWith('notifications/'))
        return talk.report(
          NOTIFICATION_ID,
          side,
          `The ${side} sent ${method} with the id ${id}. That makes it a request, which the receiver will refuse or ignore.`,
          { subject: method },
        )
      const key = side + keyOf(id)
      const twin = unanswered.get(key)
      if (asked) unanswered.set(key, asked)
      if (frame.flags.includes('odd-id'))
        return talk.report(
          ID_INVALID,
          side,
          `The ${side} sent ${method} with the id ${id}. The SDKs discard such a request, so it may never be answered.`,
        )
      const isOpen = twin !== undefined && twin.cancelledAt === undefined && !twin.isCutOff
      if (!(isOpen || (!talk.isModern && talk.usedIds[side].has(id))) || talk.isShared) return
      // An id may be used again after a handshake that was missed or refused.
      if (!isOpen && (talk.hasGap || !talk.handshake)) return
      const harm = isOpen
        ? `while ${twin.request.method} still waited under it. Either answer may reach the wrong caller.`
        : 'although it had used that id earlier in the session. A late answer or a cancellation may hit the wrong request.'
      talk.report(ID_REUSED, side, `The ${side} sent ${method} with the id ${id} ${harm}`, { subject: side })
    },
    response(turn) {
      checkAny(turn)
      const {
        frame: { flags },
        side,
        message: { id, value },
      } = turn
      const requester = otherSide(side)
      const wasAsked = unanswered.delete(requester + keyOf(turn.asked?.request.id ?? id))
      const failure = value.error
      if (flags.includes('odd-response'))
        talk.report(
          AMBIGUOUS,
          side,
          `The ${side} answered with ${'result' in value ? 'both "result" and' : 'neither "result" nor'} "error". The SDKs discard such an answer, and the call times out.`,
        )
      else if (
        'error' in value &&
        !(isObject(failure) && Number.isInteger(failure.code) && typeof failure.message === 'string')
      )
        talk.report(
          BAD_ERROR,
          side,
          `The ${side}'s error lacks an integer "code" or a string "message". The SDKs discard it, so the caller sees a timeout in place of the cause.`,
        )
      if (flags.includes('id-type-changed'))
        talk.report(
          ID_CHANGED,
          side,
          `The ${side} answered the id ${turn.asked?.request.id ?? 'of a request'} as ${id}. A ${requester} that compares ids exactly goes on waiting.`,
        )
      // The error for a request that could not be read has no id to repeat.
      if (!flags.includes('no-request') || wasAsked || (id === 'null' && 'error' in value)) return
      if (unanswered.hasForgotten || !(side === 'server' ? talk.tracesServer : talk.isWhole)) return
      const cause = talk.usedIds[requester].has(id)
        ? 'which it had already answered'
        : `which no request of the ${requester}'s had`
      const message = `The ${side} sent a response with the id ${id}, ${cause}. It reaches no caller.`
      const evidence = [{ label: `From the ${side}`, text: turn.frame.text }]
      const report = () => talk.report(UNMATCHED, side, message, { subject: side, evidence })
      stray?.report()
      stray = hasStrays ? undefined : { id, report }
      if (hasStrays) report()
      hasStrays = true
    },
  }
}
