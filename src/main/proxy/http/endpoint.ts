import { redactUrl } from '../../journal/redact.ts'
import type { SseEvent } from '../../protocol/sse.ts'
import { WORDS } from './causes.ts'
import type { UpstreamReply } from './upstream-reply.ts'

/** Where an HTTP+SSE server wants its messages. It must be the server's own origin, which gets the credentials. */
export function endpointOf(event: SseEvent, stream: UpstreamReply): URL {
  const text = event.data?.toString().trim() ?? ''
  const url = URL.canParse(text, stream.url.href) ? new URL(text, stream.url) : undefined
  if (url?.origin === stream.url.origin) return url
  throw stream.complaint(`${WORDS.foreignEndpoint}, ${redactUrl(text.slice(0, 200))}`)
}
