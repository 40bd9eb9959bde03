// Reads the keys of one map of a policy file, and reports what is wrong with them.
import { closest, distance } from 'fastest-levenshtein'
import { parseDuration } from '../../shared/format.ts'
import type { Span } from '../../shared/json-text.ts'
import type { PolicyProblem } from '../../shared/policies.ts'
import type { Entry, Fault, Value } from './yaml-tree.ts'

export type Finding = Fault & Pick<PolicyProblem, 'severity'>

/** The keys that each map may have. */
export const KEYS = {
  policy: [
    'version',
    'description',
    'default',
    'mode',
    'hide',
    'hide_changed_tools',
    'approvals',
    'spend',
    'tools',
  ],
  approvals: ['hold_for', 'webhook'],
  webhook: ['url', 'secret_env'],
  spend: ['mode', 'per_call', 'per_day', 'approve_above'],
  tool: ['description', 'rules'],
  rule: [
    'name',
    'description',
    'action',
    'conditions',
    'when',
    'except',
    'on_deny',
    'rate_limit',
    'state',
    'approval_timeout',
    'idempotent_window',
    'spend_limit',
  ],
  condition: ['path', 'op', 'value'],
  state: ['counter', 'window', 'increment', 'increment_from'],
} as const

export type Section = keyof typeof KEYS
type KeyOf<S extends Section> = (typeof KEYS)[S][number]

export const quoted = (text: string): string => JSON.stringify(text)

export const didYouMean = (word: string, choices: readonly string[]): string =>
  `; did you mean "${closest(word.toLowerCase(), choices)}"?`

/** Microdollars from `$0.50`. */
export function parseMoney(text: string): number | undefined {
  const [, whole, fraction = ''] = /^\$(\d{1,9})(?:\.(\d{1,6}))?$/.exec(text) ?? []
  return whole === undefined ? undefined : Number(whole + fraction.padEnd(6, '0'))
}

// Timers hold no more than 2^31 ms.
const LONGEST_MS = 24 * 86_400_000

/** A key at the top that is there to hold anchors, and is no slip for one that restricts. */
function holdsAnchors(key: string, value: Value): boolean {
  const alike =
    'text' in value
      ? ['default', 'mode', 'hide', 'hide_changed_tools']
      : ['tools', 'hide', 'spend', 'approvals']
  return value.hasAnchor && alike.every((known) => distance(key.toLowerCase(), known) > 2)
}

export class Fields<S extends Section> {
  readonly findings: Finding[]
  /** Such as `tools.a.rules[0]`. Empty at the top. */
  readonly place: string
  readonly #span: Span
  readonly #entries: Map<string, Entry>

  constructor(section: S, value: Value, place: string, findings: Finding[]) {
    this.findings = findings
    this.place = place
    this.#span = value
    this.#entries = value.kind === 'map' ? value.entries : new Map()
    const known: readonly string[] = KEYS[section]
    if (value.kind !== 'map' && value.kind !== 'null')
      this.error(value, `expected a map with keys such as ${known.slice(0, 3).join(', ')}`)
    for (const [name, entry] of this.#entries) {
      if (known.includes(name) || (section === 'policy' && name.startsWith('x-'))) continue
      if (section === 'policy' && holdsAnchors(name, entry.value))
        this.warn(entry.key, `unknown key ${quoted(name)} only holds anchors; call it "x-${name}" to say so`)
      else this.error(entry.key, `unknown key ${quoted(name)}${didYouMean(name, known)}`)
    }
  }

  error(at: KeyOf<S> | Span, message: string, place = this.place): undefined {
    this.#report('error', at, place ? `${place}: ${message}` : message)
  }

  warn(at: KeyOf<S> | Span, message: string): void {
    this.#report('warning', at, this.place ? `${this.place}: ${message}` : message)
  }

