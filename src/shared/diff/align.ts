// Lines up two sequences, so that an insertion does not shift all that follows it.
import { diffArrays } from 'diff'

export type Match = [before: number, after: number]

/** Beyond this many edits the shortest script costs too much, and a good one will do. */
const MOST_EDITS = 200
const CANDIDATES = 20

function shortestEdit(a: number[], b: number[]): Match[] | undefined {
  const runs = diffArrays(a, b, { maxEditLength: MOST_EDITS })
  if (!runs) return undefined
  const matches: Match[] = []
  let [i, j] = [0, 0]
  for (const { added, removed, count } of runs) {
    if (added) j += count
    else if (removed) i += count
    else for (let n = 0; n < count; n++) matches.push([i++, j++])
  }
  return matches
}

/** Pairs each value's occurrences in turn, and keeps the longest chain of pairs that do not cross. */
function longestChain(a: number[], b: number[]): Match[] {
  const places = new Map<number | undefined, number[]>()
  for (let j = b.length - 1; j >= 0; j--) if (!places.get(b[j])?.push(j)) places.set(b[j], [j])
  type Link = { match: Match; previous: Link | undefined }
  const ends: Link[] = []
  for (const [i, value] of a.entries()) {
    const j = places.get(value)?.pop()
    if (j === undefined) continue
    let [low, high] = [0, ends.length]
    while (low < high) {
      const middle = (low + high) >> 1
      if ((ends[middle]?.match[1] ?? j) < j) low = middle + 1
      else high = middle
    }
    ends[low] = { match: [i, j], previous: ends[low - 1] }
  }
  const chain: Match[] = []
  for (let link = ends.at(-1); link; link = link.previous) chain.push(link.match)
  return chain.toReversed()
}

/** The positions of equal values, rising on both sides. */
export function commonOrder(a: readonly number[], b: readonly number[]): Match[] {
  const shorter = Math.min(a.length, b.length)
  let [head, tail] = [0, 0]
  while (head < shorter && a[head] === b[head]) head++
  while (head + tail < shorter && a.at(-1 - tail) === b.at(-1 - tail)) tail++

  const shared = (own: readonly number[], other: readonly number[]) => {
    const known = new Set(other.slice(head, other.length - tail))
    const [values, places]: [number[], number[]] = [[], []]
    own.slice(head, own.length - tail).forEach((value, index) => {
      if (!known.has(value)) return
      values.push(value)
      places.push(head + index)
    })
    return { values, places }
  }
  const [left, right] = [shared(a, b), shared(b, a)]
  const middle = shortestEdit(left.values, right.values) ?? longestChain(left.values, right.values)
  return Array.from({ length: head }, (_, n): Match => [n, n]).concat(
    middle.map(([i, j]): Match => [left.places[i] ?? 0, right.places[j] ?? 0]),
    Array.from({ length: tail }, (_, n): Match => [a.length - tail + n, b.length - tail + n]),
  )
}

/** What lies before, between and after the matches, where anything does. */
export function* gapsOf<Item>(a: Item[], b: Item[], matches: Match[]): Generator<[Item[], Item[]]> {
  let [i, j] = [0, 0]
  for (const [nextI, nextJ] of matches.concat([[a.length, b.length]])) {
    if (nextI > i || nextJ > j) yield [a.slice(i, nextI), b.slice(j, nextJ)]
    ;[i, j] = [nextI + 1, nextJ + 1]
  }
}

type Pair<Item> = [before: Item | undefined, after: Item | undefined]

/** Gives each item of the shorter list the most alike of the longer, in order. The others stay alone. */
export function* pairAlike<Item>(
  a: Item[],
  b: Item[],
  likeness: (one: Item, other: Item) => number,
): Generator<Pair<Item>> {
  const [few, many] = a.length <= b.length ? [a, b] : [b, a]
  const pair = (one: Item | undefined, other: Item | undefined): Pair<Item> =>
    few === a ? [one, other] : [other, one]
  let next = 0
  for (const [index, item] of few.entries()) {
    const spare = Math.min(CANDIDATES, many.length - next - (few.length - index))
    const scores = spare > 0 ? many.slice(next, next + spare + 1).map((other) => likeness(item, other)) : [0]
    const chosen = next + scores.indexOf(Math.max(...scores))
    while (next < chosen) yield pair(undefined, many[next++])
    yield pair(item, many[next++])
  }
  while (next < many.length) yield pair(undefined, many[next++])
}
