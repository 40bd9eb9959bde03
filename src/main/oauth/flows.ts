// Signing in and refreshing, on the SDK's auth functions. Locks keep several wrappers from spending one refresh
// token twice, and from opening a browser each.
import { dirname } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { auth, computeScopeUnion, extractWWWAuthenticateParams } from '@modelcontextprotocol/client'
import lockfile from 'proper-lockfile'
import { codeOf, messageOf } from '../../shared/errors.ts'
import { REDACTED } from '../../shared/secrets.ts'
import type { Recorder } from '../journal/recorder.ts'
import { redactUrl } from '../journal/redact.ts'
import { gistOf } from '../proxy/http/causes.ts'
import type { Upstream } from '../proxy/http/upstream.ts'
import { isSafeToOpen, openInBrowser } from '../system/browser.ts'
import { makeFolder } from '../system/files.ts'
import { openCallback, type Callback } from './callback.ts'
import type { CredentialFile, Credentials } from './credentials.ts'
import { fetchThrough, providerFor, type Draft } from './provider.ts'

const SIGN_IN_MS = 5 * 60_000
const POLL_MS = 200
/** A client id that was registered by hand has a fixed callback, so it needs a port that is known ahead. */
const FIXED_CALLBACK_PORT = 47_615

export interface OAuthOptions {
  home: string
  clientId?: string
  clientSecret?: string
  scope?: string
  callbackPort?: number
  opensBrowser: boolean
  /** Tells the user where to sign in. */
  onSignInUrl(url: URL): void
}

export interface Flow {
  upstream: Upstream
  options: OAuthOptions
  file: CredentialFile
  recorder: Recorder
  onNoBrowser?: () => void
}

/** What an upstream's refusal asks for. */
export interface Wanted {
  scope: string | undefined
  resourceMetadataUrl: URL | undefined
}

/** A wider scope is asked for together with the ones before, or the new token would lack those. */
export function readChallenge(challenge: string | undefined, ...scopes: (string | undefined)[]): Wanted {
  const response = new Response(null, { headers: challenge ? { 'www-authenticate': challenge } : {} })
  const { scope, resourceMetadataUrl } = extractWWWAuthenticateParams(response)
  return { scope: computeScopeUnion(...scopes, scope), resourceMetadataUrl }
}

const isSame = (one: Credentials | undefined, other: Credentials | undefined) =>
  one?.tokens.access_token === other?.tokens.access_token

/** Runs `work` under a lock, unless another process has replaced `stale` by the time that is had. */
async function unlessReplaced(
  file: CredentialFile,
  lockName: string,
  stale: Credentials | undefined,
  work: () => Promise<boolean>,
): Promise<boolean> {
  const isReplaced = () => file.read() !== undefined && !isSame(file.read(), stale)
  const options = { realpath: false, onCompromised() {} }
  makeFolder(dirname(file.path))
  while (!isReplaced()) {
    const release = await lockfile.lock(`${file.path}.${lockName}`, options).catch((error: unknown) => {
      if (codeOf(error) !== 'ELOCKED') throw error
    })
    if (release)
      return (isReplaced() ? Promise.resolve(true) : work()).finally(() => release().catch(() => {}))
    await sleep(POLL_MS)
  }
  return true
}

