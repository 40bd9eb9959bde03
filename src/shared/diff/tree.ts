// JSON texts as trees in which equal values have equal numbers, so that comparing two takes one step.
import { canonical, canonicalNumber, skipSpace, tokenEnd, tryParse, valueEnd } from '../json-text.ts'
import { patternsWithin, type Key, type Pattern } from './paths.ts'
import { isSecretKey } from './shown.ts'

export interface Value {
  /** `whole` is too deep or too large to look into. */
  kind: 'object' | 'array' | 'scalar' | 'whole'
  key: Key
  /** Its own JSON text. */
  text: string
  /** Equal for values that mean the same, among those of one reader. */
  meaning: number
  /** An object's are sorted by key. */
  members: Value[]
  /** It is a string that holds the object or array. */
  isInText: boolean
  isIgnored: boolean
  /** Its name says that it is a secret. */
  isSecret: boolean
}

const DEEPEST = 100
const MOST_VALUES = 1_500_000
/** V8 hashes a longer text by its length alone, so a map would compare all those of one length with each other. */
const LONGEST_KEY = 16_000
const NO_MEMBERS: Value[] = []

interface Place {
  key: Key
  depth: number
  patterns: readonly Pattern[]
  isSecret: boolean
}

class TooLarge extends Error {}

const decoded = (token: string) => (token.includes('\\') ? String(tryParse(token)) : token.slice(1, -1))
const byKey = (a: Value, b: Value) => (a.key < b.key ? -1 : 1)
const withoutSpace = (text: string) => {
  let [result, from] = ['', 0]
  for (let at = 0; at < text.length;) {
    const end = tokenEnd(text, at)
    at = skipSpace(text, end)
    if (at > end) [result, from] = [result + text.slice(from, end), at]
  }
  return result + text.slice(from)
}

export class TreeReader {
  readonly #meanings = new Map<string, number>()
  readonly #secretKeys = new Map<string, boolean>()
  readonly #patterns: readonly Pattern[]
  #room = 0

  constructor(patterns: readonly Pattern[]) {
    this.#patterns = patterns
  }

  /** A text that is no JSON is read as one string. */
  read(given: string): Value {
    const text = tryParse(given) === undefined ? JSON.stringify(given) : given.trim()
    const place = { key: '', depth: 0, patterns: this.#patterns, isSecret: false }
    this.#room = MOST_VALUES
    try {
      return this.#value(text, 0, place)
    } catch (error) {
      if (!(error instanceof TooLarge)) throw error
      return this.#made('whole', text, place, `w${withoutSpace(text)}`)
    }
  }

  #value(source: string, start: number, place: Place): Value {
    if (this.#room-- === 0) throw new TooLarge()
    const isContainer = source[start] === '{' || source[start] === '['
    if (isContainer && place.depth < DEEPEST) return this.#container(source, start, place, undefined)
    const text = source.slice(start, valueEnd(source, start))
    if (isContainer) return this.#made('whole', text, place, `w${withoutSpace(text)}`)
    if (!text.startsWith('"')) return this.#made('scalar', text, place, canonicalNumber(text))
    const held = decoded(text)
    const holdsJson =
      !place.isSecret && place.depth < DEEPEST && /^\s*[{[]/.test(held) && tryParse(held) !== undefined
    return holdsJson
      ? this.#container(held, skipSpace(held, 0), place, text)
      : this.#made('scalar', text, place, `"${held}`)
  }

  #container(source: string, start: number, place: Place, holder: string | undefined): Value {
    const isArray = source[start] === '['
    let members: Value[] = []
    let at = skipSpace(source, start + 1)
    while (source[at] !== '}' && source[at] !== ']') {
      let key: Key = members.length
      if (!isArray) {
        const keyEnd = tokenEnd(source, at)
        key = decoded(source.slice(at, keyEnd))
        at = skipSpace(source, skipSpace(source, keyEnd) + 1)
      }
      const member = this.#value(source, at, {
        key,
        depth: place.depth + 1,
        patterns: patternsWithin(place.patterns, key),
        isSecret: typeof key === 'string' ? this.#isSecretKey(key) : place.isSecret,
      })
      members.push(member)
      at = skipSpace(source, at + member.text.length)
      if (source[at] === ',') at = skipSpace(source, at + 1)
    }
    // Of a repeated key the last counts, as in `JSON.parse`.
    if (!isArray) members = [...new Map(members.map((each) => [each.key, each])).values()].toSorted(byKey)
    const parts = members
      .filter(({ isIgnored }) => !isIgnored)
      .map(({ key, meaning }) => (isArray ? meaning : `${this.#meaningOf(`"${key}`)}:${meaning}`))
    const value = this.#made(
      isArray ? 'array' : 'object',
      holder ?? source.slice(start, at + 1),
      place,
      `${holder ? 'in' : ''}${source[start]}${parts.join()}`,
    )
    value.members = members
    value.isInText = holder !== undefined
    return value
  }

  #made(kind: Value['kind'], text: string, { key, patterns, isSecret }: Place, content: string): Value {
    const [meaning, isIgnored] = [this.#meaningOf(content), patterns.includes(null)]
    return { kind, key, text, meaning, members: NO_MEMBERS, isInText: false, isIgnored, isSecret }
  }

  #meaningOf(content: string): number {
    if (content.length > LONGEST_KEY) {
      const pieces: number[] = []
      for (let at = 0; at < content.length; at += LONGEST_KEY)
        pieces.push(this.#meaningOf(content.slice(at, at + LONGEST_KEY)))
      return this.#meaningOf(`pieces ${pieces.join()}`)
    }
    let meaning = this.#meanings.get(content)
    if (meaning === undefined) this.#meanings.set(content, (meaning = this.#meanings.size))
    return meaning
  }

  #isSecretKey(key: string): boolean {
    let isSecret = this.#secretKeys.get(key)
    if (isSecret === undefined) this.#secretKeys.set(key, (isSecret = isSecretKey(key)))
    return isSecret
  }
}

/** A text that is equal for values that mean the same, whichever reader made them. */
export function fingerprint({ kind, text, members, isInText }: Value): string {
  if (kind === 'whole') return text
  if (kind === 'scalar') return canonical(text)
  const parts = members
    .filter(({ isIgnored }) => !isIgnored)
    .map((member) => (kind === 'object' ? JSON.stringify(member.key) : '') + fingerprint(member))
  return `${isInText ? 'in ' : ''}${kind}(${parts.join()})`
}
