// What recordings say about tools: how a server listed them, and how they were called.
import type { CheckedInput } from '../../shared/api.ts'
import { textAt, tryParse } from '../../shared/json-text.ts'
import type { ToolInfo } from '../../shared/policies.ts'
import { stringOr } from '../protocol/message.ts'
import { toolsIn } from '../protocol/tools.ts'
import type { Database, SqlValue } from './database.ts'
import { frameBytes } from './frames.ts'

const LISTINGS_SEARCHED = 2000

/** Newest first. */
const callsOf = (db: Database, method: string, where: string, values: SqlValue[], limit: number) =>
  db.all<{ id: number; server: string; at: number; status: string }>(
    `SELECT calls.id, sessions.name AS server, calls.started_at AS at, calls.status
     FROM calls JOIN sessions ON sessions.key = calls.session
     WHERE calls.method = ? AND calls.requester = 'client' AND NOT sessions.hidden AND ${where}
     ORDER BY calls.started_at DESC, calls.id DESC LIMIT ?`,
    method,
    ...values,
    limit,
  )

/** The server's own last answer, before any policy or person changed it. */
const answerTo = (db: Database, call: number): string =>
  db
    .get<{ body: Buffer }>(
      `SELECT body FROM frames WHERE call = ? AND call != id AND kind = 'response' AND origin = 'server'
       ORDER BY id DESC LIMIT 1`,
      call,
    )
    ?.body.toString() ?? ''

const stringAt = (text: string, ...path: string[]) => stringOr(tryParse(textAt(text, path) ?? '')) || null

/** The newest listing that was read to its last page, or failing that as much as there is of the newest. */
function latestListing(db: Database, where: string, value: string): ToolInfo[] | undefined {
  const laterPages = new Map<string, number>()
  let unfinished: ToolInfo[] | undefined
  for (const { id } of callsOf(
    db,
    'tools/list',
    `calls.status = 'ok' AND ${where}`,
    [value],
    LISTINGS_SEARCHED,
  )) {
    const cursor = stringAt(frameBytes(db, id).toString(), 'params', 'cursor')
    if (cursor !== null) {
      laterPages.set(cursor, id)
      continue
    }
    const tools = new Map<string, ToolInfo>()
    for (let page: number | undefined = id; page !== undefined;) {
      const answer = answerTo(db, page)
      for (const tool of toolsIn(textAt(answer, ['result', 'tools']) ?? '[]')) tools.set(tool.name, tool)
      const next = stringAt(answer, 'result', 'nextCursor')
      if (next === null) return [...tools.values()]
      page = laterPages.get(next)
      laterPages.delete(next)
    }
    unfinished ??= [...tools.values()]
  }
  return unfinished
}

export const listTools = (db: Database, { server, session }: CheckedInput<'tools.list'>): ToolInfo[] =>
  db.read(
    () =>
      (session === undefined ? undefined : latestListing(db, 'sessions.id = ?', session)) ??
      latestListing(db, 'sessions.name = ?', server) ??
      [],
  )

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
