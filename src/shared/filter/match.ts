// A filter applied to one call in hand. The store applies the same language in SQL, with these same text matchers.
import { textAt, tryParse } from '../json-text.ts'
import type { Comparison, Filter, TextField } from './parse.ts'
import { fitsPattern, patternTest } from './wildcard.ts'

export interface Subject {
  id?: number
  session: string
  server: string
  client: string | null
  requester: string
  method: string
  name: string | null
  status: string
  duration?: number
  size: number
  /** JSON text. */
  request: string
  response?: string
}

/** Images and other encoded data are not searched: they are large, and hold every short word by chance. */
const ENCODED_FIELD = /"(?:data|blob|base64)":\s?"[A-Za-z0-9+/]{512}/g
const ESCAPE = /\\(?:u[\da-fA-F]{4}|["\\/bfnrt])/g

function withoutEncodedData(text: string): string {
  let kept = ''
  let at = 0
  for (const match of text.matchAll(ENCODED_FIELD)) {
    if (match.index < at) continue
    kept += text.slice(at, match.index)
    const end = text.indexOf('"', match.index + match[0].length)
    at = end < 0 ? text.length : end
  }
  return kept + text.slice(at)
}

/** A frame as it is searched: in lower case, with JSON's escapes read, so that `zürich` finds `z\u00fcrich`. */
export const searchText = (body: string): string =>
  withoutEncodedData(body)
    .replaceAll(ESCAPE, (escape) => String(tryParse(`"${escape}"`)))
    .toLowerCase()

export function bodyTest(pattern: string): (body: string) => boolean {
  const fits = patternTest(`*${pattern}*`)
  return (body) => fits(searchText(body))
}

export const bodyHas = (body: string, pattern: string): boolean => bodyTest(pattern)(body)

const SHORT_REQUEST = 4000

export function argumentTest(path: string[], pattern: string): (request: string) => boolean {
  const [fits, holds] = [patternTest(pattern), patternTest(`*${pattern}*`)]
  const byKey = ['params', 'arguments', ...path]
  const byIndex = byKey.map((key) => (/^\d+$/.test(key) ? Number(key) : key))
  const hasIndex = byIndex.some((step) => typeof step === 'number')
  return (request) => {
    // With no escapes a value stands in the text as it is, and looking for it costs less than finding its place.
    if (request.length < SHORT_REQUEST && !request.includes('\\') && !holds(request)) return false
    const value = textAt(request, byKey) ?? (hasIndex ? textAt(request, byIndex) : undefined)
    return value !== undefined && fits(value.startsWith('"') ? String(tryParse(value)) : value)
  }
}

export const argumentFits = (request: string, path: string[], pattern: string): boolean =>
  argumentTest(path, pattern)(request)

const SIGNS: Record<Comparison, number[]> = { '<': [-1], '<=': [-1, 0], '=': [0], '>=': [0, 1], '>': [1] }

/** A call in hand has no findings, note, star or parent yet, and is never an outgoing one. */
const isLateField = (field: TextField) =>
  field === 'problem' || field === 'note' || field === 'is' || field === 'host'

/** A field of the filter that only a recorded call can match, if it has one. */
export function lateFieldIn(filter: Filter): TextField | 'parent' | undefined {
  if ('terms' in filter) return filter.terms.map(lateFieldIn).find(Boolean)
  if (filter.kind === 'not') return lateFieldIn(filter.term)
  if (filter.kind === 'number' && filter.field === 'parent') return filter.field
  return filter.kind === 'text' && isLateField(filter.field) ? filter.field : undefined
}

export function matches(filter: Filter, subject: Subject): boolean {
  switch (filter.kind) {
    case 'and':
      return filter.terms.every((term) => matches(term, subject))
    case 'or':
      return filter.terms.some((term) => matches(term, subject))
    case 'not':
      return !matches(filter.term, subject)
    case 'text': {
      const { field, pattern } = filter
      if (isLateField(field)) return false
      const text = field === 'tool' ? (subject.method === 'tools/call' ? subject.name : null) : subject[field]
      return text !== null && fitsPattern(text, field === 'session' ? `${pattern}*` : pattern)
    }
    case 'number':
      if (filter.field === 'parent') return false
      return SIGNS[filter.comparison].includes(
        Math.sign((subject[filter.field] ?? Number.NaN) - filter.value),
      )
    case 'argument':
      return argumentFits(subject.request, filter.path, filter.pattern)
    case 'body':
      return [subject.request, subject.response ?? ''].some((body) => bodyHas(body, filter.pattern))
  }
}
