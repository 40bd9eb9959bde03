// Strings that fit a schema's format, pattern and length.
import type { JsonObject } from '../../shared/json-text.ts'
import { scalarText } from '../../shared/json-text.ts'

const FORMATS = new Map(
  Object.entries({
    'date-time': '2000-01-01T00:00:00Z',
    date: '2000-01-01',
    time: '00:00:00Z',
    duration: 'PT1S',
    email: 'generated@example.com',
    'idn-email': 'generated@example.com',
    hostname: 'example.com',
    'idn-hostname': 'example.com',
    ipv4: '192.0.2.1',
    ipv6: '2001:db8::1',
    uri: 'https://example.com/generated',
    url: 'https://example.com/generated',
    iri: 'https://example.com/generated',
    uuid: '00000000-0000-4000-8000-000000000000',
    'json-pointer': '/generated',
    'relative-json-pointer': '0',
    byte: 'Z2VuZXJhdGVk',
    base64: 'Z2VuZXJhdGVk',
  }),
)
const LONGEST = 10_000
const CHARACTERS = [
  'a',
  'A',
  '1',
  ...Array.from({ length: 95 }, (_, index) => String.fromCharCode(126 - index)),
]
const TOKEN =
  /\\[pP]\{[^}]*\}|\\u\w{4}|\\x\w\w|\\.|\[(?:\\.|[^\]\\])*\]|\((?:\?(?:<?[=!]|<\w+>|:))?|(?:[*+?]|\{\d+,?\d*\})\??|./gsu

function characterFor(token: string): string {
  try {
    const pattern = new RegExp(`^${token}$`, /\\p/i.test(token) ? 'u' : '')
    return CHARACTERS.find((character) => pattern.test(character)) ?? token.slice(-1)
  } catch {
    return token
  }
}

/** Takes the first of each choice, and each open repeat `extra` more times than it must. Lookarounds are skipped. */
function textFor(tokens: string[], extra: number): string {
  const parts: string[] = []
  let chosen: string | undefined
  for (let token = tokens.shift(); token !== undefined && token !== ')'; token = tokens.shift()) {
    const [, sign, least, comma, most] = /^(?:([*+?])|\{(\d+)(,?)(\d*)\})/.exec(token) ?? []
    if (token === '|') chosen ??= parts.join('')
    else if (token.startsWith('(')) {
      const inner = textFor(tokens, extra)
      parts.push(/[=!]$/.test(token) ? '' : inner)
    } else if (sign ?? least) {
      const from = sign ? Number(sign === '+') : Number(least)
      const to = sign === '?' ? 0 : sign || (comma && !most) ? LONGEST : Number(most || least)
      parts.push((parts.pop() ?? '').repeat(Math.min(from + extra, to, LONGEST)).slice(0, LONGEST))
    } else if (!/^([$^]|\\[bB])$/.test(token)) parts.push(characterFor(token))
  }
  return chosen ?? parts.join('')
}

/** A higher `variant` gives another string, where the schema leaves room. */
export function sampleText(schema: JsonObject, name: string, variant: number): string {
  const least = Math.min(Number(scalarText(schema.minLength ?? 0)), LONGEST)
  const formatted = FORMATS.get(scalarText(schema.format))
  if (formatted !== undefined) return formatted
  if (typeof schema.pattern === 'string') {
    const tokens = schema.pattern.match(TOKEN) ?? []
    let text = textFor([...tokens], variant)
    for (let extra = 1; text.length < least && extra <= Math.min(least, 256); extra++)
      text = textFor([...tokens], variant + extra)
    return text.padEnd(least, 'x')
  }
  const mark = variant > 0 ? String(variant + 1) : ''
  const room = Number(scalarText(schema.maxLength ?? LONGEST))
  return (`generated ${name}`.trim().slice(0, Math.max(0, room - mark.length)) + mark)
    .slice(0, room)
    .padEnd(least, 'x')
}
