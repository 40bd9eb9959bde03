// A filter as a condition on the `calls` table.
import type { Filter, NumberField, TextField } from '../../shared/filter/parse.ts'
import { argumentFits, bodyHas } from '../../shared/filter/match.ts'
import { fitsPattern } from '../../shared/filter/wildcard.ts'
import type { Database } from './database.ts'
import { lookupOf } from './text-index.ts'

export interface Condition {
  sql: string
  values: (string | number)[]
}

export function defineFilterFunctions(db: Database): void {
  db.define('body_has', (body: Buffer, pattern: string) => bodyHas(body.toString(), pattern))
  db.define('fits', (text: string | null, pattern: string) => text !== null && fitsPattern(text, pattern))
  db.define('argument_fits', (body: Buffer, path: string, pattern: string) =>
    argumentFits(body.toString(), path.split('.'), pattern),
  )
}

// SQLite's LIKE is quicker, but knows the case of ASCII letters only.
const like = (column: string) => `fits(${column}, ?)`
const ofSessions = (column: string) => `calls.session IN (SELECT key FROM sessions WHERE ${like(column)})`

const TEXT_CONDITIONS: Record<TextField, string> = {
  server: ofSessions('sessions.name'),
  client: ofSessions('sessions.client'),
  session: ofSessions('sessions.id'),
  method: like('calls.method'),
  tool: `calls.method = 'tools/call' AND ${like('calls.name')}`,
  name: like('calls.name'),
  status: like('calls.status'),
  requester: like('calls.requester'),
  host: 'calls.target IS NOT NULL AND (fits(calls.target, ?) OR fits(calls.target, ?))',
  problem: `calls.id IN (SELECT call_findings.call FROM findings JOIN call_findings ON finding = findings.id
    WHERE ${like('code')})`,
  note: `calls.id IN (SELECT call FROM annotations WHERE ${like('note')})`,
  is: `calls.id IN (SELECT call FROM annotations WHERE starred AND ${like("'starred'")})`,
}

/** A host may be named with or without its port. */
export const targetPatterns = (host: string): string[] => [host, `${host}:*`]
export const isOutgoingTerm = (value: string): boolean => value.toLowerCase() === 'outgoing'

export const IS_OPEN = "calls.status IN ('pending', 'held')"

const NUMBER_COLUMNS: Record<NumberField, string> = {
  duration: `coalesce(calls.duration_ms, iif(${IS_OPEN}, max(0, ? - calls.started_at), NULL))`,
  size: 'calls.request_bytes + calls.response_bytes',
  id: 'calls.id',
  parent: 'calls.parent',
}

/** With no help from the text index. */
export const readingOfBodies = (pattern: string): Condition => ({
  sql: `EXISTS (SELECT 1 FROM frames
 WHERE (frames.id = calls.id OR (call = calls.id AND call != frames.id)) AND body_has(body, ?))`,
  values: [pattern],
})

function bodyCondition(pattern: string): Condition {
  const lookup = lookupOf(pattern)
  if (!lookup) return readingOfBodies(pattern)
  const check = lookup.isExact ? { sql: '', values: [] } : { sql: 'AND body_has(body, ?)', values: [pattern] }
  return {
    sql: `calls.id IN (
      SELECT call FROM frames WHERE id IN (SELECT rowid FROM frame_text(?)) ${check.sql}
      UNION ALL
      SELECT call FROM frames WHERE id IN unindexed_frames AND body_has(body, ?)
      UNION ALL
      SELECT call FROM frames NOT INDEXED
      WHERE id > (SELECT indexed_frame FROM counters) AND call IS NOT NULL AND body_has(body, ?))`,
    values: [lookup.phrase, ...check.values, pattern, pattern],
  }
}

export function joinConditions(conditions: Condition[], operator: 'AND' | 'OR'): Condition {
  return {
    sql: conditions.map(({ sql }) => `(${sql})`).join(` ${operator} `) || 'TRUE',
    values: conditions.flatMap(({ values }) => values),
  }
}

export function conditionFor(filter: Filter): Condition {
  switch (filter.kind) {
    case 'and':
    case 'or':
      return joinConditions(filter.terms.map(conditionFor), filter.kind === 'and' ? 'AND' : 'OR')
    case 'not': {
      const { sql, values } = conditionFor(filter.term)
      return { sql: `(${sql}) IS NOT TRUE`, values }
    }
    case 'text': {
      const { field } = filter
      if (field === 'host') return { sql: TEXT_CONDITIONS.host, values: targetPatterns(filter.pattern) }
      if (field === 'is' && isOutgoingTerm(filter.pattern))
        return { sql: 'calls.target IS NOT NULL', values: [] }
      const pattern = `${field === 'note' ? '*' : ''}${filter.pattern}${field === 'note' || field === 'session' ? '*' : ''}`
      return { sql: TEXT_CONDITIONS[field], values: [pattern] }
    }
    case 'number':
      return {
        sql: `${NUMBER_COLUMNS[filter.field]} ${filter.comparison} ?`,
        values: filter.field === 'duration' ? [Date.now(), filter.value] : [filter.value],
      }
    case 'argument':
      return {
        sql: 'SELECT argument_fits(body, ?, ?) FROM frames WHERE frames.id = calls.id',
        values: [filter.path.join('.'), filter.pattern],
      }
    case 'body':
      return bodyCondition(filter.pattern)
  }
}