  #report(severity: Finding['severity'], at: string | Span, message: string): void {
    const entry = typeof at === 'string' ? this.#entries.get(at) : undefined
    const written = entry && ('text' in entry.value && entry.value.text !== '' ? entry.value : entry.key)
    const { start, end } = typeof at === 'string' ? (written ?? this.#span) : at
    this.findings.push({ severity, message, start, end })
  }

  /** A key without a value counts as absent. */
  get(key: KeyOf<S>): Value | undefined {
    const value = this.#entries.get(key)?.value
    return value?.kind === 'null' ? undefined : value
  }

  has(key: KeyOf<S>): boolean {
    return this.get(key) !== undefined
  }

  child<C extends Section>(section: C, value: Value, step: string): Fields<C> {
    return new Fields(section, value, this.place ? `${this.place}.${step}` : step, this.findings)
  }

  section<C extends Section & KeyOf<S>>(key: C): Fields<C> | undefined {
    const value = this.get(key)
    return value && this.child(key, value, key)
  }

  text(key: KeyOf<S>): string | undefined {
    const value = this.get(key)
    return (
      value && ('text' in value ? value.text : this.error(key, `${key} must be text, not a ${value.kind}`))
    )
  }

  list(key: KeyOf<S>): Value[] {
    const value = this.get(key)
    if (value && value.kind !== 'list') this.error(key, `${key} must be a list`)
    return value?.kind === 'list' ? value.items : []
  }

  map(key: KeyOf<S>): [string, Entry][] {
    const value = this.get(key)
    if (value && value.kind !== 'map') this.error(key, `${key} must be a map`)
    return value?.kind === 'map' ? [...value.entries] : []
  }

  /** Whether it is the second of two words. The first is the default. */
  isSwitched(key: KeyOf<S>, usual: string, other: string): boolean {
    const word = this.text(key) || usual
    if (word !== usual && word !== other)
      this.error(key, `${key} must be "${usual}" or "${other}", got ${quoted(word)}`)
    return word === other
  }

  isOn(key: KeyOf<S>): boolean {
    const word = this.text(key) ?? 'false'
    if (!/^(?:true|false)$/i.test(word)) this.error(key, `${key} must be true or false, got ${quoted(word)}`)
    return word.toLowerCase() === 'true'
  }

  toolNames(key: KeyOf<S>): Set<string> {
    const names = new Set<string>()
    const place = this.place ? `${this.place}.${key}` : key
    for (const [index, item] of this.list(key).entries()) {
      if (!('text' in item)) this.error(item, "entry must be a tool's name", `${place}[${index}]`)
      else if (item.kind === 'null' || item.text.trim() === '')
        this.error(item, 'entry must not be empty', `${place}[${index}]`)
      else if (names.has(item.text)) this.error(item, `duplicate entry ${quoted(item.text)}`, place)
      else {
        names.add(item.text)
        this.warnIfPattern(item.text, item)
      }
    }
    return names
  }

  /** Filters have wildcards and policies do not, so a rule written with one would silently guard nothing. */
  warnIfPattern(tool: string, at: Span): void {
    if (tool !== '*' && tool.includes('*'))
      this.warn(
        at,
        `${quoted(tool)} is no pattern: it matches only a tool of exactly that name, so name each tool`,
      )
  }

  duration(key: KeyOf<S>, leastMs = 1): number | undefined {
    const text = this.text(key)
    if (text === undefined) return undefined
    const ms = parseDuration(text)
    if (ms !== undefined && ms >= leastMs && ms <= LONGEST_MS) return Math.round(ms)
    return this.error(
      key,
      `${key} must be a time such as "30s", "15m" or "2h", from ${leastMs}ms to 24d, got ${quoted(text)}`,
    )
  }

  money(key: KeyOf<S>): number | undefined {
    const text = this.text(key)
    if (text === undefined) return undefined
    return (
      parseMoney(text) ??
      this.error(key, `${key} must be an amount such as "$20" or "$0.50", got ${quoted(text)}`)
    )
  }
}
