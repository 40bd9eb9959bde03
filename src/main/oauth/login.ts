import { messageOf, UserError } from '../../shared/errors.ts'
import type { Recorder } from '../journal/recorder.ts'
import { startRecording } from '../proxy/context.ts'
import type { Upstream } from '../proxy/http/upstream.ts'
import type { Log } from '../system/log.ts'
import { CredentialFile } from './credentials.ts'
import { readChallenge, signIn, type OAuthOptions } from './flows.ts'

const PING = Buffer.from('{"jsonrpc":"2.0","id":"sluice-login","method":"ping"}')

/** Asks with no token, so that the refusal says where to sign in. An HTTP+SSE server refuses only a GET. */
async function challengeOf(upstream: Upstream, recorder: Recorder): Promise<string | undefined> {
  const headers = { accept: 'application/json, text/event-stream', 'content-type': 'application/json' }
  for (const request of [{ method: 'POST', body: PING }, { method: 'GET' }]) {
    const reply = await upstream.sendAsIs({ ...request, headers }, { recorder, ids: [] })
    reply.discard()
    if (reply.status === 401) return reply.headers['www-authenticate']
  }
  return undefined
}

/** A sign-in that the user asked for. Its steps are recorded as a session of their own. */
export async function login(
  upstream: Upstream,
  options: OAuthOptions,
  name: string,
  log: Log,
): Promise<void> {
  const recorder = startRecording(
    { home: options.home, name, redact: false, log },
    { transport: 'http', upstream: upstream.url.href },
  )
  options.signal?.addEventListener('abort', () => upstream.close())
  try {
    options.signal?.throwIfAborted()
    const file = new CredentialFile(options.home, upstream.url)
    const wanted = readChallenge(await challengeOf(upstream, recorder), options.scope)
    await signIn({ upstream, options, file, recorder }, wanted)
    recorder.end({ reason: 'closed', message: 'Signed in.' })
  } catch (error) {
    const message = options.signal?.aborted
      ? 'Signing in was cancelled.'
      : `Signing in failed: ${messageOf(error).replace(/\.$/, '')}.`
    recorder.end({ reason: 'closed', message })
    throw new UserError(message)
  } finally {
    upstream.close()
  }
}
