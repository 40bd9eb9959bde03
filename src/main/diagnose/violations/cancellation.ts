import { formatDuration } from '../../../shared/format.ts'
import { cancelledBy } from '../../protocol/envelope.ts'
import type { Family } from './family.ts'
import { keyOf, Recent } from './memory.ts'
import { ALL, error, LEGACY, MODERN } from './violation.ts'

const UNKNOWN = error(
  'cancel-unknown-id',
  ALL,
  'A cancellation names an id that was never used',
  "Put the id of one's own request in requestId, with its type.",
)
const HANDSHAKE = error(
  'cancel-initialize',
  LEGACY,
  'The client cancelled initialize',
  'To give up on a handshake, close the connection.',
)
const BY_SERVER = error(
  'cancel-by-server',
  MODERN,
  'The server cancelled something other than a subscription',
  'End a request by answering it with an error.',
)
const IGNORED = error(
  'output-after-cancel',
  MODERN,
  'The server went on after a cancellation',
  'Stop the work of a cancelled request, and send nothing more for it.',
)

/** What was already on its way may cross a cancellation. */
const CROSSING_MS = 2000

export const cancellation: Family = (talk) => {
  const subscriptions = new Recent<string, true>()
  return {
    request({ message }) {
      if (message.method === 'subscriptions/listen') subscriptions.set(keyOf(message.id), true)
    },
    notification({ side, message, asked, frame }) {
      const id = cancelledBy(message)
      if (id === undefined) {
        const delay = frame.at - (asked?.cancelledAt ?? Infinity)
        if (delay > CROSSING_MS && side === 'server')
          talk.report(
            IGNORED,
            side,
            `The server sent ${message.method} ${formatDuration(delay)} after the request was cancelled. It is still doing work that nobody wants.`,
          )
      } else if (side === 'server' && talk.isModern) {
        if (asked?.request.method === 'subscriptions/listen' || (!asked && !talk.tracesServer)) return
        // It may both answer and cancel a subscription.
        if (frame.call === null && subscriptions.get(keyOf(id))) return
        talk.report(
          BY_SERVER,
          side,
          `The server cancelled the id ${id}, which is no subscription. The client expects an answer, and goes on waiting.`,
        )
      } else if (
        side === 'client' &&
        id === talk.handshake?.request.id &&
        (asked ? asked.request.method === 'initialize' : talk.isWhole)
      )
        talk.report(
          HANDSHAKE,
          side,
          'The client cancelled initialize, which cannot be cancelled. Whether the session began is now unclear to both.',
        )
      else if (!asked && talk.isWhole && talk.usedIds[side].isComplete && !talk.usedIds[side].has(id))
        talk.report(
          UNKNOWN,
          side,
          `The ${side} cancelled the id ${id}, which it never used. The request that it meant goes on running.`,
        )
    },
  }
}
