// The filter language: `server:github -method:ping (status:error OR duration:>500ms) timeout`.
import { closest, distance } from 'fastest-levenshtein'
import { UserError } from '../errors.ts'
import { CALL_STATUSES } from '../model.ts'

const TEXT_FIELDS = [
  'server',
  'session',
  'client',
  'method',
  'tool',
  'name',
  'status',
  'requester',
  'host',
  'problem',
  'note',
  'is',
] as const
export type TextField = (typeof TEXT_FIELDS)[number]

export const IS_VALUES = ['starred', 'outgoing'] as const

const UNITS = {
  duration: { '': 1, ms: 1, s: 1000, m: 60_000, min: 60_000, h: 3_600_000 },
  size: { '': 1, b: 1, kb: 1e3, mb: 1e6, gb: 1e9 },
  id: { '': 1 },
  parent: { '': 1 },
} satisfies Record<string, Record<string, number>>
export type NumberField = keyof typeof UNITS
const EXAMPLES = { duration: 'duration:>500ms', size: 'size:>1mb', id: 'id:42', parent: 'parent:42' }

export type Comparison = '<' | '<=' | '=' | '>=' | '>'

/** In a pattern `*` stands for any text. Case never matters. */
export type Filter =
  | { kind: 'and' | 'or'; terms: Filter[] }
  | { kind: 'not'; term: Filter }
  | { kind: 'text'; field: TextField; pattern: string }
  | { kind: 'number'; field: NumberField; comparison: Comparison; value: number }
  | { kind: 'argument'; path: string[]; pattern: string }
  | { kind: 'body'; pattern: string }

export class FilterError extends UserError {
  /** Where in the filter the trouble starts, counted from 0. */
  readonly position: number

  constructor(message: string, position: number) {
    super(message, 'usage')
    this.position = position
  }
}

