// Takes secrets out of text that leaves the store.
import { tokenEnd, tryParse, type Span } from '../../shared/json-text.ts'
import { findSecrets, MASK, REDACTED } from '../../shared/secrets.ts'
import { redactPayment } from '../journal/redact.ts'

export interface Found extends Span {
  kind: string
  /** What stands in its place, if not `REDACTED`. */
  standIn?: string
}
export type Finder = (text: string) => Found[]

const SIGNED_URL = /(?:[?&]|\\u0026)(?:key|auth|jwt|pwd|sig|(?:x-\w{1,8}-)?signature)=([\w%.~+/=-]{8,4096})/gi
const NUMERIC =
  /(?:passw(?:or)?d|passphrase|secret|api[_-]?key)(\\{0,7}")\s{0,8}:\s{0,8}(\d{4,64})(?![\d.e])/gi
const NAME_BEFORE =
  /(passw(?:or)?d|passphrase|secret|token|key|authorization|credential|cookie)s?[\\"' \t]*[:=][\\"'[ \t]*$/i

export const spansOf = (text: string, pattern: RegExp, kind: string): Found[] =>
  Array.from(text.matchAll(pattern), ({ index, 0: whole, 1: last = whole }) => ({
    start: index + whole.length - last.length,
    end: index + whole.length,
    kind,
  }))

/** From a fixed vocabulary, so that it can give nothing of the value away. */
function kindOf(text: string, { start, end }: Span): string {
  if (text.startsWith('-----BEGIN', start)) return 'private key'
  const before = text.slice(Math.max(0, start - 48), start)
  if (before.endsWith(':') && text[end] === '@') return 'password'
  const name = NAME_BEFORE.exec(before)?.[1]?.toLowerCase() ?? 'token'
  return name.startsWith('pass') ? 'password' : name === 'authorization' ? 'credential' : name
}

export const secretsIn: Finder = (text) => [
  ...spansOf(text, SIGNED_URL, 'credential in a URL'),
  ...findSecrets(text)
    .filter(({ start, end }) => text.slice(start, end) !== MASK)
    .map((span) => ({ ...span, kind: kindOf(text, span) })),
  ...Array.from(text.matchAll(NUMERIC), ({ index, 0: whole, 1: quote = '', 2: digits = '' }) => ({
    start: index + whole.length - digits.length,
    end: index + whole.length,
    kind: 'password',
    standIn: quote + REDACTED + quote,
  })),
]

export interface Cleaned {
  text: string
  /** The kind of each thing that was removed. */
  kinds: string[]
}

function cutOut(text: string, find: Finder): Cleaned {
  const cleaned: Cleaned = { text: '', kinds: [] }
  let at = 0
  for (const { start, end, kind, standIn = REDACTED } of find(text).toSorted((a, b) => a.start - b.start)) {
    if (start >= at) {
      cleaned.text += text.slice(at, start) + standIn
      cleaned.kinds.push(kind)
    }
    at = Math.max(at, end)
  }
  cleaned.text += text.slice(at)
  return cleaned
}

/** Cleans each string of a JSON text as its reader will see it, and keeps the text of those that are clean. */
function cutOutOfStrings(json: string, find: Finder): Cleaned {
  const cleaned: Cleaned = { text: '', kinds: [] }
  let name = ''
  let at = 0
  for (let start = json.indexOf('"'); start >= 0; start = json.indexOf('"', at)) {
    const token = json.slice(start, tokenEnd(json, start))
    const value = String(tryParse(token))
    const between = json.slice(at, start)
    const isNamed =
      between.trim() === ':' && findSecrets(`${name}:${token}`).some((s) => s.start === name.length + 2)
    const { text, kinds } = isNamed ? { text: REDACTED, kinds: ['secret'] } : cutOut(value, find)
    cleaned.text += between + (kinds.length > 0 ? JSON.stringify(text) : token)
    for (const kind of kinds) cleaned.kinds.push(kind)
    name = JSON.stringify(value.slice(-64))
    at = start + token.length
  }
  cleaned.text += json.slice(at)
  return cleaned
}

/** Such an escape can hide a secret from a search of the text. */
const ESCAPED_ASCII = /\\u00[2-7]|\\\//

export function clean(given: string, find: Finder): Cleaned {
  const text = redactPayment(given)
  let cleaned = cutOut(text, find)
  const mayHide = ESCAPED_ASCII.test(text)
  if ((mayHide || cleaned.kinds.length > 0) && /^\s*[{["]/.test(text)) {
    const isValid = tryParse(cleaned.text) !== undefined
    if (!isValid && tryParse(text) !== undefined) cleaned = cutOutOfStrings(text, find)
    else if (isValid && mayHide) {
      const more = cutOutOfStrings(cleaned.text, find)
      cleaned = { text: more.text, kinds: cleaned.kinds.concat(more.kinds) }
    }
  }
  if (text !== given) cleaned.kinds.push('payment credential')
  return cleaned
}

/** A message, or any other text, with `REDACTED` for each likely secret. Valid JSON stays valid. */
export const withoutSecrets = (text: string): string => clean(text, secretsIn).text
