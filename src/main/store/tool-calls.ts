// Calls in the order of their ids, for figures that are kept up to date by position.
import type { CallStatus } from '../../shared/model.ts'
import type { Database } from './database.ts'

export interface CountedCall {
  id: number
  session: number
  /** Null unless it is a tool call. */
  tool: string | null
  at: number
  status: CallStatus
  /** Less the time held for a person. Null where the server was not asked, or gave no answer. */
  ms: number | null
  /** More may yet belong to it. */
  isOpen: number
}

const COLUMNS = `id, session, iif(method = 'tools/call' AND requester != 'server', name, NULL) AS tool,
  started_at AS at, status, links IS NOT NULL AS isOpen,
  CASE WHEN status NOT IN ('ok', 'error') THEN NULL
    WHEN (flags != '' OR held_ms > 0) AND NOT EXISTS (SELECT 1 FROM frames WHERE call = calls.id AND call != frames.id
      AND kind = 'response' AND origin = 'server') THEN NULL
    ELSE max(duration_ms - held_ms, 0) END AS ms`

export const callsAfter = (db: Database, id: number, limit: number): CountedCall[] =>
  db.all(`SELECT ${COLUMNS} FROM calls WHERE id > ? ORDER BY id LIMIT ?`, id, limit)

export const callsAmong = (db: Database, ids: number[]): CountedCall[] =>
  db.all(`SELECT ${COLUMNS} FROM calls WHERE id IN (SELECT value FROM json_each(?))`, JSON.stringify(ids))

/** Null for a session that is being deleted, or was imported. */
export const serverOfSession = (db: Database, key: number): string | null =>
  db.get<{ name: string }>(
    'SELECT name FROM sessions WHERE key = ? AND NOT hidden AND imported_at IS NULL',
    key,
  )?.name ?? null

export const callsOfServer = (db: Database, server: string): number =>
  db.number(
    'SELECT total(calls + outgoing) FROM sessions WHERE name = ? AND NOT hidden AND imported_at IS NULL',
    server,
  )
