import { patternTest } from '../../../shared/filter/wildcard.ts'

const REMEMBERED_PATTERNS = 32

/** The first index below `length` that is not before, in a list where all that are come first. */
function firstNotBefore(length: number, isBefore: (index: number) => boolean): number {
  let [low, high] = [0, length]
  while (low < high) {
    const middle = (low + high) >>> 1
    if (isBefore(middle)) low = middle + 1
    else high = middle
  }
  return low
}

/** Gives each distinct text a number, so that a column of texts is filtered and sorted as numbers. Null is 0. */
export class Dictionary {
  readonly #codes = new Map<string | null, number>([[null, 0]])
  readonly #texts = ['']
  readonly #fitting = new Map<string, boolean[]>()
  #sorted = new Uint32Array(0)
  #ranks = new Uint32Array(0)

  get size(): number {
    return this.#texts.length
  }

  /** How many texts the next `ranks` has to compare. */
  get unranked(): number {
    return this.#texts.length - this.#sorted.length
  }

  codeOf(text: string | null): number {
    let code = this.#codes.get(text)
    if (code === undefined) this.#codes.set(text, (code = this.#texts.push(text ?? '') - 1))
    return code
  }

  /** By code, whether the text fits. */
  fitting(pattern: string): boolean[] {
    const fits = this.#fitting.get(pattern) ?? [false]
    if (this.#fitting.size > REMEMBERED_PATTERNS) this.#fitting.clear()
    this.#fitting.set(pattern, fits)
    const test = patternTest(pattern)
    for (let code = fits.length; code < this.#texts.length; code++) fits.push(test(this.#texts[code] ?? ''))
    return fits
  }

  /** By code, the text's place in order. Only the texts that are new since the last call are compared. */
  ranks(): Uint32Array {
    const known = this.#sorted
    if (known.length === this.#texts.length) return this.#ranks
    const textOf = (code = 0) => this.#texts[code] ?? ''
    const added = Array.from({ length: this.#texts.length - known.length }, (_, at) => known.length + at)
    added.sort((a, b) => (textOf(a) < textOf(b) ? -1 : 1))
    const sorted = new Uint32Array(this.#texts.length)
    let copied = 0
    for (const [count, code] of added.entries()) {
      const place = firstNotBefore(known.length, (index) => textOf(known[index]) < textOf(code))
      if (place > copied) sorted.set(known.subarray(copied, place), copied + count)
      sorted[place + count] = code
      copied = place
    }
    sorted.set(known.subarray(copied), copied + added.length)
    const ranks = new Uint32Array(sorted.length)
    for (let rank = 0; rank < sorted.length; rank++) ranks[sorted[rank] ?? 0] = rank
    ranks[0] = ranks[this.#codes.get('') ?? 0] ?? 0
    this.#sorted = sorted
    return (this.#ranks = ranks)
  }
}