const MAX_LENGTH = 2000
const MAX_DEPTH = 32
const FIELDS = [...TEXT_FIELDS, ...Object.keys(UNITS)]
/** A name before a colon, unless it is a URL's scheme or a Windows drive. */
const FIELD = /(args\.[^\s:()"]+|[a-z]{2,}):(?!\/\/)/iy
const BARE_WORD = /[^\s()]*/y

const isOneOf = <T extends string>(list: readonly T[], value: string): value is T =>
  list.some((item) => item === value)
const isNumberField = (field: string): field is NumberField => Object.hasOwn(UNITS, field)

function numberTerm(field: NumberField, text: string, position: number): Filter {
  const [, comparison = '=', amount, unit = ''] = /^(<=|>=|<|>|=)?(\d+(?:\.\d+)?)([a-z]*)$/i.exec(text) ?? []
  const scale = Object.entries(UNITS[field]).find(([name]) => name === unit.toLowerCase())?.[1]
  if (amount === undefined || scale === undefined)
    throw new FilterError(`"${text}" is no ${field}. Write it like ${EXAMPLES[field]}.`, position)
  return { kind: 'number', field, comparison: comparison as Comparison, value: Number(amount) * scale }
}

function fieldTerm(name: string, pattern: string, position: number): Filter {
  const field = name.toLowerCase()
  if (field.startsWith('args.')) return { kind: 'argument', path: name.split('.').slice(1), pattern }
  if (isNumberField(field)) return numberTerm(field, pattern, position)
  if (!isOneOf(TEXT_FIELDS, field)) {
    const nearest = closest(field, FIELDS)
    const isSlip = distance(field, nearest) <= field.length / 3
    const choice = isSlip ? nearest : [...FIELDS, 'args.NAME'].join(', ')
    throw new FilterError(
      `There is no field "${name}". Use ${choice}, or quote the text to search for it.`,
      position,
    )
  }
  if (field === 'status' && !pattern.includes('*') && !isOneOf(CALL_STATUSES, pattern.toLowerCase()))
    throw new FilterError(`There is no status "${pattern}". Use ${CALL_STATUSES.join(', ')}.`, position)
  if (field === 'is' && !isOneOf(IS_VALUES, pattern.toLowerCase()))
    throw new FilterError(`There is no "is:${pattern}". Use is:starred or is:outgoing.`, position)
  return { kind: 'text', field, pattern }
}

class Parser {
  readonly #text: string
  #at = 0

  constructor(text: string) {
    this.#text = text
  }

  whole(): Filter {
    const filter = this.#alternatives(0)
    if (this.#peek()) throw new FilterError('This bracket closes nothing.', this.#at)
    return filter
  }

  #alternatives(depth: number): Filter {
    const terms = [this.#sequence(depth)]
    while (this.#take(/OR(?=[\s(]|$)/y)) terms.push(this.#sequence(depth))
    return terms.length === 1 && terms[0] ? terms[0] : { kind: 'or', terms }
  }

  #sequence(depth: number): Filter {
    const terms: Filter[] = []
    while (this.#peek() && !this.#sees(/\)|OR(?=[\s(]|$)/y)) {
      if (!this.#take(/AND(?=[\s(]|$)/y)) terms.push(this.#term(depth))
    }
    if (terms.length === 0) throw new FilterError('A term is missing here.', this.#at)
    return terms.length === 1 && terms[0] ? terms[0] : { kind: 'and', terms }
  }

  #term(depth: number): Filter {
    const start = this.#at
    if (depth > MAX_DEPTH) throw new FilterError(`A filter may nest ${MAX_DEPTH} deep at most.`, start)
    if (this.#take(/-(?=[^\s)])/y)) return { kind: 'not', term: this.#term(depth + 1) }
    if (this.#take(/\(/y)) {
      const inner = this.#alternatives(depth + 1)
      if (!this.#take(/\)/y)) throw new FilterError('This bracket is never closed.', start)
      return inner
    }
    const field = this.#take(FIELD)?.[1]
    const valueStart = this.#at
    const pattern = this.#value()
    const forgotten = this.#text[valueStart] !== '"' && /^(duration|size)([<>=].*)$/i.exec(pattern)
    if (field === undefined && forgotten)
      throw new FilterError(`A colon is missing: ${forgotten[1]}:${forgotten[2]}.`, start)
    if (field === undefined) return { kind: 'body', pattern }
    if (this.#at === valueStart) throw new FilterError(`A value is missing after "${field}:".`, start)
    return fieldTerm(field, pattern, start)
  }

  #value(): string {
    if (this.#text[this.#at] !== '"') return this.#take(BARE_WORD)?.[0] ?? ''
    const quoted = this.#take(/"((?:\\"|[^"])*)"/y)?.[1]
    if (quoted === undefined) throw new FilterError('This quote is never closed.', this.#at)
    return quoted.replaceAll('\\"', '"')
  }

  /** Skips space and gives the next character, if any. */
  #peek(): string | undefined {
    this.#take(/\s+/y)
    return this.#text[this.#at]
  }

  #sees(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.#at
    return pattern.exec(this.#text)
  }

  #take(pattern: RegExp): RegExpExecArray | null {
    const match = this.#sees(pattern)
    this.#at += match?.[0].length ?? 0
    return match
  }
}

export const filterTerm = (field: string, pattern: string): string =>
  `${field}:${/^(?!\/\/)[^\s()"]+$/.test(pattern) ? pattern : `"${pattern.replaceAll('"', '\\"')}"`}`

/** Where the term, bracket or open quote that an error points at ends. */
export function culpritEnd(text: string, { position }: FilterError): number {
  const [culprit = ''] = /^(?:[()]|(?:"(?:\\"|[^"])*"?|[^\s()"])*)/.exec(text.slice(position)) ?? []
  return position + culprit.length
}

/** Null for an empty filter. Throws a `FilterError`. */
export function parseFilter(text: string): Filter | null {
  if (text.length > MAX_LENGTH)
    throw new FilterError(`A filter may be ${MAX_LENGTH} characters at most.`, MAX_LENGTH)
  return text.trim() === '' ? null : new Parser(text).whole()
}
