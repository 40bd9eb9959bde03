// A filter applied to the columns, a term at a time. A term about bodies may be undecided for some calls, so
// there are three verdicts, whose bits combine under AND and OR as the verdicts should.
import type { Comparison, Filter, TextField } from '../../../shared/filter/parse.ts'
import { fitsPattern } from '../../../shared/filter/wildcard.ts'
import type { CallSelection } from '../calls.ts'
import type { Database } from '../database.ts'
import { conditionFor, isOutgoingTerm, targetPatterns } from '../filter-sql.ts'
import { keysWithin } from '../sessions.ts'
import { GONE, NO_DURATION, STILL_OPEN, type Columns, type KnownSession } from './columns.ts'

export const NO = 0
export const UNDECIDED = 1
export const YES = 3

export type BodyTerm = Extract<Filter, { kind: 'body' | 'argument' }>

export interface Sources {
  db: Database
  columns: Columns
  /** A copy, by slot. */
  verdictsOn(term: BodyTerm): Uint8Array
}

export function bodyTermsOf(filter: Filter | null): BodyTerm[] {
  if (!filter) return []
  if (filter.kind === 'body' || filter.kind === 'argument') return [filter]
  if (filter.kind === 'not') return bodyTermsOf(filter.term)
  return 'terms' in filter ? filter.terms.flatMap(bodyTermsOf) : []
}

function both(a: Uint8Array, b: Uint8Array): Uint8Array {
  for (let slot = 0; slot < a.length; slot++) a[slot] = (a[slot] ?? NO) & (b[slot] ?? NO)
  return a
}

function either(a: Uint8Array, b: Uint8Array): Uint8Array {
  for (let slot = 0; slot < a.length; slot++) a[slot] = (a[slot] ?? NO) | (b[slot] ?? NO)
  return a
}

const OPPOSITES = Uint8Array.of(YES, UNDECIDED, UNDECIDED, NO)

function opposite(verdicts: Uint8Array): Uint8Array {
  for (let slot = 0; slot < verdicts.length; slot++) verdicts[slot] = OPPOSITES[verdicts[slot] ?? NO] ?? NO
  return verdicts
}

function byCode(length: number, codes: Uint32Array, table: Uint8Array): Uint8Array {
  const verdicts = new Uint8Array(length)
  for (let slot = 0; slot < length; slot++) verdicts[slot] = table[codes[slot] ?? 0] ?? NO
  return verdicts
}

function byText(columns: Columns, field: keyof Columns['texts'], pattern: string): Uint8Array {
  const fits = columns.texts[field].fitting(pattern)
  const table = new Uint8Array(fits.length)
  for (let code = 0; code < fits.length; code++) if (fits[code]) table[code] = YES
  return byCode(columns.length, columns[field], table)
}

function byValue(columns: Columns, field: keyof Columns['texts'], text: string): Uint8Array {
  const code = columns.texts[field].codeOf(text)
  const table = new Uint8Array(columns.texts[field].size).fill(YES, code, code + 1)
  return byCode(columns.length, columns[field], table)
}

function bySession(columns: Columns, test: (session: KnownSession, key: number) => boolean): Uint8Array {
  const table = new Uint8Array(columns.lastSessionKey + 1)
  for (const [key, session] of columns.sessions) if (test(session, key)) table[key] = YES
  return byCode(columns.length, columns.session, table)
}

function byNumber(length: number, values: Float64Array, comparison: Comparison, bound: number): Uint8Array {
  const verdictOn = (sign: string) => (comparison.includes(sign) ? YES : NO)
  const [less, equal, greater] = [verdictOn('<'), verdictOn('='), verdictOn('>')]
  const verdicts = new Uint8Array(length)
  for (let slot = 0; slot < length; slot++) {
    const value = values[slot] ?? NO_DURATION
    const verdict =
      Number(value < bound) * less + Number(value === bound) * equal + Number(value > bound) * greater
    verdicts[slot] = Number(value !== NO_DURATION) * verdict
  }
  return verdicts
}

