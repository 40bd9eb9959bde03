// What a client's first bytes say about how it speaks.
import { entriesOf } from '../../shared/json-fields.ts'
import { textAt } from '../../shared/json-text.ts'
import { messagesIn, methodOf, requestsAmong, statelessVersionOf } from '../protocol/envelope.ts'
import { LineFramer } from '../protocol/line-framer.ts'
import { CLIENT_META_KEYS, type Request } from '../protocol/message.ts'
import type { Relay } from '../proxy/relay.ts'

export interface Opening {
  initialize: Request | undefined
  /** In 2026-07-28, what the client puts in each `_meta`: keys with JSON texts. */
  meta: [key: string, json: string][] | undefined
  /** The handshake is over, or there is none. */
  isOver: boolean
  /** Its first message was too large to keep. */
  isUnknown: boolean
}

export function openingOf({ opening, isOpeningFull }: Pick<Relay, 'opening' | 'isOpeningFull'>): Opening {
  const messages = new LineFramer().push(Buffer.concat(opening)).flatMap((line) => messagesIn(line, false))
  const requests = requestsAmong(messages)
  const initialize = requests.findLast(({ method }) => method === 'initialize')
  const modern = initialize ? undefined : requests.findLast((each) => statelessVersionOf(each) !== null)
  const text = (modern && textAt(modern.text, ['params', '_meta'])) ?? '{}'
  // The log level is left out: a log names no request, so it would reach the client.
  const meta = entriesOf(text).filter(([key]) => CLIENT_META_KEYS.includes(key))
  const hasMovedOn = messages.some((message) =>
    message.kind === 'request'
      ? !['initialize', 'ping', 'server/discover'].includes(message.method)
      : methodOf(message) === 'notifications/initialized',
  )
  return {
    initialize,
    meta: modern && meta,
    isOver: hasMovedOn || modern !== undefined || isOpeningFull,
    isUnknown: isOpeningFull && requests.length === 0,
  }
}
