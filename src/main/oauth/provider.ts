// What the SDK's `auth` needs around it: a place for what it learns, and a way to make requests.
import type { FetchLike, OAuthClientProvider } from '@modelcontextprotocol/client'
import { messageOf } from '../../shared/errors.ts'
import type { Recorder } from '../journal/recorder.ts'
import { Cancellation } from '../proxy/http/cancellation.ts'
import { statusText } from '../proxy/http/causes.ts'
import type { Upstream } from '../proxy/http/upstream.ts'
import { callbackUrl } from './callback.ts'
import type { Credentials } from './credentials.ts'

const REQUEST_MS = 30_000

/** One flow's working copy. Nothing reaches the disk until the flow has succeeded. */
export interface Draft extends Partial<Credentials> {
  callbackPort: number
  isClientGiven: boolean
  state?: string
  verifier?: string
  signInUrl?: URL
  /** Why the authorization server could not say yes or no. */
  outage?: string
}

export const providerFor = (draft: Draft): OAuthClientProvider => ({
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
  // The client stays, or the SDK would register another in the middle of a flow and hide the first refusal.
  invalidateCredentials(what) {
    if (what === 'tokens' || what === 'all') draft.tokens = undefined
  },
})

/** Goes the upstream's way, with its proxy and authorities, and records each step without its bodies. */
export const fetchThrough =
  (upstream: Upstream, recorder: Recorder, draft: Draft): FetchLike =>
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
      if (reply.status >= 500 || reply.status === 429)
        draft.outage = `${url.origin} answered ${statusText(reply.status)}`
      return new Response(text || null, {
        status: reply.status,
        headers: { 'content-type': reply.mediaType },
      })
    } catch (error) {
      draft.outage = cancellation.isCancelled
        ? `${url.origin} did not answer in ${REQUEST_MS / 1000} s`
        : messageOf(error)
      throw new Error(draft.outage, { cause: error })
    } finally {
      clearTimeout(timer)
    }
  }