function durationsSoFar({ duration, start }: Columns, now: number): Float64Array {
  const durations = duration.slice()
  for (let slot = durations.indexOf(STILL_OPEN); slot >= 0; slot = durations.indexOf(STILL_OPEN, slot + 1))
    durations[slot] = Math.max(0, now - (start[slot] ?? now))
  return durations
}

/** For what few calls have, such as findings and notes. */
function byDatabase({ db, columns }: Sources, term: Filter): Uint8Array {
  const { sql, values } = conditionFor(term)
  const verdicts = new Uint8Array(columns.length)
  for (const id of db.numbers(`SELECT id AS value FROM calls WHERE ${sql}`, ...values))
    verdicts[columns.slotOf(id)] = YES
  return verdicts
}

function byField(sources: Sources, field: TextField, pattern: string): Uint8Array {
  const { columns } = sources
  if (field === 'is' && isOutgoingTerm(pattern)) return byText(columns, 'target', '*')
  switch (field) {
    case 'host':
      return targetPatterns(pattern)
        .map((each) => byText(columns, 'target', each))
        .reduce(either)
    case 'server':
      return bySession(columns, ({ name }) => fitsPattern(name, pattern))
    case 'client':
      return bySession(columns, ({ client }) => client !== null && fitsPattern(client, pattern))
    case 'session':
      return bySession(columns, ({ id }) => fitsPattern(id, `${pattern}*`))
    case 'tool':
      return both(byValue(columns, 'method', 'tools/call'), byText(columns, 'name', pattern))
    case 'method':
    case 'name':
    case 'status':
    case 'requester':
      return byText(columns, field, pattern)
    default:
      return byDatabase(sources, { kind: 'text', field, pattern })
  }
}

function byFilter(sources: Sources, filter: Filter): Uint8Array {
  const { columns } = sources
  switch (filter.kind) {
    case 'and':
    case 'or':
      return filter.terms
        .map((term) => byFilter(sources, term))
        .reduce((a, b) => (filter.kind === 'and' ? both(a, b) : either(a, b)))
    case 'not':
      return opposite(byFilter(sources, filter.term))
    case 'text':
      return byField(sources, filter.field, filter.pattern)
    case 'number': {
      if (filter.field === 'parent') return byDatabase(sources, filter)
      const values = filter.field === 'duration' ? durationsSoFar(columns, Date.now()) : columns[filter.field]
      return byNumber(columns.length, values, filter.comparison, filter.value)
    }
    case 'argument':
    case 'body':
      return sources.verdictsOn(filter)
  }
}

/** By slot. */
export function verdictsOf(
  sources: Sources,
  { session, range }: CallSelection,
  filter: Filter | null,
): Uint8Array {
  const { columns } = sources
  const { length, start, status } = columns
  const verdicts = filter ? byFilter(sources, filter) : new Uint8Array(length).fill(YES)
  if (session !== undefined) {
    const keys = new Set(keysWithin(sources.db, session))
    both(
      verdicts,
      bySession(columns, (_, key) => keys.has(key)),
    )
  }
  if (range)
    both(both(verdicts, byNumber(length, start, '>=', range.from)), byNumber(length, start, '<=', range.to))
  if (columns.deleted > 0)
    both(verdicts, byCode(length, status, new Uint8Array(256).fill(YES).fill(NO, GONE, GONE + 1)))
  return verdicts
}

export function countOf(verdicts: Uint8Array, wanted: number): number {
  let count = 0
  // Finding none this way is much quicker than counting none.
  if (!verdicts.includes(wanted)) return 0
  for (let slot = 0; slot < verdicts.length; slot++) count += Number(verdicts[slot] === wanted)
  return count
}

/** Gives a part of `slots`, which must be as long as the verdicts. */
export function slotsWith(verdicts: Uint8Array, wanted: number, slots: Uint32Array): Uint32Array {
  let count = 0
  for (let slot = 0; slot < verdicts.length; slot++) {
    // Without a branch, which the processor would often guess wrong.
    slots[count] = slot
    count += Number(verdicts[slot] === wanted)
  }
  return slots.subarray(0, count)
}
