// Finds likely secrets in text: by the name beside a value, or by a known token's shape.
// Every quantifier that could restart is bounded, so the time is linear in the text.
import type { Span } from './json-text.ts'

/** Stands for a secret on screen. The store still has the value. */
export const MASK = '••••••••'
/** Stands for a secret that was never recorded. */
export const REDACTED = '[REDACTED]'

// A token may follow an escape such as \n directly, where \b sees no boundary.
const WORD_START = String.raw`(?:(?<!\\)\b|(?<=\\[nrt]))`

const TOKEN_SHAPE = new RegExp(
  WORD_START +
    `(?:${[
      /gh[pousr]_[A-Za-z0-9]{20,255}/,
      /github_pat_\w{20,255}/,
      /glpat-[\w-]{20,255}/,
      /sk-(?=[\w-]{0,80}[\dA-Z])[\w-]{20,400}/,
      /[sr]k_(?:live|test)_[A-Za-z0-9]{10,255}/,
      /whsec_[A-Za-z0-9+/=]{20,255}/,
      /xox[abeprs]-[\w-]{10,255}/,
      /xapp-\d-[\w-]{10,255}/,
      /(?:AKIA|ASIA)[A-Z0-9]{16}\b/,
      /AIza[\w-]{35}(?![\w+/])/,
      /ya29\.[\w.-]{20,4096}/,
      /(?:npm|hf|ntn|sbp|lin_api|dop_v1|shpat)_[A-Za-z0-9]{30,255}/,
      /pypi-[\w-]{50,1024}/,
      /SG\.[\w-]{20,64}\.[\w-]{20,64}/,
      /eyJ[\w-]{8,1024}\.eyJ[\w-]{8,16384}\.[\w-]{0,2048}/,
    ]
      .map((shape) => shape.source)
      .join('|')})`,
  'g',
)

const PRIVATE_KEY =
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?:[\w+/=\s:,]|\\{1,4}[nr/]){1,16384}(?:-----END [A-Z ]{1,40}-----)?/g

// In each of these the secret is the group, which ends the match.
const AFTER_SCHEME =
  /(?:Bearer|Basic) (?![a-z_]{1,32}=\\{0,3}"\w)((?=[\w.~+/=-]{0,64}[\d=_-])[\w.~+/=-]{8,16384})/g
const URL_PASSWORD = /:\\{0,3}\/\\{0,3}\/[^\s:/@"\\]{0,256}:([^\s/@"\\]{1,256})(?=@)/g
const URL_SIGNATURE = /(?:[?&]|\\u0026)(?:sig|jwt|pwd|(?:x-\w{1,8}-)?signature)=([\w%.~+/=-]{8,4096})/gi
/** One line of a private key that was printed over several. */
const KEY_LINE = /^((?=.*[a-z])(?=.*[A-Z])(?=.*\d)[A-Za-z0-9+/]{64})(?=\s*$)/g
const KEY_LINE_BYTES = 66

const SECRET_WORD =
  'passw(?:or)?d|passphrase|secret|token|(?:api|access|secret|private|signing|license)[_-]?key|authorization|credentials?|cookie'
