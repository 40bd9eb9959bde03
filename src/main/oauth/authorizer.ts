// Sluice holds its own token for an upstream, because a client's would be for the wrong audience: the local URL.
// This part runs on every request, so it is light. The flows, and the SDK, load at the first refusal.
import { existsSync } from 'node:fs'
import { messageOf } from '../../shared/errors.ts'
import type { Recorder } from '../journal/recorder.ts'
import { redactUrl } from '../journal/redact.ts'
import type { Authorizer, Refusal, Upstream } from '../proxy/http/upstream.ts'
import { oauthFolder } from '../system/home.ts'
import type { CredentialFile, Credentials } from './credentials.ts'
import type * as flowsModule from './flows.ts'
import type { OAuthOptions, Wanted } from './flows.ts'

/** A token this close to its end is refreshed first. */
const EARLY_MS = 10_000
/** After a sign-in that did not help, requests fail for this long rather than open the browser again. */
const QUIET_MS = 60_000
const REFUSED = 'the upstream refuses the token from the sign-in just made'

interface SignIn {
  done: Promise<void>
  /** Rejects if no browser could be opened for it. */
  noBrowser: Promise<never>
  scope: string | undefined
  endedAt?: number
  hasSucceeded?: boolean
}

const authorizationOf = (stored: Credentials | undefined) => stored && `Bearer ${stored.tokens.access_token}`
const isEnding = (stored: Credentials | undefined) =>
  stored?.tokens.refresh_token !== undefined && Date.now() > (stored.expiresAt ?? Infinity) - EARLY_MS

export class OAuthAuthorizer implements Authorizer {
  readonly #upstream: Upstream
  readonly #options: OAuthOptions
  readonly #waitsWithoutBrowser: boolean
  #file: CredentialFile | undefined
  #refreshing: Promise<boolean> | undefined
  /** A refresh of this token has been tried ahead of its end. */
  #refreshedEarly: string | undefined
  #signIn: SignIn | undefined
  #refusedAt = -Infinity

  /** Where no browser opens, a request that does not wait is refused at once. The sign-in stays open either way. */
  constructor(upstream: Upstream, options: OAuthOptions, waitsWithoutBrowser: boolean) {
    this.#upstream = upstream
    this.#options = options
    this.#waitsWithoutBrowser = waitsWithoutBrowser
  }

  async authorization(recorder: Recorder): Promise<string | undefined> {
    if (!this.#file && !existsSync(oauthFolder(this.#options.home))) return undefined
    const file = this.#file ?? (await this.#openFile())
    const stored = file.read()
    const current = authorizationOf(stored)
    if (!isEnding(stored) || (this.#refreshedEarly === current && !this.#refreshing)) return current
    await this.#refresh(file, recorder).catch(() => false)
    const fresh = file.read()
    // One that could not be refreshed, or is short-lived from the start, is used until it is refused.
    if (isEnding(fresh)) this.#refreshedEarly = authorizationOf(fresh)
    return authorizationOf(fresh)
  }

  async recover({ status, challenge, sent, attempt }: Refusal, recorder: Recorder): Promise<boolean> {
    const needsScope = status === 403 && /insufficient_scope/.test(challenge ?? '')
    if (!needsScope && (status !== 401 || (challenge && !/\bBearer\b/i.test(challenge)))) return false
    const [file, flows] = await Promise.all([this.#openFile(), import('./flows.ts')])
    const stored = file.read()
    if (stored && authorizationOf(stored) !== sent) return true
    const wanted = flows.readChallenge(challenge, stored?.scope, this.#options.scope)
    try {
      if (!needsScope && attempt === 0 && (await this.#refresh(file, recorder))) return true
      const last = this.#signIn
      const isFutile =
        last?.scope === wanted.scope &&
        (attempt > 0 || !last?.hasSucceeded || performance.now() - this.#refusedAt < QUIET_MS)
      const isFresh =
        last && (last.endedAt === undefined || (isFutile && performance.now() - last.endedAt < QUIET_MS))
      const signIn = isFresh ? last : this.#beginSignIn(file, wanted, recorder, flows)
      const wasOver = signIn.endedAt !== undefined
      await (this.#waitsWithoutBrowser ? signIn.done : Promise.race([signIn.done, signIn.noBrowser]))
      if (!wasOver) return true
      this.#refusedAt = performance.now()
      throw new Error(REFUSED)
    } catch (error) {
      const advice = `To try again, run: sluice login ${redactUrl(this.#upstream.url.href)}`
      throw new Error(`Signing in failed: ${messageOf(error).replace(/\.$/, '')}. ${advice}`, {
        cause: error,
      })
    }
  }

  async #openFile(): Promise<CredentialFile> {
    const { CredentialFile } = await import('./credentials.ts')
    return (this.#file ??= new CredentialFile(this.#options.home, this.#upstream.url))
  }

  #refresh(file: CredentialFile, recorder: Recorder): Promise<boolean> {
    const stale = file.read()
    this.#refreshing ??= import('./flows.ts')
      .then(({ refresh }) =>
        refresh({ upstream: this.#upstream, options: this.#options, file, recorder }, stale),
      )
      .finally(() => (this.#refreshing = undefined))
    return this.#refreshing
  }

  #beginSignIn(file: CredentialFile, wanted: Wanted, recorder: Recorder, flows: typeof flowsModule) {
    let onNoBrowser = () => {}
    const noBrowser = new Promise<never>(
      (_, reject) => (onNoBrowser = () => reject(new Error('no browser could be opened'))),
    )
    noBrowser.catch(() => {})
    const done = flows.signInOnce(
      { upstream: this.#upstream, options: this.#options, file, recorder, onNoBrowser },
      wanted,
    )
    const signIn: SignIn = { done, noBrowser, scope: wanted.scope }
    const ended = (hasSucceeded: boolean) => () =>
      Object.assign(signIn, { endedAt: performance.now(), hasSucceeded })
    done.then(ended(true), ended(false))
    return (this.#signIn = signIn)
  }
}
