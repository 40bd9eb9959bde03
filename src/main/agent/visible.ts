// The part of the store that an agent may see, and how it may search it.
import { UserError } from '../../shared/errors.ts'
import { argumentFits, bodyHas } from '../../shared/filter/match.ts'
import { parseFilter, type Filter } from '../../shared/filter/parse.ts'
import { fitsPattern } from '../../shared/filter/wildcard.ts'
import type { SessionDetail } from '../../shared/model.ts'
import type { KnownSecrets } from '../share/known-secrets.ts'
import type { Database } from '../store/database.ts'
import { withoutOutgoingSecrets } from '../store/exchange-text.ts'
import { conditionFor, joinConditions, readingOfBodies, type Condition } from '../store/filter-sql.ts'
import { listSessionDetails, resolveSession } from '../store/sessions.ts'

/** Told by the command, which the user wrote: a server could claim any name to hide behind. */
const OWN_COMMAND =
  /(?:^|[\s/\\"'])sluice(?:\.\w+|@\S+)?["']? mcp(?: --(?:allow-run|naming-timeout[ =][\w.]+))*["']?$/i

/** Newest first. Sessions of these very tools are left out, or each search would find the one before it. */
export const visibleSessions = (db: Database): SessionDetail[] =>
  listSessionDetails(db).filter(({ command }) => !OWN_COMMAND.test(command?.join(' ') ?? ''))

export function visibleSession(db: Database, given: string): string {
  const id = given === 'last' ? undefined : resolveSession(db, given)
  const sessions = visibleSessions(db)
  const session = sessions.find((each) =>
    id === undefined ? !sessions.some((gateway) => gateway.id === each.behind) : each.id === id,
  )
  if (session) return session.id
  throw new UserError(
    id ? "The traffic of Sluice's own tools is not shown." : 'No session has been recorded yet.',
  )
}

const guarded = new WeakMap<Database, KnownSecrets>()

/** A filter that saw secrets would spell them out, one guess at a time. */
function hideSecretsFromFilters(db: Database, known: KnownSecrets): void {
  if (guarded.get(db) === known) return
  guarded.set(db, known)
  const cleaned = (body: Buffer) => known.without(withoutOutgoingSecrets(body))
  db.define(
    'body_has',
    (body: Buffer, pattern: string) => bodyHas(body.toString(), pattern) && bodyHas(cleaned(body), pattern),
  )
  db.define(
    'fits',
    (text: string | null, pattern: string) =>
      text !== null &&
      fitsPattern(text, pattern) &&
      fitsPattern(known.without(known.completed(text)), pattern),
  )
  db.define('argument_fits', (body: Buffer, path: string, pattern: string) =>
    argumentFits(cleaned(body), path.split('.'), pattern),
  )
}

function conditionOf(filter: Filter): Condition {
  if (filter.kind === 'and' || filter.kind === 'or')
    return joinConditions(filter.terms.map(conditionOf), filter.kind === 'and' ? 'AND' : 'OR')
  if (filter.kind === 'not') {
    const { sql, values } = conditionOf(filter.term)
    return { sql: `(${sql}) IS NOT TRUE`, values }
  }
  // The text index has the secrets, so what it finds is read again.
  return filter.kind === 'body'
    ? joinConditions([conditionFor(filter), readingOfBodies(filter.pattern)], 'AND')
    : conditionFor(filter)
}

/** The ids of matching calls, the last recorded first, so that new traffic never lengthens a search. */
export function searchCalls(
  db: Database,
  search: { filter: string; sessions: string[]; below: number; limit: number },
  known: KnownSecrets,
): number[] {
  hideSecretsFromFilters(db, known)
  const filter = parseFilter(search.filter)
  const { sql, values } = joinConditions(filter ? [conditionOf(filter)] : [], 'AND')
  return db
    .all<{ id: number }>(
      `SELECT calls.id FROM calls WHERE calls.id < ?
         AND +calls.session IN (SELECT key FROM sessions WHERE id IN (SELECT value FROM json_each(?))) AND ${sql}
       ORDER BY calls.id DESC LIMIT ?`,
      search.below,
      JSON.stringify(search.sessions),
      ...values,
      search.limit,
    )
    .map(({ id }) => id)
}