/** A secret word that ends a name, and whatever leads from there to its value. */
const NAME_END = new RegExp(
  String.raw`(?:${SECRET_WORD})(\\{0,7}["']|)[ \t]{0,8}([:=])[ \t]{0,8}(?:\[[ \t]{0,8}(?=[\\"']))?(\\{0,7}["']|)`,
  'gi',
)
const SECRET_NAME = new RegExp(`(?:${SECRET_WORD}|(?:^|[_.-])(?:key|auth|pass|pwd|pat|bearer|jwt))$`, 'i')
/** Tokens that only mark a place. */
const HARMLESS_NAME = /(?:progress|page|next|continuation|sync|cursor|resumption|max|stop|[be]os)[_-]?token$/i
const BARE_VALUE = /(?:(?:Bearer|Basic|Token) )?[^\s"'\\&,;<>(){}[\]]{1,16384}/y
const COOKIES = /[^\r\n"'\\]{1,16384}/y
const NO_VALUE = /^(?:null|none|true|false|undefined|string|\$\{?\w+\}?|\[REDACTED\])$/i

/** Whether a flag, variable or header of this name is likely to hold a secret. */
export const isSecretName = (name: string): boolean => SECRET_NAME.test(name) && !HARMLESS_NAME.test(name)

/** The end of a value opened by `quote`, which has backslashes where it sits inside another string. */
function quotedEnd(text: string, start: number, quote: string): number {
  const mark = quote.slice(-1)
  const depth = quote.length - 1
  let backslashes = 0
  for (let at = start; at < text.length; at++) {
    const char = text[at]
    if (char === '\n') return at
    if (char === mark && backslashes % (2 * depth + 2) === depth) return at - depth
    // The string around the value has ended, so the value was never closed.
    if (char === '"' && backslashes % 2 === 0 && quote !== '"') return at
    backslashes = char === '\\' ? backslashes + 1 : 0
  }
  return text.length
}

const isUnescaped = (quote: string) => quote.endsWith('"') && quote.length % 2 === 1

function namedValues(text: string): Span[] {
  const isJson = /^\s{0,8}(?:\{\s{0,8}"|\[\s{0,8}[{["])/.test(text)
  const spans: Span[] = []
  let prose = { pattern: BARE_VALUE, end: 0 }
  NAME_END.lastIndex = 0
  for (let match = NAME_END.exec(text); match; match = NAME_END.exec(text)) {
    const [whole, nameQuote = '', separator, valueQuote = ''] = match
    const wordEnd = match.index + whole.search(/[\\"'\s:=]/)
    if (HARMLESS_NAME.test(text.slice(Math.max(0, wordEnd - 24), wordEnd))) continue
    const start = match.index + whole.length
    let end = start
    if (valueQuote) {
      // In `["Enter your password:", …]` the quote closes a string; it opens no value.
      if (isJson && isUnescaped(valueQuote) && !isUnescaped(nameQuote)) continue
      end = quotedEnd(text, start, valueQuote)
    } else if (!nameQuote) {
      const pattern = /^cookie\s*:/i.test(whole) ? COOKIES : BARE_VALUE
      // Each name in a long stretch of prose would read all the rest of it again.
      if (separator === ':' && pattern === prose.pattern && start < prose.end) continue
      pattern.lastIndex = start
      const value = pattern.exec(text)?.[0] ?? ''
      // After a colon a plain word is prose, as in "Invalid token: expired".
      if (separator === '=' || (value.length >= 6 && /[\d_=+/-]/.test(value))) end = start + value.length
      else prose = { pattern, end: start + value.length - 'Bearer '.length }
    }
    if (end > start && !NO_VALUE.test(text.slice(start, end))) spans.push({ start, end })
    NAME_END.lastIndex = Math.max(end, start)
  }
  return spans
}

function matches(text: string, pattern: RegExp): Span[] {
  const spans: Span[] = []
  pattern.lastIndex = 0
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const end = match.index + match[0].length
    spans.push({ start: end - (match[1] ?? match[0]).length, end })
  }
  return spans
}

/** In order, and never overlapping. */
export function findSecrets(text: string): Span[] {
  const found = namedValues(text).concat(
    matches(text, TOKEN_SHAPE),
    matches(text, PRIVATE_KEY),
    matches(text, AFTER_SCHEME),
    matches(text, URL_PASSWORD),
    matches(text, URL_SIGNATURE),
    text.length <= KEY_LINE_BYTES ? matches(text, KEY_LINE) : [],
  )
  const merged: Span[] = []
  for (const span of found.toSorted((a, b) => a.start - b.start)) {
    const last = merged.at(-1)
    if (last && span.start <= last.end) last.end = Math.max(last.end, span.end)
    else merged.push(span)
  }
  return merged
}

const LONGEST_REPEATED = 512
export const SHORTEST_REPEATED = 8
const ORDINARY = /^(?:[a-z]{1,11}|[\d.]+)$|["\\\n]|\[REDACTED/i

/** What to look for where a secret is repeated without its name. Undefined if that is too short or ordinary to tell. */
export function repeatOf(secret: string): string | undefined {
  const value = secret.replace(/^(?:Bearer|Basic|Token) /, '')
  const fits = value.length >= SHORTEST_REPEATED && value.length <= LONGEST_REPEATED
  return fits && !ORDINARY.test(value) ? value : undefined
}

export function replaceSpans(text: string, spans: readonly Span[], replacement: string): string {
  let result = ''
  let at = 0
  for (const span of spans) {
    result += text.slice(at, span.start) + replacement
    at = span.end
  }
  return result + text.slice(at)
}

/** Valid JSON stays valid. */
export const maskSecrets = (text: string, replacement: string = MASK): string =>
  replaceSpans(text, findSecrets(text), replacement)
