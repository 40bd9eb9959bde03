// The values that complete a filter. Only the latest calls are read, so the cost does not grow with the store.
import type { CheckedInput } from '../../shared/api.ts'
import type { FieldValue } from '../../shared/filter/api.ts'
import { membersOf, spanAt, textAt, tryParse } from '../../shared/json-text.ts'
import { MASK, maskSecrets } from '../../shared/secrets.ts'
import type { Database } from './database.ts'

const CALLS_READ = 20_000
const REQUESTS_READ = 300
const LONGEST_REQUEST = 8000
const LONGEST_VALUE = 200
const MOST_VALUES = 30

/** Takes a session's id if `session` is one. */
const latestCalls = (session: string | undefined) =>
  `(SELECT id, method, name, target FROM calls ${
    session === undefined
      ? 'ORDER BY id DESC'
      : 'WHERE session = (SELECT key FROM sessions WHERE id = ?) ORDER BY started_at DESC'
  } LIMIT ${CALLS_READ})`

const ofSessions = (column: string, hint = 'NULL') =>
  `SELECT ${column} AS value, ${hint} AS hint FROM sessions WHERE NOT hidden AND value IS NOT NULL
   GROUP BY value ORDER BY max(started_at) DESC`

const OF_STORE = new Map([
  ['server', ofSessions('name')],
  ['client', ofSessions('client')],
  ['session', ofSessions('id', 'coalesce(label, name)')],
  ['problem', 'SELECT code AS value, title AS hint FROM findings WHERE call IS NOT NULL GROUP BY code'],
])

const OF_CALLS = new Map([
  ['method', 'method'],
  ['name', 'name'],
  ['host', 'target'],
  ['tool', "iif(method = 'tools/call', name, NULL)"],
])

function ofArguments(db: Database, path: string[], calls: string, ...values: string[]): string[] {
  const requests = db.all<{ body: Buffer }>(
    `SELECT body FROM ${calls} AS latest CROSS JOIN frames ON frames.id = latest.id
     WHERE name IS NOT NULL AND target IS NULL AND length(body) <= ${LONGEST_REQUEST} LIMIT ${REQUESTS_READ}`,
    ...values,
  )
  return requests.flatMap(({ body }) => {
    const request = maskSecrets(body.toString())
    if (path.length > 0) {
      const value = textAt(request, ['params', 'arguments', ...path])
      if (value === undefined || /^[[{]/.test(value)) return []
      return value.startsWith('"') ? String(tryParse(value)) : value
    }
    const span = spanAt(request, ['params', 'arguments'])
    const names = span ? membersOf(request, span.start).map(({ key }) => key) : []
    return names.filter((name): name is string => typeof name === 'string' && /^[^\s:()".]+$/.test(name))
  })
}

function candidates(db: Database, field: string, session: string | undefined): FieldValue[] {
  const [name, ...path] = field.split('.')
  const calls = latestCalls(session)
  const values = session === undefined ? [] : [session]
  if (name === 'args')
    return [...new Set(ofArguments(db, path, calls, ...values))].map((value) => ({ value, hint: null }))
  const column = OF_CALLS.get(field)
  if (column)
    return db.all(
      `SELECT ${column} AS value, NULL AS hint FROM ${calls} WHERE value IS NOT NULL
       GROUP BY value ORDER BY count(*) DESC, value`,
      ...values,
    )
  const sql = OF_STORE.get(field)
  return sql ? db.all(sql) : []
}

/** Those that start with the text come first. */
export function fieldValues(
  db: Database,
  { field, text, session }: CheckedInput<'filters.values'>,
): FieldValue[] {
  const placeIn = ({ value }: FieldValue) => value.toLowerCase().indexOf(text.toLowerCase())
  return candidates(db, field, session)
    .filter((each) => placeIn(each) >= 0)
    .filter(({ value }) => value.length <= LONGEST_VALUE && !value.includes(MASK) && !/[\n\r]/.test(value))
    .toSorted((a, b) => Math.sign(placeIn(a)) - Math.sign(placeIn(b)))
    .slice(0, MOST_VALUES)
}
