import type { CallPage, CallQuery, CheckedInput } from '../../shared/api.ts'
import { UserError } from '../../shared/errors.ts'
import { parseFilter } from '../../shared/filter/parse.ts'
import { isOutgoing, type CallDetail, type CallRow } from '../../shared/model.ts'
import type { Database } from './database.ts'
import { outgoingDetail } from './exchange-text.ts'
import { exchangesOfCall } from './exchanges.ts'
import { conditionFor, IS_OPEN, joinConditions, type Condition } from './filter-sql.ts'
import { framesOfCall } from './frames.ts'
import { selectCallRows } from './rows.ts'
import { keysWithin } from './sessions.ts'

/** A gateway's session includes those behind it. */
export type CallSelection = Pick<CallQuery, 'session' | 'filter' | 'range'>

const SORT_KEYS: Record<CallQuery['sort'], string[]> = {
  time: [],
  server: ['(SELECT lower(name) FROM sessions AS owner WHERE owner.key = calls.session)'],
  method: ['calls.method'],
  name: ["coalesce(calls.name, '')"],
  status: ['calls.status'],
  duration: [`coalesce(calls.duration_ms, iif(${IS_OPEN}, 1e300, -1))`],
  size: ['calls.request_bytes + calls.response_bytes'],
}

const keysOf = ({ sort }: CallQuery) => [...SORT_KEYS[sort], 'calls.started_at', 'calls.id']
const orderOf = (query: CallQuery, descending: boolean) =>
  keysOf(query)
    .map((key) => (descending ? `${key} DESC` : key))
    .join()

/** With one key, the index gives the calls in order. */
const inSessions = (keys: number[]): Condition =>
  keys.length === 1
    ? { sql: 'calls.session = ?', values: keys }
    : { sql: 'calls.session IN (SELECT value FROM json_each(?))', values: [JSON.stringify(keys)] }

/** `ownOnly` leaves out the sessions behind a gateway's. */
type Scope = CallSelection & { ownOnly?: boolean }

function conditionOf(db: Database, { session, filter, range, ownOnly }: Scope): Condition {
  const parsed = parseFilter(filter)
  const conditions = parsed ? [conditionFor(parsed)] : []
  if (range) conditions.unshift({ sql: 'calls.started_at BETWEEN ? AND ?', values: [range.from, range.to] })
  if (session !== undefined)
    conditions.unshift(
      inSessions(
        ownOnly ? [db.number('SELECT key FROM sessions WHERE id = ?', session)] : keysWithin(db, session),
      ),
    )
  return joinConditions(conditions, 'AND')
}

export function countCalls(db: Database, selection: CallSelection): number {
  const { sql, values } = conditionOf(db, selection)
  return db.number(`SELECT count(*) FROM calls ${sql === 'TRUE' ? '' : `WHERE ${sql}`}`, ...values)
}

export function positionOfCall(db: Database, query: CallQuery, id: number): number | null {
  const { sql, values } = conditionOf(db, query)
  const keys = keysOf(query)
  const own = db.get<Record<string, string | number>>(
    `SELECT ${keys.join()} FROM calls WHERE calls.id = ? AND ${sql}`,
    id,
    ...values,
  )
  if (!own) return null
  const before = `(${keys.join()}) ${query.descending ? '>' : '<'} (${keys.map(() => '?').join()})`
  return db.number(`SELECT count(*) FROM calls WHERE ${sql} AND ${before}`, ...values, ...Object.values(own))
}

type PageRequest = Omit<CheckedInput<'calls.page'>, 'scan'>

export function placeOfPage(
  { offset: asked, limit, anchor }: PageRequest,
  total: number,
  positionOf: (id: number) => number | null,
): { offset: number; count: number } {
  const wanted =
    asked === 'end' ? total - limit : anchor === undefined ? asked : (positionOf(anchor) ?? 0) - asked
  const offset = Math.max(0, Math.min(wanted, total))
  return { offset, count: Math.min(limit, total - offset) }
}

export function pageOfCalls(db: Database, request: PageRequest): CallPage {
  const { query } = request
  return db.read(() => {
    const total = countCalls(db, query)
    const { offset, count } = placeOfPage(request, total, (id) => positionOfCall(db, query, id))
    // Skipping rows costs time, so a page in the far half is counted from the far end.
    const fromEnd = offset > total / 2
    const { sql, values } = conditionOf(db, query)
    const ids = `SELECT calls.id FROM calls WHERE ${sql}
      ORDER BY ${orderOf(query, query.descending !== fromEnd)} LIMIT ? OFFSET ?`
    const rest = `WHERE calls.id IN (${ids}) ORDER BY ${orderOf(query, query.descending)}`
    return {
      total,
      offset,
      rows: selectCallRows(db, rest, ...values, count, fromEnd ? total - offset - count : offset),
    }
  })
}

/** The ids of the matching calls, oldest first, among `within` if given. */
export function idsOfCalls(db: Database, selection: Scope, limit = -1, within?: number[]): number[] {
  const conditions = [conditionOf(db, selection)]
  if (within)
    conditions.unshift({
      sql: 'calls.id IN (SELECT value FROM json_each(?))',
      values: [JSON.stringify(within)],
    })
  const { sql, values } = joinConditions(conditions, 'AND')
  // One session's calls are numbered as they came, whatever the clock did.
  const { session, ownOnly } = selection
  const isOne = session !== undefined && (ownOnly || keysWithin(db, session).length === 1)
  return db
    .all<{ id: number }>(
      `SELECT id FROM calls WHERE ${sql} ORDER BY ${isOne ? 'id' : 'started_at, id'} LIMIT ?`,
      ...values,
      limit,
    )
    .map(({ id }) => id)
}

/** Oldest first. */
export const callsById = (db: Database, ids: number[]): CallRow[] =>
  selectCallRows(
    db,
    'WHERE calls.id IN (SELECT value FROM json_each(?)) ORDER BY calls.started_at, calls.id',
    JSON.stringify(ids),
  )

/** In the order of `ids`. */
export function callsInOrder(db: Database, ids: number[]): CallRow[] {
  const rows = new Map(callsById(db, ids).map((row) => [row.id, row]))
  return ids.flatMap((id) => rows.get(id) ?? [])
}

const OPEN_CALLS = 1000

/** A session's oldest MCP calls that are pending or held. */
export const openCallsOf = (db: Database, session: number): CallRow[] =>
  selectCallRows(
    db,
    `WHERE calls.id IN (SELECT id FROM calls INDEXED BY unfinished_calls
       WHERE session = ? AND links IS NOT NULL AND target IS NULL AND ${IS_OPEN} LIMIT ?) ORDER BY calls.id`,
    session,
    OPEN_CALLS,
  )

export function callRow(db: Database, id: number): CallRow {
  const [call] = callsById(db, [id])
  if (!call) throw new UserError(`There is no call ${id}. It may have been deleted.`, 'not-found')
  return call
}

export const getCall = (db: Database, id: number, reveal: boolean): CallDetail =>
  db.read(() => {
    const call = callRow(db, id)
    const outgoing = isOutgoing(call) ? outgoingDetail(db, id, reveal) : undefined
    return { call, ...framesOfCall(db, id, reveal), http: exchangesOfCall(db, id), outgoing }
  })
