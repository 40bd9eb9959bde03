// Reading the frames of outgoing calls, each of which holds an `Exchange` as JSON.
import { isObject, tryParse } from '../../shared/json-text.ts'
import type { FrameKind, OutgoingDetail } from '../../shared/model.ts'
import type { Exchange } from '../../shared/outgoing/exchange.ts'
import { PROTOCOLS } from '../../shared/outgoing/protocols.ts'
import { isBinary, mapStrings } from '../../shared/outgoing/strings.ts'
import { MASK, maskSecrets, REDACTED } from '../../shared/secrets.ts'
import { withoutSecrets } from '../outgoing/dialects.ts'
import type { Database } from './database.ts'

/** For the request, and again for the response. */
const SHOWN_CHARACTERS = 256_000
/** What an item of a list counts for at least, so that a million nulls are cut too. */
const ITEM_CHARACTERS = 8
/** A text this short is never cut: it may be a name, a status or an error. */
const SHORT_CHARACTERS = 2000
/** Only a map of data, such as a Redis hash, has more. */
const SHORT_FIELDS = 100
/** Masking looks further than is shown, so that a secret cut by the end is still recognised. */
const LOOKAHEAD_CHARACTERS = 32_000

export const holdsExchange = (kind: FrameKind): boolean => kind === 'outgoing' || kind === 'outgoing-end'

/**
 * Undefined if it is none that this Sluice knows. The schema would slow every reading command's start, so only
 * import applies it.
 */
export function checkedExchange(value: unknown): Exchange | undefined {
  const { protocol, target, request } = isObject(value) ? value : {}
  const isKnown =
    PROTOCOLS.some((each) => each === protocol) && typeof target === 'string' && isObject(request)
  return isKnown ? (value as Exchange) : undefined
}

export const exchangeIn = (body: Buffer): Exchange | undefined => checkedExchange(tryParse(body.toString()))

/** A dialect removes secrets from these too, such as from the fields of a gRPC message. */
const binariesOf = ({ protocol, request, response }: Exchange): string[] =>
  protocol === 'http' || protocol === 'grpc'
    ? [request, response]
        .flatMap((part) => [part?.body, ...(part?.messages ?? [])])
        .flatMap((bytes) => (isBinary(bytes) ? bytes.base64 : []))
    : []

const countOf = (text: string, word: string) => text.split(word).length - 1

/**
 * With `standIn` for each likely secret, by the protocol's own rules too, such as a column's name. `removed` has
 * an entry for each: the value where it was a whole text, else ''.
 */
export function hideSecrets(given: Exchange, standIn = MASK): { exchange: Exchange; removed: string[] } {
  const removed: string[] = []
  const hide = (cleaned: string, original: unknown) => {
    const text = maskSecrets(cleaned, REDACTED)
    if (text === original) return text
    const before = typeof original === 'string' ? original : ''
    const count = countOf(text, REDACTED) - countOf(before, REDACTED)
    // A file needs a stand-in of the value's type, such as a UUID of zeros, which on screen would pass for the value.
    const isWhole = text === REDACTED || !text.includes(REDACTED)
    if (isWhole) removed.push(before)
    else for (let left = count; left > 0; left--) removed.push('')
    if (isWhole && standIn === MASK) return MASK
    return text.replaceAll(REDACTED, standIn)
  }
  const exchange = mapStrings(withoutSecrets(given), hide, given)
  const exact = new Set(binariesOf(given))
  return {
    exchange,
    removed: removed.concat(binariesOf(exchange).flatMap((each) => (exact.has(each) ? [] : ''))),
  }
}

/** The text of any frame. One that holds no exchange stays as it is. */
export function withoutOutgoingSecrets(body: Buffer): string {
  const exchange = body.includes('"protocol"') ? exchangeIn(body) : undefined
  try {
    if (exchange) return JSON.stringify(hideSecrets(exchange, REDACTED).exchange)
  } catch {
    // It is a message that only resembles one.
  }
  return body.toString()
}

/** Cuts long texts, and leaves out the later items of long lists. A row keeps all its cells. */
function shorten<Part>(part: Part, slack: number, onCut: () => void): Part {
  let room = SHOWN_CHARACTERS + slack
  const text = (whole: string) => {
    // A multiple of four keeps Base64 valid.
    const kept = whole.slice(0, Math.max(SHORT_CHARACTERS + slack, room - (room % 4)))
    room -= kept.length
    if (kept.length < whole.length) onCut()
    return kept
  }
  const visit = (value: unknown, key = '', isRow = false): unknown => {
    if (typeof value === 'string') return text(value)
    if (isBinary(value)) return { base64: text(value.base64) }
    if (isObject(value)) {
      const kept = Object.entries(value).flatMap(([name, item], index) => {
        if (room <= 0 && index >= SHORT_FIELDS) return []
        room -= name.length
        return [[name, visit(item, name)] as const]
      })
      if (kept.length < Object.keys(value).length) onCut()
      return Object.fromEntries(kept)
    }
    if (!Array.isArray(value)) return value
    const kept: unknown[] = []
    for (const item of value) {
      if (room <= 0 && kept.length > 0 && !isRow && key !== 'columns') break
      room -= ITEM_CHARACTERS
      kept.push(visit(item, '', key === 'rows'))
    }
    if (kept.length < value.length) onCut()
    return kept
  }
  return visit(part) as Part
}

/** As far as it is known: the whole once it has ended. */
export function exchangeOfCall(db: Database, call: number): Exchange | undefined {
  const last = db.get<{ body: Buffer }>(
    `SELECT body FROM frames WHERE (id = ? AND kind = 'outgoing') OR (call = ? AND call != id AND kind = 'outgoing-end')
     ORDER BY id DESC LIMIT 1`,
    call,
    call,
  )
  return last && exchangeIn(last.body)
}

function shortened(exchange: Exchange, slack: number): { exchange: Exchange; truncated: boolean } {
  let truncated = false
  const [request, response] = [exchange.request, exchange.response].map((part) =>
    shorten(part, slack, () => (truncated = true)),
  )
  return { exchange: { ...exchange, request, response } as Exchange, truncated }
}

/** Its start, masked unless revealed. Masking all of a large one would take seconds. */
export function shownExchange(exact: Exchange, reveal = false): OutgoingDetail {
  const start = shortened(exact, LOOKAHEAD_CHARACTERS)
  const { exchange: masked, removed } = hideSecrets(start.exchange)
  const { exchange, truncated } = shortened(reveal ? start.exchange : masked, 0)
  return { exchange, truncated: truncated || start.truncated, secrets: removed.length }
}

export function outgoingDetail(db: Database, call: number, reveal: boolean): OutgoingDetail | undefined {
  const exact = exchangeOfCall(db, call)
  return exact && shownExchange(exact, reveal)
}
