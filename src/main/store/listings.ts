// What servers said of themselves. It is read from their own answers, which an index on the calls finds.
import {
  LISTS,
  type Introduction,
  type Item,
  type Listing,
  type ListKind,
  type Sighting,
} from '../../shared/catalogue.ts'
import { stringAt } from '../../shared/json-fields.ts'
import { textAt } from '../../shared/json-text.ts'
import type { PeerInfo } from '../../shared/model.ts'
import { itemsIn } from '../protocol/lists.ts'
import type { Database } from './database.ts'
import { frameBytes } from './frames.ts'
import { fromJson } from './rows.ts'

const PAGES_SEARCHED = 2000

/** SQLite uses a partial index only where the query repeats its condition. */
const ANSWERED = `calls.method IN ('initialize', 'server/discover', 'tools/list', 'resources/list', 'resources/templates/list', 'prompts/list')
  AND calls.status = 'ok' AND calls.requester != 'server'`

/** The server's own last answer, before any policy or person changed it. */
export const answerBytes = (db: Database, call: number): Buffer | undefined =>
  db.get<{ body: Buffer }>(
    `SELECT body FROM frames WHERE call = ? AND call != id AND kind = 'response' AND origin = 'server'
     ORDER BY id DESC LIMIT 1`,
    call,
  )?.body

export const answerTo = (db: Database, call: number): string => answerBytes(db, call)?.toString() ?? ''

export interface ServerSession {
  key: number
  id: string
  name: string
  /** JSON. */
  command: string | null
  upstream: string | null
  isLive: number
  isGateway: number | null
  /** The call that last listed its tools, or 0. */
  lastListing: number
}

/** Of one server, or with null of all: the last to list its tools first. A file or a replay has no say here. */
export const serverSessions = (db: Database, server: string | null): ServerSession[] =>
  db.all(
    `SELECT key, id, name, start ->> 'command' AS command, start ->> 'upstream' AS upstream, ending IS NULL AS isLive,
       start ->> 'isGateway' AS isGateway,
       coalesce((SELECT calls.id FROM calls INDEXED BY catalogue_calls
         WHERE ${ANSWERED} AND session = key AND method = 'tools/list' ORDER BY calls.id DESC LIMIT 1), 0) AS lastListing
     FROM sessions WHERE NOT hidden AND imported_at IS NULL AND start ->> 'replayOf' IS NULL
       AND name = coalesce(?, name)
     ORDER BY lastListing DESC, key DESC`,
    server,
  )

const sightings = (db: Database, sessions: number[], method: string, order: 'ASC' | 'DESC', limit: number) =>
  db.all<Sighting>(
    `SELECT sessions.id AS session, calls.id AS call, calls.started_at AS at
     FROM calls INDEXED BY catalogue_calls JOIN sessions ON sessions.key = calls.session
     WHERE ${ANSWERED} AND calls.session IN (SELECT value FROM json_each(?)) AND method = ?
     ORDER BY calls.id ${order} LIMIT ?`,
    JSON.stringify(sessions),
    method,
    limit,
  )

/** Each listing in these sessions, with its pages joined. */
export function* listingsIn(
  db: Database,
  sessions: number[],
  kind: ListKind,
  first: 'newest' | 'oldest',
): Generator<Listing, undefined> {
  const found = sightings(
    db,
    sessions,
    LISTS[kind].method,
    first === 'newest' ? 'DESC' : 'ASC',
    PAGES_SEARCHED,
  )
  const inTime = first === 'newest' ? found.toReversed() : found
  const cursors = new Map<number, string | null>()
  const cursorOf = ({ call }: Sighting) => {
    if (!cursors.has(call)) cursors.set(call, stringAt(frameBytes(db, call).toString(), 'params', 'cursor'))
    return cursors.get(call)
  }
  const pageAfter = (page: Sighting, cursor: string) => {
    const continues = (later: Sighting) => later.call > page.call && cursorOf(later) === cursor
    // A client of 2026-07-28 may ask for the next page in what Sluice takes for another session.
    return (
      inTime.find((later) => later.session === page.session && continues(later)) ?? inTime.find(continues)
    )
  }
  for (const seen of found) {
    if (cursorOf(seen) !== null) continue
    const pages: Item[][] = []
    let isComplete = false
    for (let page: Sighting | undefined = seen; page;) {
      const answer = answerTo(db, page.call)
      pages.push(itemsIn(answer, kind))
      const next = stringAt(answer, 'result', 'nextCursor')
      isComplete = next === null && answer !== ''
      page = next === null ? undefined : pageAfter(page, next)
    }
    yield { items: pages.flat(), isComplete, seen }
  }
}

const UNFINISHED_SEARCHED = 20

/** Where the newest was not read to its end, the last that was supplies the rest. */
export function latestListing(db: Database, sessions: number[], kind: ListKind): Listing | null {
  const listings = listingsIn(db, sessions, kind, 'newest')
  const newest = listings.next().value
  if (!newest || newest.isComplete) return newest ?? null
  const names = new Set(newest.items.map(({ name }) => name))
  let searched = 0
  for (const { items, isComplete } of listings) {
    if (isComplete)
      return { ...newest, items: [...newest.items, ...items.filter(({ name }) => !names.has(name))] }
    if (++searched === UNFINISHED_SEARCHED) break
  }
  return newest
}

export function latestIntroduction(db: Database, sessions: number[]): Introduction {
  const [seen = null] = ['initialize', 'server/discover']
    .flatMap((method) => sightings(db, sessions, method, 'DESC', 1))
    .toSorted((a, b) => b.call - a.call)
  const answer = seen ? answerTo(db, seen.call) : ''
  const peer = db.get<{ server_info: string | null; protocol_version: string | null }>(
    `SELECT server_info, protocol_version FROM sessions WHERE key IN (SELECT value FROM json_each(?))
     ORDER BY server_info IS NULL, protocol_version IS NULL, key DESC LIMIT 1`,
    JSON.stringify(sessions),
  )
  return {
    serverInfo: fromJson<PeerInfo>(peer?.server_info ?? null),
    protocolVersion: peer?.protocol_version ?? null,
    instructions: stringAt(answer, 'result', 'instructions'),
    capabilities: textAt(answer, ['result', 'capabilities']) ?? null,
    seen,
  }
}
