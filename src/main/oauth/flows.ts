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
import { openCallback, SIGN_IN_MS, type Callback } from './callback.ts'
import type { CredentialFile, Credentials } from './credentials.ts'
import { fetchThrough, providerFor, type Draft } from './provider.ts'

const POLL_MS = 200
/** A client id that was registered by hand has a fixed callback, so it needs a port that is known ahead. */
const FIXED_CALLBACK_PORT = 47_615

export interface OAuthOptions {
  home: string
  clientId?: string
  /** How the user gives a client id, where that is no flag. */
  clientIdAdvice?: string
  clientSecret?: string
  scope?: string
  callbackPort?: number
  opensBrowser: boolean
  /** Tells the user where to sign in. */
  onSignInUrl(url: URL): void
  /** Gives up a sign-in that the user has not finished. */
  signal?: AbortSignal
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

/** Whether another process has signed in since `before` was read. Its refreshes do not count. */
const hasSignedIn = (file: CredentialFile, before: Credentials | undefined) =>
  ![undefined, before?.signedInAt].includes(file.read()?.signedInAt)

/** Runs `work` under a lock, unless another process has done it by the time that is had. */
async function unlessDone(
  file: CredentialFile,
  lockName: string,
  isDone: () => boolean,
  work: () => Promise<boolean>,
): Promise<boolean> {
  const options = { realpath: false, onCompromised() {} }
  makeFolder(dirname(file.path))
  while (!isDone()) {
    const release = await lockfile.lock(`${file.path}.${lockName}`, options).catch((error: unknown) => {
      if (codeOf(error) !== 'ELOCKED') throw error
    })
    if (release) return (isDone() ? Promise.resolve(true) : work()).finally(() => release().catch(() => {}))
    await sleep(POLL_MS)
  }
  return true
}

async function runAuth(
  { upstream, recorder, options }: Flow,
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
    const fetchFn = fetchThrough(upstream, recorder, draft)
    return await auth(providerFor(draft), { serverUrl: upstream.url, fetchFn, ...more })
  } catch (error) {
    // The SDK quotes the server's answer, which may quote what it was sent.
    const told = messageOf(error).replaceAll(/https?:\/\/[^\s"']+/g, redactUrl)
    const text = secrets.reduce<string>(
      (rest, secret) => (secret ? rest.replaceAll(secret, REDACTED) : rest),
      told,
    )
    const hint = /registration/i.test(text)
      ? `. If the server does not register clients, ${options.clientIdAdvice ?? 'give --client-id'}`
      : ''
    throw new Error(gistOf(text).replace(/^this body: /, '') + hint, { cause: error })
  }
}

function save(file: CredentialFile, draft: Draft): void {
  const {
    client,
    tokens,
    discovery,
    scope,
    callbackPort,
    isClientGiven,
    expiresAt,
    signedInAt = Date.now(),
  } = draft
  if (client && tokens)
    file.write({ client, tokens, discovery, scope, callbackPort, isClientGiven, expiresAt, signedInAt })
}

/**
 * Gives whether there is now a newer token than `stale`. Rejects if the authorization server is out of order,
 * since the refresh token may still be good and a browser would not help.
 */
export async function refresh(flow: Flow, stale: Credentials | undefined): Promise<boolean> {
  if (!stale?.tokens.refresh_token) return false
  const { file, recorder } = flow
  const isReplaced = () => ![undefined, stale.tokens.access_token].includes(file.read()?.tokens.access_token)
  return unlessDone(file, 'refresh', isReplaced, async () => {
    const draft: Draft = { ...stale }
    recorder.note('Sign-in: refreshing the token.')
    const isRefreshed = (await runAuth(flow, draft, {}).catch(() => {})) === 'AUTHORIZED'
    // A sign-in or a sign-out in the meantime stands.
    if (isRefreshed && file.read()?.signedInAt === stale.signedInAt) save(file, draft)
    recorder.note(`Sign-in: the token ${isRefreshed ? 'is' : 'could not be'} refreshed.`)
    if (!isRefreshed && draft.outage) throw new Error(`the token could not be refreshed: ${draft.outage}`)
    return isRefreshed
  })
}

/**
 * The client that the user named, now or at the last sign-in. Any other is registered afresh each time, because
 * servers forget clients and tie them to their first scope, and say so only in the browser.
 */
function givenClient({ options, file }: Flow) {
  const { clientId, clientSecret } = options
  if (clientId)
    return { client: { client_id: clientId, client_secret: clientSecret }, callbackPort: FIXED_CALLBACK_PORT }
  const stored = file.read()
  return stored?.isClientGiven ? stored : undefined
}

/** Resolves to nothing if another process signs in first. */
async function awaitVisit({ file, options }: Flow, callback: Callback) {
  const before = file.read()
  for (const deadline = performance.now() + SIGN_IN_MS; performance.now() < deadline;) {
    const visit = await Promise.race([callback.visited, sleep(POLL_MS)])
    if (visit || hasSignedIn(file, before)) return visit
    options.signal?.throwIfAborted()
  }
  throw new Error(`nobody finished it in ${SIGN_IN_MS / 60_000} minutes`)
}

async function authorize(flow: Flow, wanted: Wanted, callback: Callback, draft: Draft): Promise<void> {
  const { options, recorder, file } = flow
  await runAuth(flow, draft, { ...wanted, forceReauthorization: true })
  options.signal?.throwIfAborted()
  const url = draft.signInUrl
  if (!url || !isSafeToOpen(url))
    throw new Error(
      `the server's sign-in address (${url?.protocol}) is neither https nor on this machine, so it was not opened`,
    )
  recorder.note(`Sign-in: waiting for you at ${redactUrl(url.href)}`)
  options.onSignInUrl(url)
  if (options.opensBrowser) void openInBrowser(url).then((isOpen) => isOpen || flow.onNoBrowser?.())
  const visit = await awaitVisit(flow, callback)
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
  let callback: Callback | undefined
  try {
    const given = givenClient(flow)
    callback = await openCallback(flow.options.home, flow.options.callbackPort ?? given?.callbackPort ?? 0)
    await authorize(flow, wanted, callback, {
      client: given?.client,
      isClientGiven: given !== undefined,
      scope: wanted.scope,
      callbackPort: callback.port,
      state: callback.state,
    })
    flow.recorder.note('Sign-in: done.')
  } catch (error) {
    flow.recorder.note(`Sign-in: failed: ${messageOf(error)}`)
    throw error
  } finally {
    callback?.close()
  }
}

/** Of all the processes that need a sign-in, one makes it and the others wait for its token. */
export async function signInOnce(
  flow: Flow,
  wanted: Wanted,
  refused: Credentials | undefined,
): Promise<void> {
  const isDone = () => hasSignedIn(flow.file, refused)
  await unlessDone(flow.file, 'sign-in', isDone, () => signIn(flow, wanted).then(() => true))
}
