// What recordings say about tools: how a server listed them, and how they were called.
import type { CheckedInput } from '../../shared/api.ts'
import { stringAt } from '../../shared/json-fields.ts'
import { textAt } from '../../shared/json-text.ts'
import type { ToolInfo } from '../../shared/policies.ts'
import { toolsIn } from '../protocol/tools.ts'
import type { Database, SqlValue } from './database.ts'
import { frameBytes } from './frames.ts'
import { answerTo, latestListing, serverSessions } from './listings.ts'

/** Newest first. */
const callsOf = (db: Database, method: string, where: string, values: SqlValue[], limit: number) =>
  db.all<{ id: number; server: string; at: number; status: string }>(
    `SELECT calls.id, sessions.name AS server, calls.started_at AS at, calls.status
     FROM calls JOIN sessions ON sessions.key = calls.session
     WHERE calls.method = ? AND calls.requester = 'client' AND NOT sessions.hidden
       AND sessions.imported_at IS NULL AND ${where}
     ORDER BY calls.started_at DESC, calls.id DESC LIMIT ?`,
    method,
    ...values,
    limit,
  )

export const listTools = (db: Database, { server, session }: CheckedInput<'tools.list'>): ToolInfo[] =>
  db.read(() => {
    const sessions = serverSessions(db, server)
    const own = sessions.filter(({ id, lastListing }) => id === session && lastListing > 0)
    const keys = (own.length > 0 ? own : sessions).map(({ key }) => key)
    const items = latestListing(db, keys, 'tools')?.items ?? []
    return toolsIn(`[${items.map(({ definition }) => definition).join()}]`)
  })

export interface RecordedCall {
  id: number
  server: string
  tool: string
  /** JSON text, with its secrets. */
  arguments: string
  at: number
  /** `failed` is a JSON-RPC error from the server. A result with `isError` is `other`. */
  outcome: 'ok' | 'failed' | 'other'
}

/** The newest tool calls of one server, or with null of all, oldest first and one in memory at a time. */
export function* recordedCalls(db: Database, server: string | null, limit: number): Generator<RecordedCall> {
  const calls = callsOf(db, 'tools/call', 'sessions.name = coalesce(?, sessions.name)', [server], limit)
  for (const { id, server: owner, at, status } of calls.toReversed()) {
    const request = frameBytes(db, id).toString()
    const tool = stringAt(request, 'params', 'name')
    if (tool === null) continue
    const hasFailed = status === 'error' && (textAt(answerTo(db, id), ['error']) ?? 'null') !== 'null'
    const outcome = status === 'ok' ? 'ok' : hasFailed ? 'failed' : 'other'
    yield {
      id,
      server: owner,
      tool,
      arguments: textAt(request, ['params', 'arguments']) ?? '{}',
      at,
      outcome,
    }
  }
}
