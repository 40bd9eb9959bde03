// What Sluice says to a client in the server's stead.
import { formatDuration } from '../../shared/format.ts'
import type { Hold } from '../../shared/holds.ts'
import { spanAt } from '../../shared/json-text.ts'
import { setAt } from '../protocol/edit.ts'
import { errorResponse, statelessVersionOf } from '../protocol/envelope.ts'
import type { Request } from '../protocol/message.ts'

/** Sluice's own code, for requests that have no form for a failed result. */
export const REFUSED_CODE = -31_001

export const DENIED = '[POLICY DENIED] '
export const PENDING = '[APPROVAL PENDING] '

export const resultResponse = (id: string, result: string): Buffer =>
  Buffer.from(`{"jsonrpc":"2.0","id":${id},"result":${result}}`)

const CACHEABLE =
  /^(?:(?:tools|prompts|resources|resources\/templates)\/list|resources\/read|server\/discover)$/

/** A response that a person or a hook wrote, with what the request's era requires of a result. No client should keep it. */
export function fittedTo(request: Request, response: Buffer): Buffer {
  if (statelessVersionOf(request) === null) return response
  const hasType = spanAt(response.toString(), ['result', 'resultType'])
  const typed = hasType ? response : setAt(response, ['result', 'resultType'], '"complete"')
  if (!CACHEABLE.test(request.method)) return typed
  return setAt(setAt(typed, ['result', 'ttlMs'], '0'), ['result', 'cacheScope'], '"private"')
}

/** A tool result where it can be, because that is what reaches the model. A client that asked for a task expects none. */
export function refusal(request: Request, text: string): Buffer {
  if (request.method !== 'tools/call' || request.params.task !== undefined)
    return errorResponse(request.id, REFUSED_CODE, text)
  const kind = statelessVersionOf(request) === null ? {} : { resultType: 'complete' }
  return resultResponse(
    request.id,
    JSON.stringify({ ...kind, content: [{ type: 'text', text }], isError: true }),
  )
}

export const pendingText = ({ id, expiresAt }: Hold): string =>
  `${PENDING}This call has not run: it waits for a person's approval, with the id ${id}. ` +
  `Once it is approved, repeat it with exactly the same arguments. The request expires in ${formatDuration(Math.max(0, expiresAt - Date.now()))}.`

/** The values are tiny, so that they stay below any that the server reports later. */
export const heldProgress = (token: string, step: number): Buffer =>
  Buffer.from(
    `{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":${token},"progress":${step / 1e6},"message":"Waiting for approval"}}`,
  )
