// From 2026-07-28 on, a server sends change notifications and logs only where they were asked for.
import type { JsonObject } from '../../../shared/json-text.ts'
import { ACKNOWLEDGED } from '../../protocol/envelope.ts'
import { META_KEYS, metaOf, objectOr } from '../../protocol/message.ts'
import type { Asked } from './conversation.ts'
import type { Family } from './family.ts'
import { Recent } from './memory.ts'
import { error, MODERN } from './violation.ts'

const EARLY = error(
  'subscription-not-acknowledged',
  MODERN,
  'A subscription message came before the acknowledgement',
  'Send notifications/subscriptions/acknowledged first.',
)
const NO_ID = error(
  'subscription-id-missing',
  MODERN,
  'A subscription message names no open subscription',
  'Put the id of the listen request in _meta, as io.modelcontextprotocol/subscriptionId.',
)
const UNWANTED = error(
  'subscription-kind-unrequested',
  MODERN,
  'A subscription carried a kind that was not requested',
  'Send only the kinds in params.notifications of the listen request.',
)
const LOG_UNWANTED = error(
  'log-unrequested',
  MODERN,
  'The server sent a log that no request asked for',
  'Send logs only for a request with io.modelcontextprotocol/logLevel. Write the others to stderr.',
)
const LOG_MISPLACED = error(
  'log-on-subscription',
  MODERN,
  'The server sent a log on a subscription',
  'Send a log with the request that it is about.',
)

/** The key of the filter that asks for each. */
const KINDS = new Map([
  ['notifications/tools/list_changed', 'toolsListChanged'],
  ['notifications/prompts/list_changed', 'promptsListChanged'],
  ['notifications/resources/list_changed', 'resourcesListChanged'],
  ['notifications/resources/updated', 'resourceSubscriptions'],
  ['notifications/tasks', 'taskIds'],
])

function asksFor(params: JsonObject, key: string): boolean {
  const wish = objectOr(params.notifications)[key]
  return Array.isArray(wish) ? wish.length > 0 : wish === true
}

export const subscriptions: Family = (talk) => {
  const acknowledged = new WeakSet<Asked>()
  const wantingLogs = new Recent<number | null, true>()
  return {
    request({ message, frame }) {
      if (talk.isModern && metaOf(message.params)[META_KEYS.logLevel] !== undefined)
        wantingLogs.set(frame.call, true)
    },
    response: ({ frame }) => void wantingLogs.delete(frame.call),
    notification({ side, message: { method, params }, asked, frame }) {
      if (side !== 'server' || !talk.isModern || method === 'notifications/cancelled') return
      const listen = asked?.request.method === 'subscriptions/listen' ? asked : undefined
      const isTagged = metaOf(params)[META_KEYS.subscriptionId] !== undefined
      const about = { subject: method }
      if (method === 'notifications/message') {
        if (isTagged)
          talk.report(
            LOG_MISPLACED,
            side,
            'The server sent a log on a subscription, which carries only change notifications. The client may drop it.',
          )
        else if (wantingLogs.size === 0 && !talk.hasGap)
          talk.report(
            LOG_UNWANTED,
            side,
            'The server sent a log while no open request had asked for one. The client has nowhere to show it.',
          )
        return
      }
      const key = KINDS.get(method)
      if (!listen) {
        const isLost = !isTagged || (frame.call === null && talk.tracesServer)
        if ((key || method === ACKNOWLEDGED) && isLost)
          talk.report(
            NO_ID,
            side,
            `The server sent ${method} ${isTagged ? 'for a subscription that is not open' : 'without a subscriptionId'}. The client cannot deliver it, and keeps stale data.`,
            about,
          )
        return
      }
      const wishes = listen.request.params
      if (method === ACKNOWLEDGED) {
        acknowledged.add(listen)
        const extra = [...KINDS.values()].find((each) => asksFor(params, each) && !asksFor(wishes, each))
        if (extra)
          talk.report(
            UNWANTED,
            side,
            `The server acknowledged ${extra}, which the client did not ask for.`,
            about,
          )
        return
      }
      if (!acknowledged.has(listen))
        talk.report(
          EARLY,
          side,
          `The server sent ${method} before it acknowledged the subscription. The client may drop it.`,
          about,
        )
      if (key ? !asksFor(wishes, key) : method === 'notifications/progress')
        talk.report(
          UNWANTED,
          side,
          `The server sent ${method} on a subscription that did not ask for it. The client may drop it, or reload for nothing.`,
          about,
        )
    },
  }
}
