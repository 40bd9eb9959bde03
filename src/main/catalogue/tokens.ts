// Estimates of what a model is charged for. The tokenizer is large, so only its own worker imports this.
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base'
import { entriesOf, objectOf } from '../../shared/json-fields.ts'
import { textAt, tokenEnd, tryParse } from '../../shared/json-text.ts'
import type { TokenCount } from '../../shared/servers.ts'
import { objectOr, stringOr } from '../protocol/message.ts'

const WHOLE_CHARACTERS = 64_000
const WINDOWS = 32
/** The tokenizer's time grows with the square of an unbroken run. */
const LONG_RUN = /\S{400}|\s{400}/gu
/** A server may well say `<|endoftext|>`, and it is text like any other. */
const AS_TEXT = { disallowedSpecial: new Set<string>() }

function countWhole(text: string): number {
  let [tokens, from] = [0, 0]
  for (const { index, 0: run } of text.matchAll(LONG_RUN)) {
    tokens += countTokens(text.slice(from, index + run.length), AS_TEXT)
    from = index + run.length
  }
  return tokens + countTokens(text.slice(from), AS_TEXT)
}

export function tokensOfText(text: string): TokenCount {
  if (text.length <= WHOLE_CHARACTERS) return { tokens: countWhole(text), isScaled: false }
  let tokens = 0
  for (let window = 0; window < WINDOWS; window++) {
    const start = Math.floor((text.length * window) / WINDOWS)
    tokens += countWhole(text.slice(start, start + WHOLE_CHARACTERS / WINDOWS))
  }
  return { tokens: Math.round((tokens * text.length) / WHOLE_CHARACTERS), isScaled: true }
}

/** Without the spacing and escapes that a client drops when it reads JSON. */
function compact(json: string): string {
  const tokens: string[] = []
  for (let at = 0, end = 0; at < json.length; at = end) {
    const token = json.slice(at, (end = /\s/.test(json.charAt(at)) ? at + 1 : tokenEnd(json, at)))
    tokens.push(token.includes('\\') ? JSON.stringify(tryParse(token)) : token.trim())
  }
  return tokens.join('')
}

const SENT_TO_MODEL = ['name', 'description', 'inputSchema']

export function tokensOfDefinition(definition: string): TokenCount {
  const json = objectOf(entriesOf(definition).filter(([key]) => SENT_TO_MODEL.includes(key)))
  return tokensOfText(json.length > 10 * WHOLE_CHARACTERS ? json : compact(json))
}

export interface ResultCount extends TokenCount {
  /** It also holds an image, audio or a blob, which is no text and was left out. */
  hasMedia: boolean
}

/** Structured content counts only where there is no text, which normally repeats it. */
export function tokensOfAnswer(answer: string): ResultCount {
  const { result, error } = objectOr(tryParse(answer))
  const { content } = objectOr(result)
  const blocks = Array.isArray(content) ? content.map(objectOr) : []
  const texts = blocks.flatMap(
    ({ text, resource, uri }) => stringOr(text ?? objectOr(resource).text ?? uri) ?? [],
  )
  const text =
    texts.join('\n') ||
    (stringOr(objectOr(error).message) ?? textAt(answer, ['result', 'structuredContent']) ?? '')
  const hasMedia = blocks.some(({ data, resource }) => (data ?? objectOr(resource).blob) !== undefined)
  return { ...tokensOfText(text), hasMedia }
}

export interface TokenRequest {
  kind: 'text' | 'definition' | 'answer'
  content: string | Uint8Array
}

export function countFor({ kind, content }: TokenRequest): ResultCount {
  const text = typeof content === 'string' ? content : new TextDecoder().decode(content)
  if (kind === 'answer') return tokensOfAnswer(text)
  return { ...(kind === 'text' ? tokensOfText(text) : tokensOfDefinition(text)), hasMedia: false }
}
