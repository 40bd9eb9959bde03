// Tokens on disk: one owner-only file for each upstream, replaced whole so that readers need no lock.
import { createHash } from 'node:crypto'
import { readFileSync, rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import type {
  OAuthDiscoveryState,
  StoredOAuthClientInformation,
  StoredOAuthTokens,
} from '@modelcontextprotocol/client'
import { UserError } from '../../shared/errors.ts'
import { isObject, scalarText, tryParse } from '../../shared/json-text.ts'
import { redactUrl } from '../journal/redact.ts'
import { replaceFile } from '../system/files.ts'
import { oauthFolder } from '../system/home.ts'

const FORMAT = 1

export interface Credentials {
  client: StoredOAuthClientInformation
  tokens: StoredOAuthTokens
  discovery: OAuthDiscoveryState | undefined
  /** The scope that was asked for. */
  scope: string | undefined
  /** The user named the client, and Sluice did not register it. */
  isClientGiven: boolean
  /** A refresh leaves this as it is. */
  signedInAt: number
  /** The client is registered for this port's callback. */
  callbackPort: number
  expiresAt: number | undefined
}

export class CredentialFile {
  readonly path: string
  readonly #upstream: URL
  #cached: { stamp: string; credentials: Credentials | undefined } | undefined

  constructor(home: string, upstream: URL) {
    const address = upstream.origin + upstream.pathname.replace(/\/$/, '') + upstream.search
    const digest = createHash('sha256').update(address).digest('hex').slice(0, 32)
    this.path = join(oauthFolder(home), `${upstream.hostname.replaceAll(/[^\w.-]/g, '_')}-${digest}.json`)
    this.#upstream = upstream
  }

  /** What is on disk now. A file that cannot be read is as good as none. */
  read(): Credentials | undefined {
    let stored: unknown
    let stamp: string
    try {
      const stats = statSync(this.path, { throwIfNoEntry: false })
      if (!stats) return undefined
      stamp = `${stats.ino} ${stats.mtimeMs}`
      if (this.#cached?.stamp === stamp) return this.#cached.credentials
      stored = tryParse(readFileSync(this.path, 'utf8'))
    } catch {
      return undefined
    }
    if (isObject(stored) && Number(scalarText(stored.format)) > FORMAT)
      throw new UserError(
        `${this.path} was written by a newer Sluice. Upgrade Sluice, or sign out and in again.`,
      )
    const isWhole =
      isObject(stored) &&
      isObject(stored.client) &&
      isObject(stored.tokens) &&
      typeof stored.tokens.access_token === 'string'
    this.#cached = { stamp, credentials: isWhole ? (stored as Credentials) : undefined }
    return this.#cached.credentials
  }

  write(credentials: Credentials): void {
    replaceFile(
      this.path,
      JSON.stringify({ ...credentials, format: FORMAT, upstream: redactUrl(this.#upstream.href) }, null, 2),
    )
    this.#cached = undefined
  }

  /** Gives whether there was anything to remove. */
  remove(): boolean {
    const existed = statSync(this.path, { throwIfNoEntry: false }) !== undefined
    rmSync(this.path, { force: true })
    return existed
  }
}