async function runAuth(
  { upstream, options, recorder }: Flow,
  draft: Draft,
  more: Partial<Parameters<typeof auth>[1]>,
) {
  const secrets = [
    draft.tokens?.refresh_token,
    draft.client?.client_secret,
    more.authorizationCode,
    draft.verifier,
  ]
  try {
    const fetchFn = fetchThrough(upstream, recorder)
    return await auth(providerFor(draft, !options.clientId), { serverUrl: upstream.url, fetchFn, ...more })
  } catch (error) {
    // The SDK quotes the server's answer, which may quote what it was sent.
    const told = messageOf(error).replaceAll(/https?:\/\/[^\s"']+/g, redactUrl)
    const text = secrets.reduce<string>(
      (rest, secret) => (secret ? rest.replaceAll(secret, REDACTED) : rest),
      told,
    )
    const hint = /registration/i.test(text)
      ? '. If the server does not register clients, give --client-id'
      : ''
    throw new Error(gistOf(text).replace(/^this body: /, '') + hint, { cause: error })
  }
}

function save(
  file: CredentialFile,
  { client, tokens, discovery, scope, callbackPort, expiresAt }: Draft,
): void {
  if (client && tokens) file.write({ client, tokens, discovery, scope, callbackPort, expiresAt })
}

/** Gives whether there is now a newer token than `stale`. */
export async function refresh(flow: Flow, stale: Credentials | undefined): Promise<boolean> {
  if (!stale?.tokens.refresh_token) return false
  return unlessReplaced(flow.file, 'refresh', stale, async () => {
    const draft: Draft = { ...stale }
    flow.recorder.note('Sign-in: refreshing the token.')
    const result = await runAuth(flow, draft, {}).catch(messageOf)
    if (result === 'AUTHORIZED') save(flow.file, draft)
    flow.recorder.note(
      `Sign-in: ${result === 'AUTHORIZED' ? 'the token is refreshed' : 'the token could not be refreshed'}.`,
    )
    return result === 'AUTHORIZED'
  })
}

/** A registered client keeps its callback's port. If that is taken, a new client is registered. */
async function prepare({ options, file }: Flow): Promise<{ callback: Callback; client: Draft['client'] }> {
  const { clientId, clientSecret, callbackPort } = options
  const stored = file.read()
  if (clientId) {
    const callback = await openCallback(callbackPort ?? FIXED_CALLBACK_PORT)
    return { callback, client: { client_id: clientId, client_secret: clientSecret } }
  }
  const callback = await openCallback(callbackPort ?? stored?.callbackPort ?? 0).catch((error: unknown) => {
    if (callbackPort) throw error
    return openCallback(0)
  })
  return { callback, client: callback.port === stored?.callbackPort ? stored.client : undefined }
}

/** Resolves to nothing if another process signs in first. */
async function awaitVisit(file: CredentialFile, callback: Callback) {
  const before = file.read()
  for (const deadline = performance.now() + SIGN_IN_MS; performance.now() < deadline;) {
    const visit = await Promise.race([callback.visited, sleep(POLL_MS)])
    if (visit) return visit
    const now = file.read()
    if (
      now &&
      now.tokens.refresh_token !== before?.tokens.refresh_token &&
      now.callbackPort !== callback.port
    )
      return undefined
  }
  throw new Error(`nobody finished it in ${SIGN_IN_MS / 60_000} minutes`)
}

async function authorize(flow: Flow, wanted: Wanted, callback: Callback, draft: Draft): Promise<void> {
  const { options, recorder, file } = flow
  await runAuth(flow, draft, { ...wanted, forceReauthorization: true })
  const url = draft.signInUrl
  if (!url || !isSafeToOpen(url))
    throw new Error(
      `the server's sign-in address (${url?.protocol}) is neither https nor on this machine, so it was not opened`,
    )
  recorder.note(`Sign-in: waiting for you at ${redactUrl(url.href)}`)
  options.onSignInUrl(url)
  if (options.opensBrowser) void openInBrowser(url).then((isOpen) => isOpen || flow.onNoBrowser?.())
  const visit = await awaitVisit(file, callback)
  if (!visit) return
  try {
    const {
      code,
      iss,
      error = 'no code was given',
      error_description: description,
    } = Object.fromEntries(visit.query)
    if (!code) throw new Error(`the authorization server said: ${(description ?? error).slice(0, 200)}`)
    await runAuth(flow, draft, { ...wanted, authorizationCode: code, iss })
    save(file, draft)
    visit.answer('Sluice is signed in. You can close this tab.')
  } catch (error) {
    visit.answer(`Signing in failed: ${messageOf(error)}`)
    throw error
  }
}

/** Discovery, registration if there is no client yet, the user's visit to the browser, and the token. */
export async function signIn(flow: Flow, wanted: Wanted): Promise<void> {
  flow.recorder.note(`Sign-in: starting${wanted.scope ? `, for the scope "${wanted.scope}"` : ''}.`)
  let opened: Callback | undefined
  try {
    const { callback, client } = await prepare(flow)
    opened = callback
    await authorize(flow, wanted, callback, {
      client,
      scope: wanted.scope,
      callbackPort: callback.port,
      state: callback.state,
    })
    flow.recorder.note('Sign-in: done.')
  } catch (error) {
    flow.recorder.note(`Sign-in: failed: ${messageOf(error)}`)
    throw error
  } finally {
    opened?.close()
  }
}

/** Of all the processes that need a sign-in, one makes it and the others wait for its token. */
export async function signInOnce(flow: Flow, wanted: Wanted): Promise<void> {
  await unlessReplaced(flow.file, 'sign-in', flow.file.read(), () => signIn(flow, wanted).then(() => true))
}
