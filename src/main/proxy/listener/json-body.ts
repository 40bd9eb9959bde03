import type { Trace } from '../../journal/exchange-log.ts'
import { joinChunks } from '../http/body.ts'
import type { UpstreamReply } from '../http/upstream-reply.ts'
import type { ClientReply } from './client-reply.ts'
import { forwardable } from './forwarded-headers.ts'

/**
 * A JSON body is held back for this long, up to this size, and streamed after that. While nothing has gone out,
 * an upstream that hangs up can still be reported as a JSON-RPC error.
 */
const HOLD = { ms: 200, bytes: 256_000 }

/** Records a long or slow JSON body and streams it to the client. Any other is given back whole, and not sent. */
export async function streamIfLong(
  reply: UpstreamReply,
  client: ClientReply,
  { recorder, channel }: Trace,
): Promise<Buffer | undefined> {
  const length = Number(reply.headers['content-length'] ?? Infinity)
  const held: Buffer[] = []
  let size = 0
  let isFlowing = false
  const release = () => {
    // The chunk that completes a body waits until the message is on record as whole.
    if (size >= length || client.isStreaming) return
    if (!isFlowing)
      client.head(reply.status, {
        ...forwardable(reply.headers),
        ...(length < Infinity && { 'content-length': length }),
      })
    isFlowing = true
    for (const chunk of held) recorder.piece(chunk, channel)
    client.write(held.splice(0))
  }
  let timer: NodeJS.Timeout | undefined
  await reply
    .chunks((chunk) => {
      held.push(chunk)
      size += chunk.length
      if (isFlowing || size > HOLD.bytes) release()
      else if (size < length) timer ??= setTimeout(release, HOLD.ms)
    })
    .finally(() => clearTimeout(timer))
  if (!isFlowing) return joinChunks(held)
  recorder.message('server', joinChunks(held), channel)
  client.waiting.clear()
  client.write(held)
  client.end()
  return undefined
}
