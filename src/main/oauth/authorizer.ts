// Sluice holds its own token for an upstream, because a client's would be for the wrong audience: the local URL.
// This part runs on every request, so it is light. The flows, and the SDK, load at the first refusal.
import { existsSync } from 'node:fs'
import { messageOf } from '../../shared/errors.ts'
import type { Recorder } from '../journal/recorder.ts'
import { redactUrl } from '../journal/redact.ts'
import type { Authorizer, Refusal, Upstream } from '../proxy/http/upstream.ts'
import { oauthFolder } from '../system/home.ts'
import type { CredentialFile, Credentials } from './credentials.ts'
import type { OAuthOptions } from './flows.ts'
import { QUIET_MS, SignInGate } from './sign-in-gate.ts'

/** A token this close to its end is refreshed first. */
const EARLY_MS = 10_000
/** While nobody has signed in anywhere, this is how often a request looks again. A refusal always does. */
const LOOK_MS = 250

const authorizationOf = (stored: Credentials | undefined) => stored && `Bearer ${stored.tokens.access_token}`
const isEnding = (stored: Credentials | undefined) =>
  stored?.tokens.refresh_token !== undefined && Date.now() > (stored.expiresAt ?? Infinity) - EARLY_MS

export class OAuthAuthorizer implements Authorizer {
  readonly #upstream: Upstream
  readonly #options: OAuthOptions
  readonly #waitsWithoutBrowser: boolean
  readonly #gate = new SignInGate()
  #file: CredentialFile | undefined
  #lookedAt = -Infinity
  #refreshing: Promise<boolean> | undefined
  /** A refresh of this token has been tried ahead of its end. */
  #refreshedEarly: string | undefined

  /** Where no browser opens, a request that does not wait is refused at once. The sign-in stays open either way. */
  constructor(upstream: Upstream, options: OAuthOptions, waitsWithoutBrowser: boolean) {
    this.#upstream = upstream
    this.#options = options
    this.#waitsWithoutBrowser = waitsWithoutBrowser
  }

  async authorization(recorder: Recorder): Promise<string | undefined> {
    if (!this.#file && !this.#findsSignIns()) return undefined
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

  async recover(refusal: Refusal, recorder: Recorder): Promise<boolean> {
    const { status, challenge, sent, attempt, isOptional } = refusal
    const needsScope = status === 403 && /insufficient_scope/.test(challenge ?? '')
    const needsToken = status === 401 && (!challenge || /\bBearer\b/i.test(challenge))
    if (!needsScope && !needsToken) return false
    const file = await this.#openFile()
    const stored = file.read()
    if (stored && authorizationOf(stored) !== sent) return true
    try {
      if (needsToken && attempt === 0 && (await this.#refresh(file, recorder))) return true
      if (isOptional) return false
      await this.#signIn(file, stored, refusal, recorder)
      return true
    } catch (error) {
      const advice = `To try again, run: sluice login ${redactUrl(this.#upstream.url.href)}`
      throw new Error(`Signing in failed: ${messageOf(error).replace(/\.$/, '')}. ${advice}`, {
        cause: error,
      })
    }
  }

  #findsSignIns(): boolean {
    const now = process.uptime() * 1000
    if (now - this.#lookedAt < LOOK_MS) return false
    if (existsSync(oauthFolder(this.#options.home))) return true
    this.#lookedAt = now
    return false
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

  async #signIn(
    file: CredentialFile,
    refused: Credentials | undefined,
    { challenge, attempt }: Refusal,
    recorder: Recorder,
  ): Promise<void> {
    const { readChallenge, signInOnce } = await import('./flows.ts')
    const held = refused?.scope ?? refused?.tokens.scope
    const wanted = readChallenge(challenge, held, this.#options.scope)
    this.#gate.check(wanted.scope)
    const isJustMade = refused !== undefined && Date.now() - refused.signedInAt < QUIET_MS
    if (attempt > 0 && isJustMade && wanted.scope === held)
      this.#gate.fail(wanted.scope, new Error('the upstream refuses the token from the sign-in just made'))
    const flow = { upstream: this.#upstream, options: this.#options, file, recorder }
    const { done, noBrowser } = this.#gate.join(wanted.scope, (onNoBrowser) =>
      signInOnce({ ...flow, onNoBrowser }, wanted, refused),
    )
    await (this.#waitsWithoutBrowser ? done : Promise.race([done, noBrowser]))
  }
}
