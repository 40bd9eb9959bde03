// What replayed statements do to a connection. It is worked out, and not recorded, because a pool gives a statement
// to any of its connections.
import type { PostgresResponse } from '../../../shared/outgoing/postgres.ts'
import { statementsOf } from '../sql-tokens.ts'

/** Idle, in a transaction, or in one that has failed. */
export type Status = 'I' | 'T' | 'E'

const BEGINS = /^(?:begin|start transaction)\b/
const ENDS = /^(?:commit|end|rollback|abort|prepare transaction)\b(?! prepared)/
const GOES_ON = /^rollback (?:\w+ )?to\b| and chain$/
const SETS = /^(?:savepoint|release|set|reset|discard)\b/
const MAY_MATTER =
  /\b(?:begin|start|commit|end|rollback|abort|prepare|savepoint|release|set|reset|discard)\b/i

const outlinesOf = (sql: string) =>
  (MAY_MATTER.test(sql) ? statementsOf(sql, 'postgres') : []).map(({ text, tokens }) => ({
    text,
    words: tokens
      .slice(0, 5)
      .map((token) => token.text)
      .join(' '),
  }))

export const afterError = (status: Status): Status => (status === 'I' ? 'I' : 'E')

/** An error is for the caller to apply, unless it ends the transaction.
 * `shared` are the statements that a real server must also run, to have the same transaction and settings. */
export function effectOf(
  sql: string,
  { results = [], error }: PostgresResponse,
  before: Status,
): { status: Status; shared: string[] } {
  const statements = outlinesOf(sql)
  const done = error ? results.filter(({ unfinished }) => !unfinished).length : statements.length
  const shared: string[] = []
  let status = before
  for (const { text, words } of statements.slice(0, done)) {
    const ends = ENDS.test(words)
    if (!ends && !BEGINS.test(words) && !SETS.test(words)) continue
    shared.push(text)
    if (ends) status = GOES_ON.test(words) ? 'T' : 'I'
    else if (BEGINS.test(words) && status === 'I') status = 'T'
  }
  if (!error) return { status, shared }
  const words = statements[done]?.words ?? ''
  if (ENDS.test(words) && !GOES_ON.test(words)) return { status: 'I', shared: [...shared, 'ROLLBACK'] }
  return { status, shared }
}
