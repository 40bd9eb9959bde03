// Finds the entries for a request, or the one that comes nearest.
import { distance } from 'fastest-levenshtein'
import { entriesOf } from '../../shared/json-fields.ts'
import { canonical, tryParse } from '../../shared/json-text.ts'
import { maskSecrets, REDACTED } from '../../shared/secrets.ts'
import { removedFrom } from '../share/removals.ts'
import { bareParams } from '../protocol/eras.ts'
import { ANY, subjectOf, titleOf, type Entry } from './model.ts'

const WILDCARDS = new Set([ANY, REDACTED].map((text) => JSON.stringify(text)))
const DEEPEST = 64
const SHOWN_DIFFERENCES = 3
const SHOWN_CHARACTERS = 80

interface Difference {
  path: string
  wanted: string | undefined
  given: string | undefined
}

/** A secret that was removed from the middle of a text stands for any run of characters. */
const fitsAround = (wanted: string, given: string) =>
  given.startsWith('"') && removedFrom(String(tryParse(wanted)), String(tryParse(given))) !== undefined

function differences(
  wanted: string | undefined,
  given: string | undefined,
  path: string[] = [],
): Difference[] {
  if (wanted === given || WILDCARDS.has(wanted ?? '')) return []
  if (path.join() === 'arguments') [wanted, given] = [wanted ?? '{}', given ?? '{}']
  if (wanted !== undefined && given !== undefined) {
    if (/^[{[]/.test(wanted) && wanted[0] === given[0] && path.length < DEEPEST) {
      const [ours, theirs] = [new Map(entriesOf(wanted)), new Map(entriesOf(given))]
      return [...new Set([...ours.keys(), ...theirs.keys()])].flatMap((key) =>
        differences(ours.get(key), theirs.get(key), [...path, key]),
      )
    }
    if (canonical(wanted) === canonical(given) || (wanted.startsWith('"') && fitsAround(wanted, given)))
      return []
  }
  return [{ path: path.join('.'), wanted, given }]
}

/** A value is masked beside its name, which is what gives most secrets away. */
function shown(path: string, value: string): string {
  const name = `{${JSON.stringify(path)}:`
  const text = maskSecrets(name + value).slice(name.length)
  return text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}…` : text
}

function describe({ path, wanted, given }: Difference): string {
  if (wanted === undefined) return `it has no ${path}`
  return `it has ${path} ${shown(path, wanted)}, ${given === undefined ? 'which the request lacks' : `not ${shown(path, given)}`}`
}

const apart = (a = '', b = '') => distance(a.slice(0, 200), b.slice(0, 200))

/** The entries for one request, in the order in which they answer. */
export interface Group {
  method: string
  params: string
  entries: Entry[]
}

const keyOf = (method: string, params: string) => `${method} ${canonical(params)}`

export class Matcher {
  readonly #groups = new Map<string, Group>()
  readonly #open: Group[]

  constructor(entries: Entry[]) {
    for (const entry of entries) {
      const params = entry.params.startsWith('{') ? bareParams(`{"params":${entry.params}}`) : entry.params
      const key = keyOf(entry.method, params)
      const group = this.#groups.get(key) ?? { method: entry.method, params, entries: [] }
      group.entries.push(entry)
      this.#groups.set(key, group)
    }
    this.#open = [...this.#groups.values()].filter(
      ({ params }) => params.includes(ANY) || params.includes(REDACTED),
    )
  }

  /** An exact match wins over one with wildcards, and of those the first in the file. */
  find(method: string, params: string): Group | undefined {
    return (
      this.#groups.get(keyOf(method, params)) ??
      this.#open.find((group) => group.method === method && differences(group.params, params).length === 0)
    )
  }

  explainMiss(method: string, params: string): string {
    const miss = maskSecrets(`The mock has no entry for this ${titleOf({ method, params })}.`)
    const subject = subjectOf(params) ?? ''
    let nearest: { group: Group; found: Difference[]; score: number } | undefined
    for (const group of this.#groups.values()) {
      if (group.method !== method) continue
      const found = differences(group.params, params)
      const spelling = found.reduce((sum, { wanted, given }) => sum + apart(wanted, given), 0)
      const score = apart(subjectOf(group.params) ?? '', subject) * 1e9 + found.length * 1e4 + spelling
      if (!nearest || score < nearest.score) nearest = { group, found, score }
    }
    if (!nearest) {
      const methods = new Set([...this.#groups.values()].map((group) => group.method))
      return methods.size > 0 ? `${miss} It has entries only for ${[...methods].join(', ')}.` : miss
    }
    const { group, found } = nearest
    const line = group.entries[0]?.line
    const more = found.length > SHOWN_DIFFERENCES ? [`and ${found.length - SHOWN_DIFFERENCES} more`] : []
    const how = [...found.slice(0, SHOWN_DIFFERENCES).map(describe), ...more].join('; ')
    return `${miss} The nearest is ${maskSecrets(titleOf(group))}${line ? ` at line ${line}` : ''}: ${how}.`
  }
}
