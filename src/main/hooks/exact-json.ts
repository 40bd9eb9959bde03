// JSON as values for a hook to work on, and back to text with all that the hook left alone spelt as it was.
import { isDeepStrictEqual } from 'node:util'
import { isObject, membersOf, tokenEnd } from '../../shared/json-text.ts'

const INTEGER = /^-?\d+$/
const MAY_BE_ROUNDED = /[\d.]{16}|\d[eE][+-]?\d{3}/
const BIG = `\0${Math.random()}:`

function* numbersIn(text: string): Generator<{ token: string; at: number }> {
  for (let at = 0, end = 0; at < text.length; at = end) {
    end = tokenEnd(text, at)
    if (/[-\d]/.test(text.charAt(at))) yield { token: text.slice(at, end), at }
  }
}

/** An integer that a number would round becomes a bigint, so it stays exact wherever a hook moves it. */
export function parseExactly(text: string): unknown {
  if (!/\d{16}/.test(text)) return JSON.parse(text)
  let [marked, from] = ['', 0]
  for (const { token, at } of numbersIn(text)) {
    if (!INTEGER.test(token) || Number.isSafeInteger(Number(token))) continue
    marked += text.slice(from, at) + JSON.stringify(BIG + token)
    from = at + token.length
  }
  return JSON.parse(marked + text.slice(from), (_, value: unknown) =>
    typeof value === 'string' && value.startsWith(BIG) ? BigInt(value.slice(BIG.length)) : value,
  )
}

interface Original {
  value: unknown
  text: string
}

function partsOf(original: Original | undefined): Map<string | number, Original> {
  const { value, text = '' } = original ?? {}
  return new Map(
    membersOf(text).map(({ key, start, end }) => [
      key,
      { value: Reflect.get(Object(value), key), text: text.slice(start, end) },
    ]),
  )
}

/** The text of `changed`, which was made from `text`. That very text if nothing differs. */
export function rewrite(text: string, changed: unknown): string {
  /** Decimals with more digits than a number holds, for those that have moved. */
  const spellings = new Map<number, string>()
  if (MAY_BE_ROUNDED.test(text))
    for (const { token } of numbersIn(text))
      if (MAY_BE_ROUNDED.test(token) && !Number.isSafeInteger(Number(token)))
        spellings.set(Number(token), token)
  const open = new Set<unknown>()

  function write(value: unknown, original?: Original): string | undefined {
    if (original && isDeepStrictEqual(value, original.value)) return original.text
    if (typeof value === 'bigint') return String(value)
    if (typeof value === 'number') return spellings.get(value) ?? JSON.stringify(value)
    const isPlain = isObject(value) && typeof value.toJSON !== 'function'
    if (!isPlain && !Array.isArray(value)) return JSON.stringify(value)
    if (open.has(value)) throw new Error('the message contains itself')
    open.add(value)
    const parts = partsOf(original)
    const items = Array.isArray(value)
      ? Array.from(value, (item, index) => write(item, parts.get(index)) ?? 'null')
      : Object.entries(value).flatMap(([key, item]) => {
          const written = write(item, parts.get(key))
          return written === undefined ? [] : `${JSON.stringify(key)}:${written}`
        })
    open.delete(value)
    return Array.isArray(value) ? `[${items.join()}]` : `{${items.join()}}`
  }

  return write(changed, { value: parseExactly(text), text }) ?? 'null'
}
