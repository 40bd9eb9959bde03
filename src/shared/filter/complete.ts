// What could be typed next in a filter. The caller supplies the values that only the store knows.
import { CALL_STATUSES } from '../model.ts'
import type { FieldValue } from './api.ts'
import { filterTerm, IS_VALUES, type NumberField, type TextField } from './parse.ts'

const FIELD_MEANINGS: Record<TextField | NumberField, string> = {
  tool: 'The tool that was called',
  server: 'The name of the server',
  status: 'How the call ended',
  method: 'The JSON-RPC method, or a protocol',
  duration: 'How long it took',
  size: 'Request and response together',
  problem: 'The code of a problem',
  is: 'Starred or outgoing calls',
  note: 'Text in your note',
  name: 'A tool, prompt or resource',
  client: 'The name of the client',
  session: 'The start of a session’s id',
  requester: 'The side that asked',
  host: 'Where an outgoing call went',
  id: 'The number of the call',
  parent: 'The number of the call that caused it',
}

const FIXED_VALUES = new Map<string, readonly string[]>([
  ['status', CALL_STATUSES],
  ['requester', ['client', 'server', 'sluice']],
  ['is', IS_VALUES],
  ['note', ['*']],
  ['duration', ['>100ms', '>500ms', '>1s', '>5s', '<10ms']],
  ['size', ['>10kb', '>100kb', '>1mb', '<1kb']],
])
const UNITS = new Map([
  ['duration', ['ms', 's', 'min']],
  ['size', ['b', 'kb', 'mb']],
])
const OPERATORS = { OR: 'Either this or what follows', '-': 'Leave out what follows' }

/** The term that the caret is in, without its minus. */
export interface Spot {
  start: number
  end: number
  /** Null before the colon. */
  field: string | null
  /** Of the value, or else of the term, up to the caret. */
  typed: string
  followsTerm: boolean
}

export interface Completion {
  /** Takes the place of the whole term. */
  term: string
  hint: string | null
}

export interface Lookup {
  field: string
  text: string
}

export function spotAt(text: string, caret: number): Spot {
  const terms = [...text.matchAll(/(-*)((?:"(?:\\"|[^"])*"?|[^\s()"])*)/g)]
  const term = terms.find(({ index, 0: whole }) => index <= caret && caret <= index + whole.length)
  const start = term ? term.index + (term[1]?.length ?? 0) : caret
  const end = term ? term.index + term[0].length : caret
  const before = text.slice(start, Math.max(start, caret))
  const [, field = null, value] = /^([^:"]+):"?(.*?)"?$/s.exec(before) ?? []
  return {
    start,
    end,
    field: field?.replace(/^[a-z]+/i, (name) => name.toLowerCase()) ?? null,
    typed: value ?? before,
    followsTerm: /[^\s(]\s+$/.test(text.slice(0, start)) && !/\b(?:OR|AND)\s+$/.test(text.slice(0, start)),
  }
}

/** What to ask the store for. A bare word may be the start of a tool's or a server's name. */
export function lookupsFor({ field, typed }: Spot): Lookup[] {
  if (field !== null) return FIXED_VALUES.has(field) ? [] : [{ field, text: typed }]
  if (/^args\./i.test(typed)) return [{ field: 'args', text: typed.slice('args.'.length) }]
  return typed.length < 2 ? [] : ['tool', 'server'].map((each) => ({ field: each, text: typed }))
}

export const completionOf = (field: string, { value, hint }: FieldValue): Completion => ({
  term: field === 'args' ? `args.${value}:` : filterTerm(field, value),
  hint,
})

function fixedValues(field: string, typed: string): readonly string[] {
  const [, comparison, amount] = /^([<>]=?|=)?(\d+(?:\.\d+)?)/.exec(typed) ?? []
  const units = UNITS.get(field)
  if (!units || amount === undefined) return FIXED_VALUES.get(field) ?? []
  return (comparison ? [comparison] : ['>', '<']).flatMap((sign) => units.map((unit) => sign + amount + unit))
}

/** Those that need no store. */
export function fixedCompletions({ field, typed, followsTerm }: Spot): Completion[] {
  const text = typed.toLowerCase()
  if (field !== null)
    return fixedValues(field, text)
      .filter((value) => value.startsWith(text) || (UNITS.has(field) && value.startsWith(text, 1)))
      .map((value) => ({ term: `${field}:${value}`, hint: value === '*' ? 'Any note' : null }))
  return [
    ...Object.entries(FIELD_MEANINGS).map(([name, hint]) => ({ term: `${name}:`, hint })),
    { term: 'args.', hint: 'The value of an argument' },
    ...(followsTerm ? Object.entries(OPERATORS).map(([term, hint]) => ({ term, hint })) : []),
  ].filter(({ term }) => term.toLowerCase().startsWith(text))
}

/** A whole term gets a space after it, and the start of one does not. */
export function complete(text: string, { start, end }: Spot, term: string) {
  const rest = text.slice(end)
  const isWhole = !/^(?:-|args\.|[^:]+:)$/.test(term)
  const head = text.slice(0, start) + term + (isWhole && rest === '' ? ' ' : '')
  return { text: head + rest, caret: head.length, isWhole }
}
