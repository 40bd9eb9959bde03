// Reads JSON as text, so that numbers keep their digits. Nothing here recurses: depth is no limit.
// All of it expects valid JSON; on anything else it ends, with an unspecified result.

export interface Span {
  start: number
  end: number
}
export interface Member extends Span {
  /** An object member's key, or an array item's index. */
  key: string | number
}

export type JsonObject = Record<string, unknown>

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

/** As `String`, which throws at parsed JSON that has a key "toString" or nests deeply. */
export const scalarText = (value: unknown): string =>
  isObject(value) ? '{…}' : Array.isArray(value) ? '[…]' : String(value)

/** For a message about a value that should have been a string. */
export const quotedScalar = (value: unknown): string =>
  typeof value === 'string' ? JSON.stringify(value) : scalarText(value)

export const listOr = (value: unknown): unknown[] => (Array.isArray(value) ? value : [])

/** The value of a JSON text, or undefined. Large numbers are rounded. */
export function tryParse(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

const isSpace = (char: string | undefined) => char === ' ' || char === '\n' || char === '\r' || char === '\t'

export function skipSpace(text: string, at: number): number {
  while (isSpace(text[at])) at++
  return at
}

function stringEnd(text: string, start: number): number {
  for (let quote = text.indexOf('"', start + 1); quote >= 0; quote = text.indexOf('"', quote + 1)) {
    let backslashes = 0
    while (text[quote - 1 - backslashes] === '\\') backslashes++
    if (backslashes % 2 === 0) return quote + 1
  }
  return text.length
}

/** Where the token at `start` ends: a string, a number or word, or one punctuation mark. */
export function tokenEnd(text: string, start: number): number {
  if (text[start] === '"') return stringEnd(text, start)
  let at = start
  while (at < text.length && !'{}[]:,"'.includes(text.charAt(at)) && !isSpace(text[at])) at++
  return Math.max(at, start + 1)
}

/**
 * Replaces what a global pattern finds, where a quote stands for all of its string. A pattern for a whole string
 * would overflow the stack at a few million escapes.
 */
export function replaceTokens(text: string, pattern: RegExp, replace: (token: string) => string): string {
  let [result, done] = ['', 0]
  pattern.lastIndex = 0
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const end = match[0] === '"' ? stringEnd(text, match.index) : pattern.lastIndex
    result += text.slice(done, match.index) + replace(text.slice(match.index, end))
    pattern.lastIndex = done = end
  }
  return result + text.slice(done)
}

export function valueEnd(text: string, start: number): number {
  if (text[start] !== '{' && text[start] !== '[') return tokenEnd(text, start)
  let depth = 0
  for (let at = start; at < text.length; at++) {
    const char = text[at]
    if (char === '"') at = stringEnd(text, at) - 1
    else if (char === '{' || char === '[') depth++
    else if ((char === '}' || char === ']') && --depth === 0) return at + 1
  }
  return text.length
}

/** The members of the object or array at `start`, in order and with any repeated keys. */
export function membersOf(text: string, start = 0): Member[] {
  let at = skipSpace(text, start)
  const isArray = text[at] === '['
  if (!isArray && text[at] !== '{') return []
  const members: Member[] = []
  at = skipSpace(text, at + 1)
  while (at < text.length && text[at] !== '}' && text[at] !== ']') {
    let key: string | number = members.length
    if (!isArray) {
      const keyEnd = stringEnd(text, at)
      key = text.slice(at + 1, keyEnd - 1)
      if (key.includes('\\')) key = String(tryParse(`"${key}"`))
      at = skipSpace(text, skipSpace(text, keyEnd) + 1)
    }
    const end = valueEnd(text, at)
    members.push({ key, start: at, end })
    at = skipSpace(text, end)
    if (text[at] === ',') at = skipSpace(text, at + 1)
  }
  return members
}

/** Of a repeated key the last counts, as in `JSON.parse`. */
export function spanAt(text: string, path: readonly (string | number)[], start = 0): Span | undefined {
  let span: Span | undefined = { start, end: text.length }
  for (const key of path) {
    span = membersOf(text, span.start).findLast((member) => member.key === key)
    if (!span) return undefined
  }
  return span
}

/** The exact text of the value at a path. */
export function textAt(text: string, path: readonly (string | number)[]): string | undefined {
  const span = spanAt(text, path)
  return span && text.slice(span.start, span.end)
}

// Past this depth indentation would grow with the square of the nesting.
const DEEPEST_INDENT = 40

/** The same tokens, one value a line. */
export function prettyPrint(text: string): string {
  const parts: string[] = []
  let depth = 0
  const newLine = () => '\n' + '  '.repeat(Math.max(0, Math.min(depth, DEEPEST_INDENT)))
  for (let at = skipSpace(text, 0); at < text.length;) {
    const token = text.slice(at, tokenEnd(text, at))
    at = skipSpace(text, at + token.length)
    if (token === '{' || token === '[') {
      if (text[at] === '}' || text[at] === ']') {
        parts.push(token + text[at])
        at = skipSpace(text, at + 1)
      } else {
        depth++
        parts.push(token, newLine())
      }
    } else if (token === '}' || token === ']') {
      depth--
      parts.push(newLine(), token)
    } else if (token === ',') parts.push(token, newLine())
    else parts.push(token === ':' ? ': ' : token)
  }
  return parts.join('')
}

const NUMBER = /^(-?)(\d+)(?:\.(\d+))?(?:[eE]([+-]?\d+))?$/

/** One spelling for each number: `1.50`, `15e-1` and `1.5` all give `15e-1`. */
export function canonicalNumber(token: string): string {
  const match = NUMBER.exec(token)
  if (!match) return token
  const [, sign = '', whole = '', fraction = '', exponent = '0'] = match
  const digits = (whole + fraction).replace(/^0+/, '')
  let end = digits.length
  while (digits[end - 1] === '0') end--
  if (end === 0) return '0'
  return `${sign}${digits.slice(0, end)}e${Number(exponent) - fraction.length + digits.length - end}`
}

// Each level copies what it holds, so the time would grow with the square of the nesting.
const DEEPEST_CANONICAL = 64

/** A text that is equal for equal values, whatever their key order, spacing and escapes. A very deep one stands for itself. */
export function canonical(text: string): string {
  const open: { isObject: boolean; items: string[] }[] = [{ isObject: false, items: [] }]
  for (let at = skipSpace(text, 0); at < text.length;) {
    const token = text.slice(at, tokenEnd(text, at))
    at = skipSpace(text, at + token.length)
    if (token === ',' || token === ':') continue
    if (token === '{' || token === '[') {
      if (open.length > DEEPEST_CANONICAL) return text
      open.push({ isObject: token === '{', items: [] })
      continue
    }
    let value: string
    if (token === '}' || token === ']') {
      const { isObject: keyed = false, items = [] } = open.pop() ?? {}
      const pairs = keyed ? items.flatMap((key, i) => (i % 2 ? [] : `${key}:${items[i + 1]}`)) : []
      value = keyed ? `{${pairs.toSorted().join()}}` : `[${items.join()}]`
    } else value = token.startsWith('"') ? JSON.stringify(tryParse(token)) : canonicalNumber(token)
    open.at(-1)?.items.push(value)
  }
  return open[0]?.items[0] ?? ''
}
