// What the SDK's `auth` needs around it: a place for what it learns, and a way to make requests.
import type { FetchLike, OAuthClientProvider } from '@modelcontextprotocol/client'
import type { Recorder } from '../journal/recorder.ts'
import { Cancellation } from '../proxy/http/cancellation.ts'
import type { Upstream } from '../proxy/http/upstream.ts'
import { callbackUrl } from './callback.ts'
import type { Credentials } from './credentials.ts'

const REQUEST_MS = 30_000

/** One flow's working copy. Nothing reaches the disk until the flow has succeeded. */
export interface Draft extends Partial<Credentials> {
  callbackPort: number
  state?: string
  verifier?: string
  signInUrl?: URL
}

export const providerFor = (draft: Draft, canRegister: boolean): OAuthClientProvider => ({
  redirectUrl: callbackUrl(draft.callbackPort),
  clientMetadata: {
    client_name: 'Sluice',
    redirect_uris: [callbackUrl(draft.callbackPort)],
    grant_types: ['authorization_code', 'refresh_token'],
    response_types: ['code'],
    token_endpoint_auth_method: 'none',
  },
  // Its warnings may quote a server's answer, and ours say the same without that risk.
  sdkLogger: {},
  state: () => draft.state ?? '',
  clientInformation: () => draft.client,
  saveClientInformation(client) {
    draft.client = client
  },
  tokens: () => draft.tokens,
  saveTokens(tokens) {
    draft.tokens = tokens
    draft.expiresAt = tokens.expires_in === undefined ? undefined : Date.now() + tokens.expires_in * 1000
  },
  redirectToAuthorization: (url) => void (draft.signInUrl = url),
  saveCodeVerifier: (verifier) => void (draft.verifier = verifier),
  codeVerifier: () => draft.verifier ?? '',
  discoveryState: () => draft.discovery,
  saveDiscoveryState: (discovery) => void (draft.discovery = discovery),
  invalidateCredentials(what) {
    if (what === 'tokens' || what === 'all') draft.tokens = undefined
    if ((what === 'client' || what === 'all') && canRegister) draft.client = undefined
  },
})

/** Goes the upstream's way, with its proxy and authorities, and records each step without its bodies. */
export const fetchThrough =
  (upstream: Upstream, recorder: Recorder): FetchLike =>
  async (address, init) => {
    const request = new Request(address, init)
    const url = new URL(request.url)
    if (url.protocol !== 'https:' && url.protocol !== 'http:')
      throw new Error(`the server named a ${url.protocol} address`)
    const body = request.body ? Buffer.from(await request.arrayBuffer()) : undefined
    const cancellation = new Cancellation()
    const timer = setTimeout(() => cancellation.cancel(), REQUEST_MS)
    try {
      const sent = {
        method: request.method,
        url,
        headers: Object.fromEntries(request.headers),
        body,
        cancellation,
      }
      const reply = await upstream.sendAsIs(
        { ...sent, staysOnOrigin: body !== undefined },
        { recorder, ids: [] },
      )
      const text = (await reply.whole()).toString()
      return new Response(text || null, {
        status: reply.status,
        headers: { 'content-type': reply.mediaType },
      })
    } catch (error) {
      throw cancellation.isCancelled
        ? new Error(`${url.origin} did not answer in ${REQUEST_MS / 1000} s`)
        : error
    } finally {
      clearTimeout(timer)
    }
  }
