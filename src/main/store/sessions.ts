import type { CheckedInput } from '../../shared/api.ts'
import { UserError } from '../../shared/errors.ts'
import type { SessionDetail, SessionRow } from '../../shared/model.ts'
import type { Database } from './database.ts'
import { toSessionDetail, toSessionRow, touchSession, type StoredSession } from './rows.ts'

const NEWEST_FIRST = 'ORDER BY started_at DESC, key DESC'

const visibleSessions = (db: Database) =>
  db.all<StoredSession>(`SELECT * FROM sessions WHERE NOT hidden ${NEWEST_FIRST}`)

export const listSessions = (db: Database): SessionRow[] => visibleSessions(db).map(toSessionRow)
export const listSessionDetails = (db: Database): SessionDetail[] => visibleSessions(db).map(toSessionDetail)

/** The other sessions of the same server that began in a span of time. */
export const sessionsBeside = (
  db: Database,
  { id, name }: SessionRow,
  from: number,
  to: number,
): SessionRow[] =>
  db
    .all<StoredSession>(
      `SELECT * FROM sessions WHERE NOT hidden AND imported_at IS NULL AND start ->> 'replayOf' IS NULL
         AND name = ? AND id != ? AND started_at BETWEEN ? AND ? ${NEWEST_FIRST}`,
      name,
      id,
      from,
      to,
    )
    .map(toSessionRow)

export function storedSession(db: Database, id: string): StoredSession {
  const stored = db.get<StoredSession>('SELECT * FROM sessions WHERE id = ? AND NOT hidden', id)
  if (!stored) throw new UserError(`There is no session "${id}". It may have been deleted.`, 'not-found')
  return stored
}

/** Those that the gateway of the session with this key opened, oldest first. */
export const sessionsBehind = (db: Database, key: number): StoredSession[] =>
  db.all(
    'SELECT * FROM sessions WHERE behind = (SELECT id FROM sessions WHERE key = ?) AND NOT hidden ORDER BY started_at, key',
    key,
  )

/** The keys of a session and of any behind it. */
export const keysWithin = (db: Database, id: string): number[] =>
  db.numbers('SELECT key AS value FROM sessions WHERE id = ? OR (behind = ? AND NOT hidden)', id, id)

/** A gateway's session stands for those behind it, although they start later. */
const MAY_BE_LAST =
  'NOT EXISTS (SELECT 1 FROM sessions AS gateway WHERE gateway.id = sessions.behind AND NOT gateway.hidden)'

export const getSession = (db: Database, id: string): SessionDetail => toSessionDetail(storedSession(db, id))

/** The id that a person means by an id, the start of one, or `last`: the last to be started or imported. */
export function resolveSession(db: Database, given: string): string {
  const prefix = given === 'last' ? '' : given.toLowerCase()
  const ids = db
    .all<{ id: string }>(
      `SELECT id FROM sessions WHERE NOT hidden AND instr(id, ?) = 1 AND ${given === 'last' ? MAY_BE_LAST : 'TRUE'}
       ORDER BY coalesce(imported_at, started_at) DESC, key DESC LIMIT 4`,
      prefix,
    )
    .map(({ id }) => id)
  const [first] = ids
  if (first && (ids.length === 1 || given === 'last')) return first
  if (first)
    throw new UserError(`"${given}" starts several sessions (${ids.join(', ')}). Give more of the id.`)
  if (given === 'last') throw new UserError('No session has been recorded yet.', 'not-found')
  throw new UserError(`There is no session "${given}". "sluice sessions" lists them.`, 'not-found')
}

/** As `last`, among those that are no replay. */
export const lastOriginal = (db: Database): string | undefined =>
  db.get<{ id: string }>(
    `SELECT id FROM sessions WHERE NOT hidden AND start ->> 'replayOf' IS NULL AND ${MAY_BE_LAST}
     ORDER BY coalesce(imported_at, started_at) DESC, key DESC LIMIT 1`,
  )?.id

export function updateSession(
  db: Database,
  { id, label, pinned }: CheckedInput<'sessions.update'>,
): SessionRow {
  return db.write(() => {
    const { key } = storedSession(db, id)
    if (label !== undefined) db.run('UPDATE sessions SET label = ? WHERE key = ?', label?.trim() || null, key)
    if (pinned !== undefined) db.run('UPDATE sessions SET pinned = ? WHERE key = ?', Number(pinned), key)
    touchSession(db, key)
    return toSessionRow(storedSession(db, id))
  })
}
