import { withoutFields } from '../../shared/json-fields.ts'
import { membersOf, tryParse, type Member } from '../../shared/json-text.ts'

/** A JSON value that stays text, so numbers keep their digits. It is read only as far as it is asked about. */
export class Json {
  readonly text: string
  /** Its key or index in its parent. */
  readonly key: string | number
  readonly #children = new Map<number, Json>()
  #members: Member[] | undefined
  #string: string | undefined
  #embedded: Json | null | undefined

  constructor(text: string, key: string | number = '') {
    this.text = text
    this.key = key
  }

  get kind(): 'object' | 'array' | 'string' | 'literal' {
    const first = this.text[0]
    return first === '{' ? 'object' : first === '[' ? 'array' : first === '"' ? 'string' : 'literal'
  }

  get size(): number {
    return this.#spans.length
  }

  get string(): string | undefined {
    if (this.kind === 'string') this.#string ??= decodeString(this.text)
    return this.#string
  }

  /** A string's content, or any other value as it was written. */
  get display(): string {
    return this.string ?? this.text
  }

  /** The object or array that a string holds, if it holds one. */
  get embedded(): Json | null {
    if (this.#embedded === undefined) {
      const inner = this.string?.trim() ?? ''
      this.#embedded = /^[{[]/.test(inner) && tryParse(inner) !== undefined ? new Json(inner) : null
    }
    return this.#embedded
  }

  readonly at = (index: number): Json => {
    let child = this.#children.get(index)
    if (!child) {
      const { start = 0, end = 0, key = index } = this.#spans[index] ?? {}
      child = new Json(this.text.slice(start, end), key)
      this.#children.set(index, child)
    }
    return child
  }

  /** Of a repeated key the last counts, as in `JSON.parse`. */
  get(key: string): Json | undefined {
    const index = this.#spans.findLastIndex((member) => member.key === key)
    return index < 0 ? undefined : this.at(index)
  }

  /** This object less some of its members. */
  without(keys: readonly string[]): Json {
    return this.kind === 'object' ? new Json(withoutFields(this.text, ...keys), this.key) : this
  }

  get #spans(): Member[] {
    return (this.#members ??= membersOf(this.text))
  }
}

const LONGEST_ESCAPE = '\\u0000'.length

/** A frame that was cut short may end inside a string, even inside an escape. */
function decodeString(token: string): string {
  let value = tryParse(token)
  for (let cut = 0; value === undefined && cut < LONGEST_ESCAPE; cut++)
    value = tryParse(`${token.slice(0, token.length - cut)}"`)
  return typeof value === 'string' ? value : token
}

/** The message in a frame, past any other text that shares its line. */
export const messageIn = (frameText: string): Json =>
  new Json(frameText.slice(Math.max(0, frameText.search(/\{\s*"/))))
