// The servers in the store, each with its catalogue and with what has changed since its tools were accepted.
import { createHash } from 'node:crypto'
import type { Catalogue, Listing } from '../../shared/catalogue.ts'
import { messageOf, UserError } from '../../shared/errors.ts'
import type { PendingChange, ServerDetail, ServerRow } from '../../shared/servers.ts'
import type { Database } from '../store/database.ts'
import {
  latestIntroduction,
  latestListing,
  listingsIn,
  serverSessions,
  type ServerSession,
} from '../store/listings.ts'
import { fromJson } from '../store/rows.ts'
import { AcceptedFile } from './accepted-file.ts'
import { baselineOf, sourceOf, withChanges, withFirstSight, type Accepted } from './accepted.ts'
import { compareItems } from './compare.ts'

/** After this long, a client is not going to ask for the next page. */
const PAGING_MS = 10_000

interface Source {
  source: string
  sessions: ServerSession[]
}

interface Comparison {
  /** What it was worked out from. */
  basis: string
  accepted: Accepted | undefined
  tools: Listing | null
  changes: PendingChange[]
}

function grouped(sessions: ServerSession[], keyOf: (session: ServerSession) => string) {
  const groups = new Map<string, ServerSession[]>()
  for (const session of sessions) {
    const key = keyOf(session)
    if (!groups.get(key)?.push(session)) groups.set(key, [session])
  }
  return [...groups]
}

const sourceOfSession = ({ command, upstream }: ServerSession) =>
  sourceOf({ command: fromJson<string[]>(command), upstream })

const keysOf = (sessions: ServerSession[]) => sessions.map(({ key }) => key)

/** One that never listed tools, such as a mistyped command, counts only where none did. */
function sourcesOf(sessions: ServerSession[]): Source[] {
  const all = grouped(sessions, sourceOfSession).map(([source, own]) => ({ source, sessions: own }))
  return all.filter((each, index) => index === 0 || each.sessions[0]?.lastListing)
}

export class Survey {
  readonly #db: Database
  readonly #home: string
  readonly #files = new Map<string, AcceptedFile>()
  readonly #comparisons = new Map<string, Comparison>()

  constructor(db: Database, home: string) {
    this.#db = db
    this.#home = home
  }

  /** In order of name, one server a step. */
  *rows(): Generator<ServerRow> {
    const servers = grouped(serverSessions(this.#db, null), ({ name }) => name)
    for (const [name, sessions] of servers.toSorted(([a], [b]) => a.localeCompare(b))) {
      const { accepted, problem } = this.#accepted(name, sessions)
      const compared = sourcesOf(sessions).map((each) => ({
        ...each,
        ...this.#compare(name, each, accepted),
      }))
      yield {
        name,
        isLive: sessions.some(({ isLive }) => isLive),
        tools: compared[0]?.tools?.items.length ?? null,
        changes: compared.reduce((sum, { changes }) => sum + changes.length, 0),
        sources: compared.map(({ source, changes }) => ({ source, changes: changes.length })),
        problem,
      }
    }
  }

  /** With its secrets. */
  detail(server: string, source: string | undefined): ServerDetail {
    const db = this.#db
    const sessions = serverSessions(db, server)
    const sources = sourcesOf(sessions)
    const chosen = sources.find((each) => source === undefined || each.source === source)
    if (!chosen) throw new UserError(`No session of "${server}" is stored.`, 'not-found')
    const { tools, changes } = this.#compare(server, chosen, this.#accepted(server, sessions).accepted)
    const keys = keysOf(chosen.sessions)
    const catalogue: Catalogue = db.read(() => ({
      ...latestIntroduction(db, keys),
      tools,
      resources: latestListing(db, keys, 'resources'),
      resourceTemplates: latestListing(db, keys, 'resourceTemplates'),
      prompts: latestListing(db, keys, 'prompts'),
    }))
    return { source: chosen.source, catalogue, changes }
  }

  accept(server: string, source: string | undefined, stamps: string[]): void {
    const detail = this.detail(server, source)
    const wanted = new Set(stamps)
    const changes = detail.changes.filter(({ stamp }) => wanted.has(stamp))
    if (new Set(changes.map(({ stamp }) => stamp)).size < wanted.size)
      throw new UserError(
        'Nothing was accepted: a tool has changed again, or was accepted elsewhere. Look once more.',
      )
    const listed = detail.catalogue.tools?.items ?? []
    this.#fileOf(server).update((accepted) => withChanges(accepted, detail.source, listed, changes))
  }

  #fileOf(server: string): AcceptedFile {
    const file = this.#files.get(server) ?? new AcceptedFile(this.#home, server)
    this.#files.set(server, file)
    return file
  }

  /** Where no proxy has noted a first sight, the oldest stored listing is it. */
  #accepted(server: string, sessions: ServerSession[]): { accepted?: Accepted; problem: string | null } {
    try {
      const accepted = this.#fileOf(server).update((known) => {
        const first = known.baselines.length === 0 && this.#firstListing(sessions)
        const session = first && sessions.find(({ id }) => id === first.seen.session)
        return session ? withFirstSight(known, sourceOfSession(session), first.items) : known
      })
      return { accepted, problem: null }
    } catch (error) {
      if (!(error instanceof UserError)) throw error
      return { problem: messageOf(error) }
    }
  }

  #firstListing(sessions: ServerSession[]): Listing | undefined {
    const keys = keysOf(sessions.filter(({ isGateway }) => !isGateway))
    for (const listing of listingsIn(this.#db, keys, 'tools', 'oldest'))
      if (listing.items.length > 0)
        return listing.isComplete || Date.now() - listing.seen.at > PAGING_MS ? listing : undefined
    return undefined
  }

  #compare(server: string, { source, sessions }: Source, accepted: Accepted | undefined): Comparison {
    const key = JSON.stringify([server, source])
    const basis = `${sessions[0]?.lastListing} ${sessions.length}`
    const known = this.#comparisons.get(key)
    if (known?.basis === basis && known.accepted === accepted) return known
    const tools = this.#db.read(() => latestListing(this.#db, keysOf(sessions), 'tools'))
    // A gateway's tools are Sluice's own, or are compared under the names of their servers.
    const found =
      tools && accepted?.baselines.length && !sessions[0]?.isGateway
        ? compareItems(baselineOf(accepted, source), tools.items, tools.isComplete)
        : []
    const changes = found.map((change) => ({
      ...change,
      stamp: createHash('sha256')
        .update(JSON.stringify([change.name, change.after]))
        .digest('hex')
        .slice(0, 16),
    }))
    const comparison = { basis, accepted, tools, changes }
    this.#comparisons.set(key, comparison)
    return comparison
  }
}
